// Allocates, transforms and frees 256 KiB, again and again.

#pragma once

#include "../Bench.h"

constexpr int count = (1 << 16) / SHRINK;
constexpr int rounds = 512 / SHRINK;

static __global__ void scramble(unsigned *words, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    words[i] = (words[i] ^ words[i] >> 13) * 2246822519u;
}
