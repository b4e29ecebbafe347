// RUN: %compare --spellings=prefetch,prefetch-advise-no-runtime %s \
// RUN:   %S/Inputs/Large.h | FileCheck %s

#include <hip/hip_runtime.h>

#include "Large.h"

#define MUST(call)                                                             \
  do {                                                                         \
    if ((call) != hipSuccess)                                                  \
      exit(3);                                                                 \
  } while (0)

__global__ void shift(int *values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count)
    return;
  values[i] += i;
}

// CHECK-LABEL: == prefetch hip.hip
// CHECK: memshift::prefetch(x, Count * sizeof *x, stream);
// CHECK-NEXT: for (int step
// CHECK-LABEL: == prefetch-advise-no-runtime hip.hip
// CHECK: hipMemPrefetchAsync(ptr, bytes, device, stream);
void launchMacro() {
  int *x;
  hipStream_t stream;
  MUST(hipStreamCreate(&stream));
  MUST(hipMallocManaged(&x, 4 * Bytes));
  ramp(x, Count);
  for (int step = 0; step < 3; ++step)
    hipLaunchKernelGGL(shift, dim3(Count / 1024), dim3(1024), 0, stream, x,
                       Count);
  MUST(hipStreamSynchronize(stream));
  show(x, Count);
}

int main(int argc, char **argv) {
  SCENARIO(launchMacro); // at most 2 prefetches, 0 host faults
}
