// Launches a tiny kernel 40,000 times, on a stream of its own.

#pragma once

#include "../Bench.h"

constexpr int count = 1024;
constexpr int rounds = 20000 / SHRINK;

static __global__ void add(const unsigned *a, const unsigned *b, unsigned *c,
                           int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    c[i] = a[i] + b[i];
}
