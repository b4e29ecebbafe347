// Where prefetches go, and where none is needed.
//
// RUN: %compare --spellings=prefetch,prefetch-no-runtime %s %S/Inputs/Large.h \
// RUN:   | FileCheck %s

#include "Large.h"

// CHECK-LABEL: == prefetch placement.cu
// CHECK: #include <memshift/prefetch.h>

// CHECK-LABEL: void loopOfLaunches
// CHECK: ramp(x, Count);
// CHECK-NEXT: {{^  }}memshift::prefetch(x, Bytes);
// CHECK-NEXT: for (int step
// CHECK-NOT: memshift::
// CHECK: memshift::prefetchToHost(x, Bytes);
// CHECK-NEXT: show(x, Count);
void loopOfLaunches() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  ramp(x, Count);
  for (int step = 0; step < opaque(4); ++step) {
    bump<<<1, 32>>>(x, Count);
    cudaDeviceSynchronize();
  }
  bump<<<1, 32>>>(x, Count);
  cudaDeviceSynchronize();
  show(x, Count);
}

void swapped() {
  int *a, *b;
  cudaMallocManaged(&a, Bytes);
  cudaMallocManaged(&b, Bytes);
  ramp(a, Count);
  for (int step = 0; step < 5; ++step) {
    twice<<<1, 32>>>(a, b, Count);
    int *was = a;
    a = b;
    b = was;
  }
  bump<<<1, 32>>>(a, Count);
  cudaDeviceSynchronize();
  show(a, Count);
}

static void advance(int *values, int count) { bump<<<1, 32>>>(values, count); }

void throughHelper() {
  int *a, *b;
  cudaMallocManaged(&a, Bytes);
  cudaMallocManaged(&b, Bytes);
  for (int step = 0; step < 3; ++step)
    advance(a, Count);
  advance(b, Count);
  advance(a, Count);
  cudaDeviceSynchronize();
  show(a, Count);
}

void refilled() {
  int *frame, *total;
  cudaMallocManaged(&frame, Bytes);
  cudaMallocManaged(&total, Bytes);
  for (int step = 0; step < 3; ++step) {
    ramp(frame, Count);
    twice<<<1, 32>>>(frame, total, Count);
    cudaDeviceSynchronize();
  }
  show(total, Count);
}

// CHECK-LABEL: void checkpointed
// CHECK: if (step % 10 == 9) {
// CHECK-NEXT: cudaDeviceSynchronize();
// CHECK-NEXT: memshift::prefetchToHost(x, Bytes);
// CHECK-NEXT: show(x, Count);
// CHECK-NEXT: memshift::prefetch(x, Bytes);
void checkpointed() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  for (int step = 0; step < 20; ++step) {
    bump<<<1, 32>>>(x, Count);
    if (step % 10 == 9) {
      cudaDeviceSynchronize();
      show(x, Count);
    }
  }
}

void untilConverged() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  for (int step = 1; step < 100; ++step) {
    bump<<<1, 32>>>(x, Count);
    if (step % 10 == 0) {
      cudaDeviceSynchronize();
      show(x, Count);
      if (step == opaque(20))
        break;
    }
  }
}

// CHECK-LABEL: void underAnIf
// CHECK: if (opaque(0)) {
// CHECK-NEXT: memshift::prefetch(a, Bytes);
// CHECK-NEXT: bump<<<1, 32>>>(a, Count);
// CHECK-NEXT: }
// CHECK-NEXT: else {
void underAnIf() {
  int *a, *b;
  cudaMallocManaged(&a, Bytes);
  cudaMallocManaged(&b, Bytes);
  if (opaque(0))
    bump<<<1, 32>>>(a, Count);
  else
    bump<<<1, 32>>>(b, Count);
  cudaDeviceSynchronize();
  printf("%d\n", b[5]);
}

static void waitAndShow(const int *values) {
  cudaDeviceSynchronize();
  show(values, Count);
}

// A prefetch before the wait would take the pages from the kernel.
void waitInHelper() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  bump<<<1, 32>>>(x, Count);
  waitAndShow(x);
}

void probed() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  for (int step = 0; step < 3; ++step) {
    bump<<<1, 32>>>(x, Count);
    cudaDeviceSynchronize();
    printf("%d\n", x[9]);
  }
}

// CHECK-LABEL: void smallAndUnknown
// CHECK-NOT: memshift::prefetch(few
// CHECK: memshift::prefetch(some, count * sizeof(int));
void smallAndUnknown() {
  int *few, *some;
  int sixteen = 16;
  const int count = opaque(16);
  cudaMallocManaged(&few, sixteen * sizeof(int)); // @unchanged
  cudaMallocManaged(&some, count * sizeof(int));
  twice<<<1, 32>>>(few, some, count);
  cudaDeviceSynchronize();
  printf("%d\n", some[1]);
}

void eitherBuffer() {
  int *a, *b;
  cudaMallocManaged(&a, Bytes);
  cudaMallocManaged(&b, Bytes);
  int *chosen = opaque(1) ? a : b;
  bump<<<1, 32>>>(chosen, Count);
  bump<<<1, 32>>>(chosen, Count);
  bump<<<1, 32>>>(b, Count);
  cudaDeviceSynchronize();
  printf("%d\n", a[3]);
}

void eitherAllocator() {
  int *x, last = 0;
  if (opaque(0))
    cudaMallocManaged(&x, Bytes);
  else
    cudaMalloc(&x, Bytes);
  cudaMemset(x, 0, Bytes);
  bump<<<1, 32>>>(x, Count);
  cudaMemcpy(&last, x + 8, sizeof last, cudaMemcpyDeviceToHost);
  printf("%d %d\n", last, int(cudaGetLastError()));
}

void manyBlocks() {
  int *rows[3];
  for (int i = 0; i < 3; ++i)
    cudaMallocManaged(&rows[i], Bytes);
  for (int i = 0; i < 3; ++i)
    bump<<<1, 32>>>(rows[i], Count);
  cudaDeviceSynchronize();
  for (int i = 0; i < 3; ++i)
    show(rows[i], Count);
}

void blocksOnEachStep() {
  int *rows[3];
  for (int i = 0; i < 3; ++i)
    cudaMallocManaged(&rows[i], Bytes);
  for (int i = 0; i < 3; ++i)
    bump<<<1, 32>>>(rows[i], Count);
  for (int step = 0; step < 9; ++step)
    for (int k = 0; k < 3; ++k)
      scatter<<<1, 32>>>(rows[k]);
  cudaDeviceSynchronize();
  printf("%d\n", rows[2][7]);
}

// The first loop leaves out a block that the second uses.
void moreBlocksLater() {
  int *rows[3];
  for (int i = 0; i < 3; ++i)
    cudaMallocManaged(&rows[i], Bytes);
  for (int i = 0; i < 2; ++i)
    bump<<<1, 32>>>(rows[i], Count);
  for (int k = 0; k < 3; ++k)
    bump<<<1, 32>>>(rows[k], Count);
  cudaDeviceSynchronize();
  printf("%d\n", rows[2][7]);
}

// The failed launch's error outlives the prefetch of the next.
void pendingError() {
  int *a, *b;
  cudaMallocManaged(&a, Bytes);
  cudaMallocManaged(&b, Bytes);
  bump<<<1, 4096>>>(a, Count);
  bump<<<1, 32>>>(b, Count);
  printf("%d\n", int(cudaGetLastError()));
  cudaDeviceSynchronize();
}

// The loop allocates, so no prefetch can go before it. None may go in it.
void perParticle() {
  int *vault = nullptr;
  int sum = 0;
  for (int cycle = 0; cycle < 2; ++cycle) {
    for (int particle = 0, count = opaque(64); particle < count; ++particle) {
      if (!vault)
        cudaMallocManaged(&vault, Bytes);
      for (int i = 0; i < count; ++i)
        sum += vault[particle * count + i];
    }
    bump<<<1, 32>>>(vault, Count);
    cudaDeviceSynchronize();
  }
  printf("%d\n", sum);
}

// CHECK-LABEL: void neverOnHost
// CHECK: cudaMallocManaged(&chunks[c], Bytes);
// CHECK-NEXT: memshift::prefetch(chunks[c], Bytes);
// CHECK-NOT: memshift::
// CHECK: printf
void neverOnHost() {
  int *chunks[3];
  for (int c = 0; c < 3; ++c)
    cudaMallocManaged(&chunks[c], Bytes);
  for (int step = 0; step < 20; ++step)
    for (int c = 0; c < 3; ++c)
      if (opaque(step + c) % 2)
        bump<<<1, 32>>>(chunks[c], Count);
  printf("%d\n", int(cudaDeviceSynchronize()));
}

int main(int argc, char **argv) {
  SCENARIO(loopOfLaunches);   // at most 2 prefetches, 0 host faults
  SCENARIO(swapped);          // at most 3 prefetches, 0 host faults
  SCENARIO(throughHelper);    // at most 3 prefetches, 0 host faults
  SCENARIO(refilled);         // at most 5 prefetches
  SCENARIO(checkpointed);     // at most 5 prefetches, 0 host faults
  SCENARIO(untilConverged);   // at most 4 prefetches
  SCENARIO(underAnIf);        // at most 1 prefetches
  SCENARIO(waitInHelper);     // at most 2 prefetches, 0 host faults
  SCENARIO(probed);           // at most 1 prefetches, 2 device faults
  SCENARIO(smallAndUnknown);  // at most 1 prefetches
  SCENARIO(eitherBuffer);     // at most 2 prefetches
  SCENARIO(eitherAllocator);  // at most 0 prefetches
  SCENARIO(manyBlocks);       // at most 6 prefetches, 0 host faults
  SCENARIO(blocksOnEachStep); // at most 3 prefetches
  SCENARIO(moreBlocksLater);  // at most 5 prefetches
  SCENARIO(pendingError);     // at most 32 device faults
  SCENARIO(perParticle);      // at most 2 prefetches
  SCENARIO(neverOnHost);      // at most 3 prefetches
}

// CHECK-LABEL: == prefetch-no-runtime
// CHECK: note: 'few' is not prefetched: the device uses less of it than --min-bytes=65536
// CHECK-LABEL: == prefetch-no-runtime placement.cu
// CHECK-NOT: memshift
// CHECK: cudaMemPrefetchAsync
// CHECK-NOT: memshift
