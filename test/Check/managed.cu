// The checker stops a planner that forgets the wait of a deleted copy.
//
// RUN: %bites managed %s %t | FileCheck %s

#include "Scenarios.h"

// PLANT: cudaDeviceSynchronize(); =>
// CHECK: device: separate: it would be used by the host here with no wait
void droppedWait() {
  int *host = (int *)malloc(BYTES), *device;
  cudaMalloc(&device, BYTES);
  ramp(host, N);
  cudaMemcpy(device, host, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(device);
  cudaMemcpy(host, device, BYTES, cudaMemcpyDeviceToHost);
  show(host, N);
  cudaFree(device);
  free(host);
}

int main(int argc, char **argv) { SCENARIO(droppedWait); }
