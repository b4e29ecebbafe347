// Blurs an image of 256 MiB, four channels to a word.

#pragma once

#include "../Bench.h"

constexpr int side = 8192 / SHRINK;
constexpr int count = side * side;

static __global__ void blur(const unsigned *from, unsigned *to) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned pixel = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    unsigned sum = 0;
    for (int tap = 0; tap < 9; ++tap) {
      const int x = (i % side + tap % 3 + side - 1) % side;
      const int y = (i / side + tap / 3 + side - 1) % side;
      sum += from[y * side + x] >> shift & 255;
    }
    pixel |= sum / 9 << shift;
  }
  to[i] = pixel;
}
