// Works on 16 chunks of one buffer of 256 MiB, on four streams, 6 times. The
// kernels take about as long as the copies.

#pragma once

#include "../Bench.h"

constexpr int chunk = (1 << 22) / (SHRINK * SHRINK);
constexpr int chunks = 16;
constexpr int lanes = 4;
constexpr int rounds = 6;

static __global__ void churn(unsigned *words, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  unsigned word = words[i];
  for (int turn = 0; turn < 512 / SHRINK; ++turn)
    word = (word ^ word >> 13) * 2246822519u;
  words[i] = word;
}
