// Pointers that change which buffer they name.
//
// RUN: %compare %s | FileCheck %s

#include "Scenarios.h"
#include <utility>

// CHECK-LABEL: == tracked swaps.cu
// CHECK-LABEL: void withTemporary()
// CHECK: twice<<<1, N>>>(memshift::in(a), memshift::inout(b));
void withTemporary() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  for (int i = 0; i < 5; ++i) {
    twice<<<1, N>>>(a, b);
    int *old = a;
    a = b;
    b = old;
  }
  cudaDeviceSynchronize();
  show(a, N);
  cudaFree(a);
  cudaFree(b);
}

void withStdSwap() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  for (int i = 0; i < opaque(5); ++i) {
    twice<<<1, N>>>(a, b);
    std::swap(a, b);
  }
  cudaDeviceSynchronize();
  show(a, N);
}

void exchange(int **left, int **right) {
  int *old = *left;
  *left = *right;
  *right = old;
}

void hostWritesBetweenSwaps() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  for (int i = 0; i < 5; ++i) {
    a[i] += 7;
    twice<<<1, N>>>(a, b);
    cudaDeviceSynchronize();
    exchange(&a, &b);
    b[0] += a[i];
  }
  show(a, N);
  show(b, N);
}

void byParity() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  for (int i = 0; i < 5; ++i)
    twice<<<1, N>>>(i % 2 ? b : a, i % 2 ? a : b);
  cudaDeviceSynchronize();
  show(a, N);
  show(b, N);
}

void chosenAtRunTime() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  ramp(b, N / 2);
  int *chosen = opaque(1) ? a : b;
  bump<<<1, N>>>(chosen);
  cudaDeviceSynchronize();
  chosen[1] = 0;
  a[2] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(chosen, N);
  show(b, N);
  printf("%d %d\n", chosen == a, chosen == b);
}

void aliasOutlivesItsName() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *first = a;
  bump<<<1, N>>>(a);
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(first, N);
  show(a, N);
}

void previousRound() {
  int *previous = nullptr;
  for (int i = 0; i < 3; ++i) {
    int *next;
    cudaMallocManaged(&next, BYTES);
    next[i] = 1;
    if (previous)
      twice<<<1, N - 8>>>(previous, next);
    cudaDeviceSynchronize();
    if (previous)
      show(previous, N);
    cudaFree(previous);
    previous = next;
  }
  show(previous, N);
}

void swappedInTheArguments() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(b, N);
  int *p = a;
  bump<<<1, N>>>(p = b);
  cudaDeviceSynchronize();
  show(p, N);
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(withTemporary); // at most 2048 bytes
  SCENARIO(withStdSwap);   // at most 2048 bytes
  SCENARIO(hostWritesBetweenSwaps);
  SCENARIO(byParity); // at most 3072 bytes
  SCENARIO(chosenAtRunTime);
  SCENARIO(aliasOutlivesItsName);
  SCENARIO(previousRound);
  SCENARIO(swappedInTheArguments);
}
