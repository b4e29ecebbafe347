// --only, --skip and --strict.
//
// RUN: %compare --spellings=default,tracked --option=--skip=second %s
// RUN: %memshift to-explicit --format=json --only=first,selection.cu:35 %s \
// RUN:   -- -I %S/../Inputs/compare | FileCheck %s --check-prefix=ONLY
// ONLY: "name": "first"
// ONLY: "verdict": "converted"
// ONLY: "name": "second"
// ONLY: "verdict": "unchanged"
// ONLY: "name": "third"
// ONLY: "verdict": "converted"
// ONLY: "name": "fourth"
// ONLY: "verdict": "unchanged"
//
// A buffer that is left out is no refusal, but one that needs the runtime is.
// RUN: %memshift to-explicit --strict --no-runtime --only=first %s \
// RUN:   -- -I %S/../Inputs/compare 2>&1 | FileCheck %s --check-prefix=ONE
// RUN: sh %S/../Driver/Inputs/exits.sh 1 %memshift to-explicit --strict \
// RUN:   --no-runtime %s -- -I %S/../Inputs/compare | FileCheck %s --check-prefix=STRICT
// ONE: 1 buffer converted (1 plain), 0 refused
// STRICT: warning: 'third' stays managed: {{.*}}[needs-runtime]
//
// RUN: sh %S/../Driver/Inputs/exits.sh 2 %memshift to-explicit --only=fif''th \
// RUN:   %s -- -I %S/../Inputs/compare | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: {{.*}} names no managed buffer; there are first, second

#include "Scenarios.h"

int main() {
  int *first;
  cudaMallocManaged(&first, BYTES); // @plain
  int *second;
  cudaMallocManaged(&second, BYTES); // @unchanged
  int *third;
  cudaMallocManaged(&third, BYTES);
  int *fourth;
  cudaMallocManaged(&fourth, BYTES);
  ramp(first, N);
  cudaMemPrefetchAsync(second, BYTES, 0);
  twice<<<1, N>>>(first, second);
  cudaMemcpy(third, second, BYTES, cudaMemcpyDefault);
  for (int i = 0; i < 3; ++i) {
    twice<<<1, N>>>(third, fourth);
    int *old = third;
    third = fourth;
    fourth = old;
  }
  cudaDeviceSynchronize();
  show(third, N);
  show(second, N);
}
