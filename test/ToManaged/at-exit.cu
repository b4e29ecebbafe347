// A function with the destructor attribute may run after the GPU's runtime has
// gone, so what it reads stays on the host.
//
// RUN: %memshift to-managed %s 2>&1 | FileCheck %s

#include <stdio.h>
#include <stdlib.h>

static int *totals;

__attribute__((destructor)) static void report() { printf("%d\n", totals[0]); }

int main() {
  int *d_totals;
  totals = (int *)calloc(1, 64);
  // CHECK: note: 'd_totals' keeps its copies
  cudaMalloc(&d_totals, 64);
  cudaMemcpy(d_totals, totals, 64, cudaMemcpyHostToDevice);
  cudaMemcpy(totals, d_totals, 64, cudaMemcpyDeviceToHost);
}
