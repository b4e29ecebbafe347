// What lowering makes of a program, and what each kind of command sees of it.

// RUN: rm -rf %t
// RUN: %memshift to-explicit --dump-model --cache=%t %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MANAGED
// RUN: %memshift to-managed --dump-model --cache=%t %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,EXPLICIT

// Both commands have used one parse.
// RUN: ls %t/llvmcache-facts-* | count 1

#include <pthread.h>
#include <stdlib.h>

#define MUST(call)                                                             \
  do {                                                                         \
    if ((call) != cudaSuccess)                                                 \
      exit(1);                                                                 \
  } while (0)

void must(cudaError_t status);

// CHECK-LABEL: function memories(
// CHECK: allocate(&managed) managed
// CHECK: allocate(&device) device
// CHECK: allocate(&pinned) pinned
// CHECK: allocate(&{{%[0-9]+}}) host [assigned to host]
// CHECK: transfer(cast(device), cast(host)) cudaMemcpyHostToDevice
void memories() {
  float *managed, *device, *pinned;
  cudaMallocManaged(&managed, 64);
  cudaMalloc(&device, 64);
  cudaMallocHost(&pinned, 64);
  float *host = (float *)malloc(64);
  cudaMemcpy(device, host, 64, cudaMemcpyHostToDevice);
}

// CHECK-LABEL: function results(
// CHECK: free(p) [dropped]
// CHECK: free(p) [dropped]
// CHECK: free(p) [assigned to status]
// CHECK: free(p) [passed to must]
// CHECK: free(p) [passed to MUST]
// CHECK: free(p) [tested]
// CHECK: free(p) [compared]
// CHECK: free(p) [sequenced]
// CHECK: free(p) [chained]
// CHECK: free(p){{$}}
// CHECK: free(p){{$}}
cudaError_t results(void *p) {
  cudaFree(p);
  static_cast<void>(cudaFree(p));
  cudaError_t status = cudaFree(p);
  must(cudaFree(p));
  MUST(cudaFree(p));
  if (cudaFree(p) != cudaSuccess)
    exit(1);
  if (cudaSuccess == cudaFree(p))
    status = (cudaFree(p), cudaSuccess);
  must(cudaMalloc(&p, 4) == cudaSuccess ? cudaFree(p)
                                        : cudaErrorMemoryAllocation);
  const cudaError_t fixed = cudaFree(p);
  return fixed ? fixed : cudaFree(p);
}

// CHECK-LABEL: function conditions(
// CHECK:      if and(less(0, n), not(p))
// CHECK:        return EXIT_SUCCESS
// CHECK:      if or(not-equal(status, cudaSuccess), less-or-equal(n, 4))
// CHECK-NEXT:   wait-for-device
// CHECK:        return add(n, 1)
int conditions(int n, void *p) {
  if (n > 0 && !p)
    return EXIT_SUCCESS;
  if (cudaDeviceSynchronize() != cudaSuccess || n <= 4)
    return n + 1;
  return 1;
}

// pitch needs each subscript whole.
// CHECK-LABEL: kernel subscripts(
// MANAGED:  overwrite(index(a, ?))
// EXPLICIT: overwrite(index(a, add(multiply(y, 8), x)))
// MANAGED:  overwrite(index(index(a, multiply(y, 8)), x))
// EXPLICIT: overwrite(index(a, add(multiply(y, 8), x)))
__device__ int offset(int y, int x) { return y * 8 + x; }
__global__ void subscripts(int *a, int y, int x) {
  a[offset(y, x)] = 1;
  *(a + y * 8 + x) = 2;
}

// CHECK-LABEL: function threads(
// MANAGED:  call(work, p)
// EXPLICIT: escape(work): is passed to 'pthread_create'
// EXPLICIT: escape(p): is passed to 'pthread_create'
void *work(void *);
void threads(void *p) {
  pthread_t thread;
  pthread_create(&thread, nullptr, work, p);
}

// A helper has a body for each call if it allocates the command's memory.
// CHECK-LABEL: function helpers(
// MANAGED-NOT:      function onHost(
// MANAGED-COUNT-2:  function shared(
// MANAGED-NOT:      function onHost(
// EXPLICIT-NOT:     function shared(
// EXPLICIT-COUNT-2: function onHost(
// EXPLICIT-NOT:     function shared(
int *onHost() { return new int[4]; }
int *shared() {
  int *block;
  cudaMallocManaged(&block, 16);
  return block;
}
void helpers() {
  *onHost() = *shared();
  *onHost() = *shared();
}
