// Multiplies two matrices of 64 MiB, in tiles.

#pragma once

#include "../Bench.h"

constexpr int side = 4096 / SHRINK;
constexpr int count = side * side;
constexpr int tile = 16;

static __global__ void multiply(const unsigned *a, const unsigned *b,
                                unsigned *c) {
  __shared__ unsigned left[tile][tile], right[tile][tile];
  const int x = blockIdx.x * tile + threadIdx.x;
  const int y = blockIdx.y * tile + threadIdx.y;
  unsigned sum = 0;
  for (int base = 0; base < side; base += tile) {
    left[threadIdx.y][threadIdx.x] = a[y * side + base + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(base + threadIdx.y) * side + x];
    __syncthreads();
    for (int k = 0; k < tile; ++k)
      sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[y * side + x] = sum;
}
