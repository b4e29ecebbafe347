// An array whose rows need padding, with what it takes to fill and show it.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vector>

#define SCENARIO(name)                                                         \
  if (argc > 1 && strcmp(argv[1], #name) == 0)                                 \
  name()

// A value that no analysis can know.
inline int opaque(int value) { return getenv("PATH") ? value : 0; }

inline std::vector<int> ramp(int count) {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i)
    values[i] = i * 7 % 1009;
  return values;
}

inline void show(const std::vector<int> &values) {
  unsigned hash = 0;
  for (const int value : values)
    hash = hash * 31 + value;
  printf("%u\n", hash);
}

#define TILES(w, h) dim3((w + 15) / 16, (h + 3) / 4)
#define TILE dim3(16, 4)
#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)
