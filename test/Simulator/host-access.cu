// The host may not touch device memory, nor anything that was freed.
// RUN: %sim %s -o %t
// RUN: not %t device 2>&1 | FileCheck %s --check-prefix=DEVICE
// RUN: not %t symbol 2>&1 | FileCheck %s --check-prefix=SYMBOL
// RUN: not %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %t reset 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %t kind 2>&1 | FileCheck %s --check-prefix=KIND
// RUN: %t garbage | FileCheck %s --check-prefix=GARBAGE

// DEVICE: the host touched device memory: byte 12 of an allocation of 64
// SYMBOL: the host touched device memory: the variable 'table'
// FREED: the host touched freed or unallocated GPU memory
// KIND: the kind given to cudaMemcpy contradicts its target, which is host
// GARBAGE: device cdcdcdcd, managed 0

#include <string.h>

__device__ int table[4];

int main(int, char **argv) {
  auto is = [&](const char *mode) { return !strcmp(argv[1], mode); };
  int *device, *managed, *symbol, value;
  cudaMalloc(&device, 64);
  cudaMallocManaged(&managed, 64);
  cudaGetSymbolAddress((void **)&symbol, table);
  if (is("device"))
    return device[3];
  if (is("symbol"))
    return *symbol;
  if (is("freed"))
    cudaFree(managed);
  if (is("reset"))
    cudaDeviceReset();
  cudaMemcpy(&value, device, sizeof value,
             is("kind") ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost);
  printf("device %x, managed %x\n", value, *managed);
}
