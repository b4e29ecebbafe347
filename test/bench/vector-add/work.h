// Adds two vectors of 256 MiB.

#pragma once

#include "../Bench.h"

constexpr int count = (1 << 26) / (SHRINK * SHRINK);

static __global__ void add(const unsigned *a, const unsigned *b, unsigned *c,
                           int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    c[i] = a[i] + b[i];
}
