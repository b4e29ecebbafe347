// Allocates, transforms and frees 8 MiB, again and again.

#pragma once

#include "../Bench.h"

constexpr int count = (1 << 21) / SHRINK;
constexpr int rounds = 128 / SHRINK;

static __global__ void scramble(unsigned *words, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    words[i] = (words[i] ^ words[i] >> 13) * 2246822519u;
}
