#!/bin/sh
# count-traffic.sh PROGRAM SCENARIO BYTES COPIES
# Runs a simulated program, and fails if it copies more than that.
set -eu
stats=$1.$2.json
MEMSHIFT_SIM_STATS=$stats "$1" "$2"

at_most() {
  value=$(sed -n "s/.*\"$1\": *\([0-9][0-9]*\).*/\1/p" "$stats")
  echo "$1: $value, at most $2"
  [ "$value" -le "$2" ]
}

at_most bytes_copied "$3"
at_most copies "$4"
at_most managed_allocations 0
at_most host_pages_touched_by_kernels 0
