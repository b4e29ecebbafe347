// A kernel's output appears at the program's next wait, and a copy is one.
//
// RUN: %memshift to-explicit %s 2>&1 | FileCheck %s

#include <cstdio>

static __global__ void say() { printf("kernel\n"); }
static __global__ void bump(int *cell) { ++*cell; }

int main() {
  int *early, *awaited;
  cudaMallocManaged(&early, sizeof(int));
  cudaMallocManaged(&awaited, sizeof(int));
  bump<<<1, 1>>>(early);
  bump<<<1, 1>>>(awaited);
  cudaDeviceSynchronize();
  say<<<1, 1>>>();
  // CHECK-DAG: 'early' stays managed: {{.*}} after a kernel that prints
  printf("%d\n", *early);
  cudaDeviceSynchronize();
  // CHECK-DAG: 1 buffer converted (1 plain), 1 refused
  printf("%d\n", *awaited);
}
