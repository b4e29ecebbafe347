// A machine whose kernels can use malloc memory.
// RUN: %sim %s -o %t
// RUN: env MEMSHIFT_SIM_PAGEABLE=1 %t | FileCheck %s
// RUN: not %t 2>&1 | FileCheck %s --check-prefix=WITHOUT
// RUN: not env MEMSHIFT_SIM_PAGEABLE=1 %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not env MEMSHIFT_SIM_PAGEABLE=1 %t null 2>&1 | FileCheck %s --check-prefix=NULL
// RUN: not env MEMSHIFT_SIM_PAGEABLE=1 %t kind 2>&1 | FileCheck %s --check-prefix=KIND

// CHECK:      access 1 1
// CHECK-NEXT: kernels 0 0 0, then 1 1 1
// CHECK-NEXT: copy 1, then 2
// CHECK-NEXT: fill 2, then 1, blocking 0
// CHECK-NEXT: hints 0 0
// WITHOUT: access 0 0
// WITHOUT: pageable host memory
// FREED: freed or unallocated GPU memory
// NULL: through a null pointer
// KIND: contradicts its target, which is host memory

#include <string.h>

int global;

__global__ void increment(int *value) { ++*value; }

int main(int argc, char **argv) {
  auto is = [&](const char *mode) {
    return argc > 1 && !strcmp(argv[1], mode);
  };
  int attribute, local = 0, *heap = new int(), *freed;
  cudaDeviceProp properties;
  cudaDeviceGetAttribute(&attribute, cudaDevAttrPageableMemoryAccess, 0);
  cudaGetDeviceProperties(&properties, 0);
  printf("access %d %d\n", attribute, properties.pageableMemoryAccess);

  cudaMalloc(&freed, 4);
  cudaFree(freed);
  increment<<<1, 1>>>(is("freed") ? freed : is("null") ? nullptr : heap);
  increment<<<1, 1>>>(&local);
  increment<<<1, 1>>>(&global);
  printf("kernels %d %d %d, ", *heap, local, global);
  cudaDeviceSynchronize();
  printf("then %d %d %d\n", *heap, local, global);

  increment<<<1, 1>>>(heap);
  cudaMemcpyAsync(&local, heap, 4,
                  is("kind") ? cudaMemcpyHostToDevice : cudaMemcpyDefault);
  printf("copy %d, ", local);
  cudaDeviceSynchronize();
  printf("then %d\n", local);

  cudaMemsetAsync(heap, 0, 4);
  increment<<<1, 1>>>(heap);
  printf("fill %d, ", *heap);
  cudaDeviceSynchronize();
  printf("then %d, ", *heap);
  cudaMemset(heap, 0, 4);
  printf("blocking %d\n", *heap);

  printf("hints %d %d\n", cudaMemPrefetchAsync(heap, 4, 0),
         cudaMemAdvise(heap, 4, cudaMemAdviseSetReadMostly, 0));
}
