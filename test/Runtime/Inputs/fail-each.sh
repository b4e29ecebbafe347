#!/bin/sh
# fail-each.sh PROGRAM reported|survived CALL...
# Runs a simulated program once for each time that it makes a call, with that
# one failing. It must end up holding what it holds when nothing fails.
set -eu
program=$1 outcome=$2
shift 2
held=$("$program" | grep '^held:')
echo "$held"

for call; do
  ordinal=0
  while ordinal=$((ordinal + 1)); do
    status=0
    MEMSHIFT_SIM_STATS=$program.json MEMSHIFT_SIM_FAIL=$call:$ordinal \
      "$program" >"$program.out" 2>&1 || status=$?
    [ $status -eq 0 ] && grep -q '"injected_failures": 0' "$program.json" && break
    echo "$call:$ordinal: $(tr '\n' ' ' <"$program.out")"
    case $outcome,$status in
    reported,134) grep -q '^memshift: cannot ' "$program.out" && continue ;;
    reported,0) grep -qx 'reported 1' "$program.out" ;;
    survived,0) grep -qx 'reported 0' "$program.out" ;;
    *) exit 1 ;;
    esac
    grep -qxF "$held" "$program.out"
  done
  [ "$ordinal" -gt 1 ] || { echo "$call is never called" && exit 1; }
done
