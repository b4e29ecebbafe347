// Objects, C and C++ sources, and device symbols that cross files.
// RUN: rm -rf %t && split-file %s %t && cd %t
// RUN: %sim -rdc=true -c library.cu && %sim -dc kernel.cu -o kernel.o
// RUN: %sim main.c report.cpp kernel.o library.o -lcudart -o program
// RUN: ./program | FileCheck %s
// RUN: %sim -shared kernel.o library.o -o libkernel.so
// RUN: %sim main.c report.cpp %t/libkernel.so -o program && ./program | FileCheck %s
// RUN: not %sim main.c report.cpp kernel.o -o program 2>&1 | FileCheck %s --check-prefix=UNDEFINED
// RUN: not %sim lacking.cu -o program 2>&1 | FileCheck %s --check-prefix=LACKING
// RUN: not %sim missing.cu 2>&1 | FileCheck %s --check-prefix=MISSING

// CHECK: 1 call
// CHECK: memshift-sim: 42
// UNDEFINED: no source defines the device symbol 'scale(int)'
// LACKING: the simulator lacks the inline PTX 'pmevent 1;'
// LACKING: the simulator lacks cudaFreeArray
// MISSING: error: 'missing.cu': No such file or directory

//--- library.cu
static __global__ void unused() {}
__device__ int factor;
__managed__ int calls;
__device__ int scale(int value) { return ++calls, value * factor; }

//--- kernel.cu
static __global__ void unused() {}
extern __device__ int factor;
extern __managed__ int calls;
__device__ int scale(int value);
static __global__ void apply(int *value) { *value = scale(*value); }
extern "C" void launch(int *value) {
  int six = 6;
  cudaMemcpyToSymbol(factor, &six, sizeof six);
  apply<<<1, 1>>>(value);
  cudaDeviceSynchronize();
  printf("%d call\n", calls);
}

//--- report.cpp
#include <cstdio>
#include <cuda_runtime.h>
extern "C" void report(int value) {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  std::printf("%s: %d\n", properties.name, value);
}

//--- main.c
#include <cuda_runtime_api.h>
void launch(int *value);
void report(int value);
int main(void) {
  int *new;
  cudaMallocManaged((void **)&new, sizeof(int), cudaMemAttachGlobal);
  *new = 7;
  cudaMemPrefetchAsync(new, sizeof(int), 0, NULL);
  launch(new);
  report(*new);
  return cudaGetLastError();
}

//--- lacking.cu
__global__ void profile() { asm volatile("pmevent 1;"); }
int main() { return cudaFreeArray(nullptr); }
