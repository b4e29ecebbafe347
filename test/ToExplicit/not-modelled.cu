// A construct that is not modelled refuses the buffers that it can reach.
//
// RUN: %compare --spellings=default --expect=refused %s

#include "Scenarios.h"

void hostCallback() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  bump<<<1, N>>>(a);
  cudaLaunchHostFunc(0, [](void *values) { ramp((int *)values, 9); }, a);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void inlineAssembly() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  asm volatile("" : : "r"(a) : "memory");
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(hostCallback);
  SCENARIO(inlineAssembly);
}
