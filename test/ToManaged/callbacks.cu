// A stream's callback must not call CUDA, so no wait can go into one.
//
// RUN: %compare %s --spellings=managed --expect=any \
// RUN:   | FileCheck %s --implicit-check-not=cudaMallocManaged

#include "Scenarios.h"

static int *shown;

static void report(void *) { show(shown, N); }

// CHECK: 'device' stays in device memory: {{.*}} no wait can be put
int main() {
  int host[Capacity], *device;
  ramp(host, N);
  cudaMalloc(&device, BYTES);
  shown = opaque(1) ? host : device;
  cudaLaunchHostFunc(0, report, nullptr);
  cudaDeviceSynchronize();
  cudaFree(device);
}
