// Copies leave the loops that do not need them, and stay in those that do.
//
// RUN: %compare %s | FileCheck %s

#include "Scenarios.h"

// CHECK-LABEL: void resident()
// CHECK: cudaMemcpyHostToDevice
// CHECK-NEXT: for (int i = 0;
// CHECK-NOT: cudaMemcpy
// CHECK: {{^  [}]}}
// CHECK-NEXT: cudaMemcpyDeviceToHost
void resident() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  ramp(a, N);
  for (int i = 0; i < opaque(9); ++i) {
    for (int j = 0; j < 3; ++j)
      bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

void noRounds() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  ramp(a, N);
  for (int i = 0; i < opaque(0); ++i)
    bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void bothSidesEachRound() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < N; ++j)
      a[j] += j;
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

void constantInputStays() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  int *b;
  cudaMallocManaged(&b, BYTES); // @plain
  ramp(a, N);
  for (int i = 0; i < 4; ++i) {
    twice<<<1, N>>>(a, b);
    cudaDeviceSynchronize();
    show(b, N);
    show(a, N);
  }
}

void rareReport() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  for (int i = 1; i <= 20; ++i) {
    bump<<<1, N>>>(a);
    if (i % 10 == 0) {
      cudaDeviceSynchronize();
      show(a, N);
    }
  }
}

void rareUpdate() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  for (int i = 0; i < 20; ++i) {
    if (i % 10 == 0) {
      cudaDeviceSynchronize();
      for (int j = 0; j < N; ++j)
        a[j] = i + j;
    }
    twice<<<1, N>>>(a, b);
  }
  cudaDeviceSynchronize();
  show(b, N);
}

void rareLaunch() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0; i < 20; ++i) {
    if (i == 7) {
      bump<<<1, N>>>(a);
      cudaDeviceSynchronize();
    }
    show(a, N);
  }
}

void overwriteNeedsNoDownload() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  for (int i = 0; i < 4; ++i) {
    ramp(a, N);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

// Each of these loops only looks like one that writes every element.
void stridedWrite() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; i += 2)
    a[i] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void guardedWrite() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; ++i)
    if (i % 3)
      a[i] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void interruptedWrite() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; ++i) {
    a[i] = 0;
    if (i == opaque(9))
      break;
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void counterSkips() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; ++i) {
    a[i] = 0;
    i += i % 2;
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void writeReadsAhead() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; ++i)
    a[i] = a[N - 1 - i];
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void boundShrinks() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int count = N;
  for (int i = 0; i < count; ++i) {
    a[i] = 0;
    --count;
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void rowsWithPadding() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < 16; ++i)
    for (int j = 0; j < 15; ++j)
      a[i * 16 + j] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void triangle() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < 16; ++i)
    for (int j = 0; j <= i; ++j)
      a[i * 16 + j] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void downwards() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = N - 1; i > 0; --i)
    a[i] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void negativeCounts() {
  const int w = opaque(-16), h = opaque(-16);
  int *a;
  cudaMallocManaged(&a, w * h * sizeof(int));
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int y = 0; y < h; ++y)
    for (int x = 0; x < w; ++x)
      a[y * w + x] = 0;
  show(a, N);
}

void sumWraps() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  const unsigned back = opaque(-10), row = opaque(12);
  long sum = 0;
  for (size_t j = 0; j < 8; ++j)
    sum += a[size_t(row + back) * 16 + j];
  printf("%ld\n", sum);
}

void startTakenForLarge() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  const size_t last = N - 1;
  const int margin = opaque(1);
  for (int i = -margin; i < last; ++i)
    a[i + margin] = 0;
  show(a, N);
}

void counterPassesZero() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  const unsigned head = opaque(-9), tail = opaque(90);
  for (unsigned i = head; i != tail; ++i)
    a[i - head] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(resident);                 // at most 2048 bytes
  SCENARIO(noRounds);                 // at most 2048 bytes
  SCENARIO(bothSidesEachRound);       // at most 8192 bytes
  SCENARIO(constantInputStays);       // at most 5120 bytes
  SCENARIO(rareReport);               // at most 3072 bytes
  SCENARIO(rareUpdate);               // at most 4096 bytes
  SCENARIO(rareLaunch);               // at most 3072 bytes
  SCENARIO(overwriteNeedsNoDownload); // at most 5120 bytes
  SCENARIO(stridedWrite);
  SCENARIO(guardedWrite);
  SCENARIO(interruptedWrite);
  SCENARIO(counterSkips);
  SCENARIO(writeReadsAhead);
  SCENARIO(boundShrinks);
  SCENARIO(rowsWithPadding);
  SCENARIO(triangle);
  SCENARIO(downwards);
  SCENARIO(negativeCounts);
  SCENARIO(sumWraps);
  SCENARIO(startTakenForLarge);
  SCENARIO(counterPassesZero);
}
