// Memory that only some builds declare is filled where it is allocated, and not
// ahead of a loop that every build has.
//
// RUN: %compare --spellings=default --expect=plain %s -- -DUSE_DEVICE \
// RUN:   | FileCheck %s

#include "Scenarios.h"

// CHECK:      cudaMalloc(&scratch
// CHECK-NEXT: cudaMemset(scratch
void scratchUnderAnIf() {
#ifdef USE_DEVICE
  int *scratch;
  cudaMallocManaged(&scratch, BYTES);
#endif
  for (int step = 0; step < opaque(3); ++step) {
#ifdef USE_DEVICE
    bump<<<1, N>>>(scratch);
#endif
    printf("%d\n", step);
  }
  cudaDeviceSynchronize();
}

int main(int argc, char **argv) {
  SCENARIO(scratchUnderAnIf); // at most 0 bytes
}
