// The checker stops a planner that adds more than a hint.
//
// RUN: %bites prefetch %s %t | FileCheck %s

#define ELEMENTS opaque(1 << 15)
#include "Scenarios.h"

__global__ void bumpAll(int *values) {
  ++values[blockIdx.x * blockDim.x + threadIdx.x];
}

// PLANT: memshift::prefetchToHost(wiped, BYTES) => cudaMemset(wiped, 0, BYTES)
// CHECK: wiped: left alone: it would get more than a hint or a wait here
void fillForHint() {
  int *wiped;
  cudaMallocManaged(&wiped, BYTES);
  ramp(wiped, N);
  bumpAll<<<N / 256, 256>>>(wiped);
  cudaDeviceSynchronize();
  show(wiped, N);
}

int main(int argc, char **argv) { SCENARIO(fillForHint); }
