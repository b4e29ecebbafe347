// A copy must not depend on text that other flags leave out.
//
// RUN: %compare %s
// RUN: %sim -I %S/../Inputs/compare -DQUIET %s -o %t.original
// RUN: %t.original > %t.expected
// RUN: for spelling in default tracked; do \
// RUN:   %sim -I %runtime_include -DQUIET %t.work/$spelling/other-builds.cu \
// RUN:     -o %t.quiet && %t.quiet | diff %t.expected - || exit 1; \
// RUN: done

#include "Scenarios.h"

void optionalReport() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
#ifndef QUIET
  show(a, N);
#endif
  show(a, N);
}

void optionalWarmUp() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
#ifndef QUIET
  twice<<<1, N>>>(a, b);
#endif
  twice<<<1, N>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
}

int main() {
  optionalReport();
  optionalWarmUp();
}
