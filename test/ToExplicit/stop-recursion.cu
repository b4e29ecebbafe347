// A function may throw by way of another that calls it back.
//
// RUN: %compare %s

#include "Scenarios.h"

int *a;

static int next(int i);

static int check(int i) {
  if (i == 9)
    throw i;
  return i % 2 ? next(i - 1) : 0;
}

static int next(int i) { return i > 0 ? check(i) : 1; }

void cutShort() {
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  try {
    for (int i = 0; i < N; ++i)
      a[i] = next(i);
  } catch (int) {
  }
  show(a, N);
}

int main() { cutShort(); }
