// hipMemcpyWithStream waits for its own stream, and for no other.
//
// RUN: %sim %s -o %t.original && %t.original > %t.expected
// RUN: cp %s %t.hip
// RUN: %memshift to-managed -i --no-prefetch %t.hip 2>&1 | FileCheck %s
// RUN: %sim %t.hip -o %t.managed && %t.managed | diff %t.expected -
// CHECK: 2 buffers converted

#include <hip/hip_runtime.h>
#include <stdio.h>
#include <stdlib.h>

__global__ void number(int *cells) { cells[threadIdx.x] += threadIdx.x; }

int main() {
  hipStream_t stream;
  (void)hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
  int *a = (int *)calloc(1, 64), *d_a, *b = (int *)calloc(1, 64), *d_b;
  (void)hipMalloc(&d_a, 64);
  (void)hipMalloc(&d_b, 64);
  (void)hipMemcpy(d_b, b, 64, hipMemcpyHostToDevice);
  number<<<1, 16>>>(d_b);
  (void)hipMemcpyWithStream(d_a, a, 64, hipMemcpyHostToDevice, stream);
  number<<<1, 16, 0, stream>>>(d_a);
  (void)hipMemcpyWithStream(a, d_a, 64, hipMemcpyDeviceToHost, stream);
  printf("%d\n", a[15]);
  (void)hipMemcpy(b, d_b, 64, hipMemcpyDeviceToHost);
  printf("%d\n", b[15]);
}
