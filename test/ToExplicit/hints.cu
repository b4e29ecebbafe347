// Hints apply only to managed memory, so they go when their buffer is
// converted.
//
// RUN: %compare %s | FileCheck %s

#include "Scenarios.h"

// CHECK-LABEL: == default hints.cu
// CHECK-LABEL: void statements()
// CHECK-NOT: {{cudaMemPrefetch|cudaMemAdvise}}
// CHECK-LABEL: void argumentHasASideEffect()
// CHECK-LABEL: void besideARefusal()
// CHECK: cudaMemPrefetchAsync(kept, BYTES, 0)
void statements() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  int device;
  cudaGetDevice(&device);
  ramp(a, N);
  cudaMemAdvise(a, BYTES, cudaMemAdviseSetReadMostly, device);
  cudaMemPrefetchAsync(a, BYTES, device); // Off it goes.
  bump<<<1, N>>>(a);
  cudaMemPrefetchAsync(a, BYTES, cudaCpuDeviceId, 0);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", cudaGetLastError());
}

void variablesOnlyForHints() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  const int device = 0;
  size_t half = BYTES / 2;
  int *second = a + N / 2;
  ramp(a, N);
  cudaMemPrefetchAsync(second, half, device);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void soleBodies() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  if (opaque(1))
    cudaMemPrefetchAsync(a, BYTES, 0);
  else
    puts("never");
  for (int i = 0; i < 2; ++i)
    cudaMemPrefetchAsync(a + 64 * i, 256, 0);
  bump<<<1, N>>>(a);
  if (opaque(0))
    cudaMemPrefetchAsync(a, BYTES, cudaCpuDeviceId);
  cudaDeviceSynchronize();
  show(a, N);
}

void statusIsUsed() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  cudaError_t status = cudaMemPrefetchAsync(a, BYTES, 0);
  if (cudaMemAdvise(a, BYTES, cudaMemAdviseSetAccessedBy, 0) != cudaSuccess)
    puts("failed");
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", status);
}

void argumentHasASideEffect() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  int calls = 0;
  cudaMemPrefetchAsync(a, BYTES, calls++);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", calls);
}

void prefetch(const int *values, int device) {
  cudaMemPrefetchAsync(values, BYTES, device);
}

void inAHelper() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  prefetch(a, 0);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", cudaGetLastError());
}

__global__ void addEverywhere(int *values) { atomicAdd_system(values, 1); }
void advise(int *values) {
  printf("%d\n", cudaMemAdvise(values, BYTES, cudaMemAdviseSetAccessedBy, 0));
}

void besideARefusal() {
  int *kept;
  cudaMallocManaged(&kept, BYTES); // @refused
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  cudaMemPrefetchAsync(kept, BYTES, 0);
  advise(kept);
  advise(a);
  addEverywhere<<<1, N>>>(kept);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(kept, N);
  show(a, N);
}

void attributesAreAsked() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  cudaPointerAttributes attributes;
  cudaPointerGetAttributes(&attributes, a);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", attributes.type);
}

int main(int argc, char **argv) {
  SCENARIO(statements); // at most 2048 bytes
  SCENARIO(variablesOnlyForHints);
  SCENARIO(soleBodies);
  SCENARIO(statusIsUsed);
  SCENARIO(argumentHasASideEffect);
  SCENARIO(inAHelper);
  SCENARIO(besideARefusal);
  SCENARIO(attributesAreAsked);
}
