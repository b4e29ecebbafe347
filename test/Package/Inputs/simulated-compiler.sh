#!/usr/bin/env bash
# A compiler for CMake whose programs run in the simulator, which $SIM names. GCC
# answers CMake's probes, and writes the dependency files.
set -euo pipefail
[ -n "${SIM:-}" ] || exec g++ "$@"

shared=() dependencies=() output=()
while [ $# -gt 0 ]; do
  case $1 in
  -MD) ;;
  -MT | -MF) dependencies+=("$1" "$2") && shift ;;
  -o) output=("$1" "$2") && shift ;;
  *) shared+=("$1") ;;
  esac
  shift
done
if [ ${#dependencies[@]} -gt 0 ]; then
  g++ -M -isystem "${CUDA_PATH:-/usr/local/cuda}/include" "${dependencies[@]}" "${shared[@]}"
  shared=(-x cu "${shared[@]}")
fi
exec "$SIM" "${shared[@]}" "${output[@]}"
