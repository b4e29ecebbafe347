// Buffers that are worth a prefetch: 128 KiB, which is 32 pages.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int Count = 32768;
constexpr size_t Bytes = Count * sizeof(int);

#define SCENARIO(name)                                                         \
  if (argc > 1 && strcmp(argv[1], #name) == 0)                                 \
  name()

// A value that no analysis can know.
inline int opaque(int value) { return getenv("PATH") ? value : 0; }

inline void ramp(int *values, int count) {
  for (int i = 0; i < count; ++i)
    values[i] = 3 * i + 1;
}

inline void show(const int *values, int count) {
  unsigned hash = 0;
  for (int i = 0; i < count; ++i)
    hash = hash * 31 + values[i];
  printf("%u\n", hash);
}

static __global__ __attribute__((unused)) void bump(int *values, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    values[i] += i;
}

static __global__ __attribute__((unused)) void twice(const int *from, int *to,
                                                     int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    to[i] = 2 * from[i] + 1;
}

// No test bounds its index.
static __global__ __attribute__((unused)) void scatter(int *values) {
  for (int i = threadIdx.x; i < Count; i += blockDim.x)
    values[(i * 7) % Count] += i;
}
