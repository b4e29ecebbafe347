// Another build may replace a default macro, or change the size of a type.
//
// RUN: %compare --spellings=default,tracked %s
// DEFINE: %{other} = -DOTHER '-DINDEX(i)=(i)/2' '-DSAME(i)=i/2' -DSTORE=+= -DFIRST=100 -DWORD=short
// RUN: %sim -I %S/../Inputs/compare %{other} %s -o %t.original
// RUN: %t.original > %t.expected
// RUN: for spelling in default tracked; do \
// RUN:   %sim -I %runtime_include %{other} %t.work/$spelling/defaults.cu -o %t.other && \
// RUN:   %t.other | diff %t.expected - || exit 1; \
// RUN: done

#include "Scenarios.h"
#include <stddef.h>

#ifndef INDEX
#define INDEX(i) (i)
#endif
#ifndef SAME
#define SAME(i) i
#endif
#ifndef STORE
#define STORE =
#endif
#ifndef FIRST
#define FIRST '\0'
#endif
#ifndef WORD
#define WORD int
#endif

#ifdef OTHER
typedef unsigned char Count;
#define COUNT unsigned char
#else
typedef int Count;
#define COUNT int
#endif

struct Cell {
  short low;
#ifndef OTHER
  short high;
#endif
  char end[0];
};

static const int table[] = {
    1,
#ifdef OTHER
    2,
    3,
#endif
};

static void advance(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
}

int main() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  advance(a);
  for (int i = 0; i < N; ++i)
    a[INDEX(i)] = 1;
  advance(a);
  show(a, N);
  advance(a);
  for (int i = 0; i < N; ++i)
    a[i] STORE 1;
  advance(a);
  show(a, N);
  advance(a);
  for (int i = FIRST; i < N; ++i)
    a[i] = 1;
  advance(a);
  show(a, N);
  advance(a);
  for (int i = 0; i < N; ++i)
    a[SAME(i)] = 1;
  advance(a);
  show(a, N);
  advance(a);
  for (COUNT i = 0; i < (COUNT)N; ++i)
    a[i] = 1;
  advance(a);
  show(a, N);
  advance(a);
  memset(a, 0, N * sizeof(WORD));
  advance(a);
  show(a, N);
  advance(a);
  memset(a, 0, N * sizeof(Cell));
  advance(a);
  show(a, N);
  advance(a);
  for (Count i = 0; i < (Count)N; ++i)
    a[i] = 1;
  advance(a);
  printf("%d\n", a[offsetof(Cell, end)]);
  advance(a);
  for (size_t i = 0; i < sizeof table / sizeof *table; ++i)
    printf("%d\n", a[i]);
  show(a, N);
}
