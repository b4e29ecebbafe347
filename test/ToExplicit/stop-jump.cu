// A `break` inside an expression leaves the rest of the buffer as it was.
//
// RUN: %compare %s

#include "Scenarios.h"

int *a;

void cutShort() {
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; ++i)
    a[i] = ({
      if (i == 9)
        break;
      i;
    });
  show(a, N);
}

int main() { cutShort(); }
