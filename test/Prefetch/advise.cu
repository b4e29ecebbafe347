// --advise, and the hints that a program already has.
//
// RUN: %compare --spellings=prefetch-advise,prefetch-advise-no-runtime %s \
// RUN:   %S/Inputs/Large.h | FileCheck %s --implicit-check-not=memshift::advise

#include "Large.h"

// CHECK-LABEL: == prefetch-advise advise.cu
// CHECK: cudaMallocManaged(&table, Bytes);
// CHECK-NEXT: memshift::adviseReadMostly(table, Bytes);
// CHECK-NEXT: cudaMallocManaged(&result, Bytes);
// CHECK-NEXT: memshift::advisePreferDevice(result, Bytes);
// CHECK-NEXT: cudaMallocManaged(&watched, Bytes);
// CHECK-NEXT: memshift::advisePreferDevice(watched, Bytes);
// CHECK-NEXT: memshift::adviseAccessedByHost(watched, Bytes);
void roles() {
  int *table, *result, *watched, *frame;
  cudaMallocManaged(&table, Bytes);
  cudaMallocManaged(&result, Bytes);
  cudaMallocManaged(&watched, Bytes);
  cudaMallocManaged(&frame, Bytes);
  ramp(table, Count);
  for (int step = 0; step < 2; ++step) {
    ramp(frame, Count);
    twice<<<1, 32>>>(table, result, Count);
    twice<<<1, 32>>>(frame, watched, Count);
    cudaDeviceSynchronize();
    printf("%d\n", watched[4]);
  }
  show(result, Count);
}

static void toDevice(const void *memory, size_t bytes) {
  int concurrent = 0;
  cudaDeviceGetAttribute(&concurrent, cudaDevAttrConcurrentManagedAccess, 0);
  if (!concurrent)
    return;
#if CUDART_VERSION >= 13000
  cudaMemPrefetchAsync(memory, bytes, {cudaMemLocationTypeDevice, 0}, 0);
#else
  cudaMemPrefetchAsync(memory, bytes, 0);
#endif
}

// CHECK-LABEL: void alreadyPrefetched
// CHECK: memshift::adviseReadMostly(a, Bytes);
// CHECK: memshift::advisePreferDevice(b, Bytes);
// CHECK: toDevice(a, Bytes);
// CHECK-NEXT: memshift::prefetch(b, Bytes);
// CHECK-NEXT: twice
void alreadyPrefetched() {
  int *a, *b;
  cudaMallocManaged(&a, Bytes);
  cudaMallocManaged(&b, Bytes);
  ramp(a, Count);
  toDevice(a, Bytes);
  twice<<<1, 32>>>(a, b, Count);
  cudaDeviceSynchronize();
  show(b, Count);
}

int main(int argc, char **argv) {
  SCENARIO(roles);             // at most 1 device faults
  SCENARIO(alreadyPrefetched); // at most 3 prefetches
}

// CHECK-LABEL: == prefetch-advise-no-runtime advise.cu
// CHECK: cudaMemAdviseSetReadMostly
