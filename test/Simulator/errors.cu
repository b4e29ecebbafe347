// The last error, planned failures, and handles used after their end.
// RUN: %sim %s -o %t
// RUN: %t none | FileCheck %s --check-prefixes=CHECK,NONE
// RUN: env MEMSHIFT_SIM_FAIL=cudaMalloc:2 %t none | FileCheck %s --check-prefixes=CHECK,SECOND
// RUN: env MEMSHIFT_SIM_FAIL=cudaFree,cudaMalloc %t none | FileCheck %s --check-prefixes=CHECK,EVERY
// RUN: not %t stream 2>&1 | FileCheck %s --check-prefix=STREAM
// RUN: not %t event 2>&1 | FileCheck %s --check-prefix=EVENT
// RUN: not %t callback 2>&1 | FileCheck %s --check-prefix=CALLBACK
// RUN: not %t assert 2>&1 | FileCheck %s --check-prefix=ASSERT

// CHECK: peek 9, get 9, get 0
// NONE: 0 0 0
// SECOND: 0 2 0
// EVERY: 2 2 2
// STREAM: cudaLaunchKernel was given a destroyed or invalid stream
// EVENT: cudaEventRecord was given a destroyed or invalid event
// CALLBACK: a host callback called cudaFree
// ASSERT: errors.cu:[[#]]: assertion `fine` failed in kernel 'check(bool)'

#include <assert.h>
#include <string.h>

__global__ void check(bool fine) { assert(fine); }

int main(int, char **argv) {
  auto is = [&](const char *mode) { return !strcmp(argv[1], mode); };
  check<<<1, 2000>>>(true);
  cudaDeviceSynchronize();
  printf("peek %d, ", cudaPeekAtLastError());
  printf("get %d, ", cudaGetLastError());
  printf("get %d\n", cudaGetLastError());
  void *memory;
  for (int i = 0; i < 3; ++i)
    printf("%d ", cudaMalloc(&memory, 4));

  cudaStream_t stream;
  cudaEvent_t event;
  cudaStreamCreate(&stream);
  cudaEventCreate(&event);
  if (is("stream"))
    cudaStreamDestroy(stream);
  if (is("event"))
    cudaEventDestroy(event);
  if (is("callback"))
    cudaLaunchHostFunc(stream, [](void *) { cudaFree(nullptr); }, nullptr);
  check<<<1, 1, 0, stream>>>(!is("assert"));
  cudaEventRecord(event, stream);
  return cudaEventSynchronize(event);
}
