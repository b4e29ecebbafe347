// What the tests of rewrites share. compare.py puts it beside their sources.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A value that no analysis can know.
inline int opaque(int value) { return getenv("PATH") ? value : 0; }

// A buffer has 1024 bytes. That is learnt at run time, as in most programs: a
// buffer that is known to be so small always moves whole.
#ifndef ELEMENTS
#define ELEMENTS opaque(Capacity)
#endif
constexpr int Capacity = 256;
const int N = ELEMENTS;
#define BYTES (N * sizeof(int))

// Runs the function if the command line names it.
#define SCENARIO(name)                                                         \
  if (argc > 1 && strcmp(argv[1], #name) == 0)                                 \
  name()

// A wait that only the reference program has.
#ifdef REFERENCE
#define FORGOTTEN_WAIT() cudaDeviceSynchronize()
#else
#define FORGOTTEN_WAIT() (void)0
#endif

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

static __global__ __attribute__((unused)) void bump(int *values) {
  values[threadIdx.x] += threadIdx.x + 1;
}

static __global__ __attribute__((unused)) void twice(int *from, int *to) {
  to[threadIdx.x] = 2 * from[threadIdx.x] + 1;
}
