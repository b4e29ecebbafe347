// An algorithm with the device's policy uses a raw pointer as a kernel does.
//
// RUN: %memshift to-managed --no-prefetch %s 2>&1 | FileCheck %s

#include <stdlib.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>

// CHECK-DAG: 1 buffer converted (1 merged)
// CHECK-DAG: +  thrust::fill(thrust::device, values, values + 16, 0);
// CHECK-DAG: +  cudaDeviceSynchronize();
int main() {
  int *values = (int *)malloc(64), *d_values;
  cudaMalloc(&d_values, 64);
  thrust::fill(thrust::device, d_values, d_values + 16, 0);
  cudaMemcpy(values, d_values, 64, cudaMemcpyDeviceToHost);
  return values[3];
}
