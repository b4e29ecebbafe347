// Fills and transforms four buffers of 128 MiB, each on its own stream.

#pragma once

#include "../Bench.h"

constexpr int lanes = 4;
constexpr int count = (1 << 25) / (SHRINK * SHRINK);

static __global__ void scramble(unsigned *words, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    words[i] = (words[i] ^ words[i] >> 13) * 2246822519u;
}
