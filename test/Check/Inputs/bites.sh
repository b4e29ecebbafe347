#!/usr/bin/env bash
# bites.sh MUTATE SIM RUNTIME REWRITE FILE WORK
#
# Rewrites FILE with the bugs of its PLANT lines, and prints the verdicts. Fails unless each
# scenario of FILE is wrong in the unchecked text and right in the accepted one.
set -euo pipefail
mutate=$1 sim=$2 runtime=$3 rewrite=$4 file=$5 work=$6

mkdir -p "$work"
cp "$(dirname "$0")/../../Inputs/compare/Scenarios.h" "$work"
sed -n 's|^// PLANT: ||p' "$file" >"$work/bugs"
# A planner avoids the names that it finds in comments too.
grep -v '^// ' "$file" >"$work/original.cu"
cd "$work"
env -u MEMSHIFT_FATAL_CHECKS "$mutate" "$rewrite" bugs original.cu mutant.cu result.cu
for program in original mutant result; do
  "$sim" "$program.cu" -I "$runtime" -o "$program"
done

scenarios=$(grep -oP 'SCENARIO\(\K\w+' original.cu)
for scenario in $scenarios; do
  expected=$(./original "$scenario")
  actual=$(./result "$scenario")
  if [ "$actual" != "$expected" ]; then
    echo "$scenario: the accepted text is wrong" >&2
    exit 1
  fi
  if actual=$(./mutant "$scenario" 2>/dev/null) && [ "$actual" = "$expected" ]; then
    echo "$scenario: its bug does no harm" >&2
    exit 1
  fi
done
