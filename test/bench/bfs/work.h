// Searches a graph with 64 MiB of edges, until a flag stays clear.

#pragma once

#include "../Bench.h"

constexpr int count = (1 << 22) / (SHRINK * SHRINK);
constexpr int degree = 4;
constexpr int edgeCount = count * degree;

/// Short edges make for some hundreds of levels.
inline void makeGraph(unsigned *edges, unsigned *levels) {
  for (int i = 0; i < edgeCount; ++i)
    edges[i] = (i / degree + (i * 2654435761u >> 8) % (count / 256)) % count;
  for (int i = 0; i < count; ++i)
    levels[i] = i == 0;
}

static __global__ void expand(const unsigned *edges, unsigned *levels,
                              unsigned level, unsigned *changed) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (levels[i] != level)
    return;
  for (int edge = i * degree; edge < (i + 1) * degree; ++edge) {
    if (levels[edges[edge]] == 0) {
      levels[edges[edge]] = level + 1;
      *changed = 1;
    }
  }
}
