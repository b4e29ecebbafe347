#!/usr/bin/env bash
# convert.sh MEMSHIFT RUNTIME-INCLUDE SOURCE FOLDER [COMPILER FLAGS]
#
# Converts SOURCE in both styles, and prints the results without comments. Every
# buffer must convert. With MEMSHIFT_GPU_COMPILER set, both results also run.

set -euo pipefail
memshift=$1 runtime=$2 source=$3 folder=$4
shift 4

rm -rf "$folder"
for style in default tracked; do
  mkdir -p "$folder/$style"
  cp "$(dirname "$0")/Expect.h" "$folder/$style"
  (
    cd "$folder/$style"
    sed 's|//.*||' "$source" >main.cu
    options=()
    [ $style = default ] || options=(--style=tracked)
    "$memshift" to-explicit -i "${options[@]}" main.cu -- "$@"
    if grep cudaMallocManaged main.cu >&2; then exit 1; fi
    echo "== $style"
    grep -v '^ *$' main.cu
    if [ -n "${MEMSHIFT_GPU_COMPILER:-}" ]; then
      read -ra compiler <<<"$MEMSHIFT_GPU_COMPILER"
      "${compiler[@]}" -I"$runtime" main.cu "$@" -o main
      ./main >&2
      MEMSHIFT_CHECK=1 ./main >&2
    fi
  )
done
