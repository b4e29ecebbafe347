// --pool takes device memory from the stream-ordered pool.
//
// RUN: %compare --spellings=default --expect=tracked --option=--pool %s \
// RUN:   | FileCheck %s
// RUN: not %memshift to-explicit --pool --no-runtime %s 2>&1 \
// RUN:   | FileCheck --check-prefix=PLAIN %s
// PLAIN: --pool needs tracked code

#include "Scenarios.h"

// CHECK: memshift::allocatePooled(&a, BYTES, "a");
int main() {
  for (int round = 1; round < 4; ++round) {
    int *a;
    cudaMallocManaged(&a, BYTES);
    ramp(a, N / round);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N / round);
    cudaFree(a);
  }
}
