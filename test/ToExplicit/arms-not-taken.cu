// An instantiation of a kernel only reads if its writes are in an arm that it
// never takes. That needs a program with one build, so there is no Scenarios.h.
//
// RUN: %compare --spellings=tracked %s | FileCheck %s

#include <stdio.h>

constexpr int N = 4096;

template <int Mode> __global__ void visit(int *p, int *sum) {
  if (static_cast<bool>(Mode) == true)
    p[threadIdx.x] += Mode;
  else
    atomicAdd(sum, p[threadIdx.x]);
}

template <int Mode> void visitAll(int *a, int *sum) {
  // CHECK: (Mode == 0 ? memshift::in(a, 0, 32) : memshift::inout(a, 0, 32))
  visit<Mode><<<1, 32>>>(a, sum);
  cudaDeviceSynchronize();
  printf("%d %d\n", a[7], *sum);
}

int main() {
  int *a, *sum;
  cudaMallocManaged(&a, N * sizeof *a);
  cudaMallocManaged(&sum, sizeof *sum);
  visitAll<1>(a, sum);
  visitAll<0>(a, sum);
  visitAll<2>(a, sum);
}
