// A kept copy has its own wait if another build runs code before the next one.
//
// RUN: %memshift to-managed --no-prefetch %s | FileCheck %s

#include <cstdio>

#ifdef _DEBUG
#define LOG(...) printf(__VA_ARGS__)
#else
#define LOG(...)
#endif

__global__ void count(int *total) { ++*total; }

int main() {
  int *d_total, total = 0;
  cudaMalloc(&d_total, 4096);
  cudaMemset(d_total, 0, 4096);
  count<<<1, 1>>>(d_total);
  // CHECK: {{^[+]}} cudaDeviceSynchronize();
  // CHECK-NEXT: #ifdef _DEBUG
  cudaMemcpy(&total, d_total, 4, cudaMemcpyDeviceToHost);
#ifdef _DEBUG
  printf("%d\n", total);
#endif
  cudaDeviceSynchronize();
  count<<<1, 1>>>(d_total);
  // CHECK: {{^[+]}} cudaDeviceSynchronize();
  // CHECK-NEXT: LOG(
  cudaMemcpy(&total, d_total, 4, cudaMemcpyDeviceToHost);
  LOG("%d\n", total);
  cudaDeviceSynchronize();
  return total != 2;
}
