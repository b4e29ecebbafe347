// Relaxes a grid of 64 MiB, and reads the residual after each sweep.

#pragma once

#include "../Bench.h"

constexpr int side = 4096 / SHRINK;
constexpr int count = side * side;
constexpr int sweeps = 256 / SHRINK;
constexpr unsigned tolerance = 2;

static __global__ void relax(const unsigned *from, unsigned *to,
                             unsigned *residual) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int x = i % side, y = i / side;
  const bool isEdge = x == 0 || y == 0 || x == side - 1 || y == side - 1;
  to[i] = isEdge ? from[i]
                 : from[i - 1] / 4 + from[i + 1] / 4 + from[i - side] / 4 +
                       from[i + side] / 4;
  const unsigned change = to[i] > from[i] ? to[i] - from[i] : from[i] - to[i];
  if (change > *residual)
    atomicMax(residual, change);
}
