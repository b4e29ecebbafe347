// After `exit`, a local static's destructor sees what a loop did not reach.
//
// RUN: %compare %s

#include "Scenarios.h"

int *a;

struct Report {
  ~Report() { show(a, N); }
};

static int next(int i) {
  if (i == 9)
    exit(0);
  return i;
}

void cutShort() {
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  static Report report;
  for (int i = 0; i < N; ++i)
    a[i] = next(i);
}

int main() { cutShort(); }
