// C and CUDA share one registry, even with different default streams.
//
// RUN: %sim -I %runtime_include %s %S/Inputs/kernels.cu %runtime_src -o %t
// RUN: not %t 2>&1 | FileCheck %s
// RUN: %sim -I %runtime_include --default-stream per-thread -c %S/Inputs/kernels.cu -o %t.o
// RUN: %sim -I %runtime_include %s %t.o %runtime_src -o %t.mixed
// RUN: not %t.mixed 2>&1 | FileCheck %s

#include <memshift/runtime.h>

#include <stdio.h>

void addOnDevice(int *To, const int *From, int Count);

int main(void) {
  const size_t Bytes = 4 * sizeof(int);
  int *Sum = NULL;
  int *Input = NULL;
  int *Plain = NULL;
  memshiftCheck(memshiftAllocate((void **)&Sum, Bytes, cudaMemAttachGlobal));
  memshiftCheck(
      memshiftAllocatePooled((void **)&Input, Bytes, cudaMemAttachGlobal));
  memshiftCheck(memshiftMallocHost((void **)&Plain, Bytes));

  ((int *)memshiftHostWrite(Input))[0] = 5;
  addOnDevice(Sum, Input, 4);
  ((int *)memshiftHostWriteBytes(Sum, 0, sizeof(int)))[0] += 1;
  ((int *)memshiftHostOverwriteBytes(Sum + 2, -4, sizeof(int)))[-1] = 7;
  addOnDevice(Sum, Input, 4);
  memshiftHostReadBytes(Sum, 0, Bytes);
  // CHECK: 11 7 0 0
  printf("%d %d %d %d\n", Sum[0], Sum[1], Sum[2], Sum[3]);

  memshiftCheck(memshiftFill(Sum, -1, sizeof(int)));
  memshiftCheck(memshiftFillAsync(Sum + 3, -1, sizeof(int), NULL));
  memshiftCheck(cudaMemcpy(memshiftInout(Input), memshiftIn(Sum), Bytes,
                           cudaMemcpyDeviceToDevice));
  memshiftCheck(memshiftCopyAsync(Input + 2, Input + 1, sizeof(int),
                                  cudaMemcpyDefault, NULL));
  memshiftCheck(memshiftCopy(Plain, Input, Bytes, cudaMemcpyDeviceToHost));
  // CHECK: -1 7 7 -1 7
  printf("%d %d %d %d %d\n", Plain[0], Plain[1], Plain[2], Plain[3],
         ((int *)memshiftHostRead(Input))[2]);

  // CHECK: round trip 1
  printf("round trip %d\n", memshiftHostAddress(memshiftAddress(Sum)) == Sum);
  memshiftCheck(memshiftRelease(Sum));
  memshiftCheck(memshiftDeviceReset());
  memshiftFreeHost(Plain);
  // CHECK: forgotten 1
  printf("forgotten %d\n", memshiftAddress(Input) == Input);
  fflush(stdout);
  // CHECK: c-interface.c:[[@LINE+1]]: error: {{.+}}
  memshiftCheck(cudaErrorInvalidValue);
  return 0;
}
