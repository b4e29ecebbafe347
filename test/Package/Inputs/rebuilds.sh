#!/usr/bin/env bash
# rebuilds.sh GENERATOR SIMULATOR: builds a copy of app/ against the package in
# ./prefix, edits it, and prints what each build does and the program's output.
set -euo pipefail
inputs=$(dirname "$0")
source="$PWD/my café"
cp -R "$inputs/app" "$source"
cmake -S "$source" -B "$source/build" -G "$1" -DLANGUAGE=CXX \
  -DCMAKE_PREFIX_PATH="$PWD/prefix" \
  -DCMAKE_CXX_COMPILER="$inputs/simulated-compiler.sh" \
  -DCMAKE_CXX_COMPILER_LAUNCHER="env;SIM=$2" \
  -DCMAKE_CXX_LINKER_LAUNCHER="env;SIM=$2" \
  -DCMAKE_CXX_COMPILER_WORKS=ON -DCMAKE_CXX_ABI_COMPILED=ON >/dev/null

build() {
  echo "== $1"
  cmake --build "$source/build" -j 1 2>&1
  MEMSHIFT_SIM_STATS=stats.json "$source/build/app"
}

build first
cat stats.json
diff -r -x build "$inputs/app" "$source"
build again
sed -i 's/factor = 2/factor = 5/' "$source/src/factor.h"
build header
sed -i '1i // One more line.' "$source/src/main.cpp"
build source
