// A kernel may touch only what was allocated for it.
// RUN: %sim %s -o %t
// RUN: not %t heap 2>&1 | FileCheck %s --check-prefix=PAGEABLE
// RUN: not %t stack 2>&1 | FileCheck %s --check-prefix=PAGEABLE
// RUN: not %t global 2>&1 | FileCheck %s --check-prefix=PAGEABLE
// RUN: not %t unregistered 2>&1 | FileCheck %s --check-prefix=PAGEABLE
// RUN: not %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %t far-read 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %t near-write 2>&1 | FileCheck %s --check-prefix=BOUNDS
// RUN: env MEMSHIFT_SIM_STRAY_WRITES=1 %t near-write
// RUN: %t near-read
// RUN: env MEMSHIFT_SIM_STATS=%t.json %t registered
// RUN: FileCheck %s --check-prefix=COUNTED < %t.json

// PAGEABLE: kernel 'copy(int*, int const*)' read pageable host memory
// FREED: kernel 'copy(int*, int const*)' read freed or unallocated GPU memory
// BOUNDS: wrote out of bounds: 4 bytes at offset 64 of an allocation of 64
// COUNTED: "host_pages_touched_by_kernels": 1

#include <string.h>

int global;

__global__ void copy(int *to, const int *from) { *to = *from; }

int main(int, char **argv) {
  auto is = [&](const char *mode) { return !strcmp(argv[1], mode); };
  int *to, *from, local = 0, *heap = new int();
  cudaMalloc(&to, 64);
  cudaMalloc(&from, 64);
  if (is("freed"))
    cudaFree(from);
  if (is("registered") || is("unregistered")) {
    cudaHostRegister(heap, sizeof(int), cudaHostRegisterDefault);
    copy<<<1, 1>>>(to, from = heap);
  }
  if (is("unregistered"))
    cudaHostUnregister(heap);
  from = is("heap")     ? heap
         : is("stack")  ? &local
         : is("global") ? &global
                        : from;
  from += is("near-read") ? 100 : is("far-read") ? 1 << 20 : 0;
  copy<<<1, 1>>>(is("near-write") ? to + 16 : to, from);
  return cudaDeviceSynchronize();
}
