// A record gains no field for a pitch if the program can tell its layout.
//
// RUN: %compare --spellings=pitch %s %S/Inputs/Grid.h

#include "Grid.h"
#include <stddef.h>

#define SHOW_SIZE(thing) printf("%zu\n", sizeof(thing))

struct Measured {
  int *cells;
  int w;
};
struct Inner {
  int *cells;
};
struct Outer {
  Inner inner;
  int after;
};
struct Saved {
  int w, h;
  int *cells;
};
struct Managed {
  int *cells;
  int w;
};

__global__ void fillMeasured(int *cells, int w) {
  if (threadIdx.x < w)
    cells[blockIdx.x * w + threadIdx.x] = X;
}

void bySize() {
  const int w = opaque(100), h = opaque(5);
  Measured grid;
  cudaMalloc(&grid.cells, w * h * sizeof(int)); // @refused
  fillMeasured<<<h, w>>>(grid.cells, w);
  SHOW_SIZE(grid);
}

__global__ void fillInner(int *cells, int w) {
  if (threadIdx.x < w)
    cells[blockIdx.x * w + threadIdx.x] = X;
}

void byOffset() {
  const int w = opaque(100), h = opaque(5);
  Inner grid;
  cudaMalloc(&grid.cells, w * h * sizeof(int)); // @refused
  fillInner<<<h, w>>>(grid.cells, w);
  printf("%zu\n", offsetof(Outer, after));
}

__global__ void fillSaved(int *cells, int w) {
  if (threadIdx.x < w)
    cells[blockIdx.x * w + threadIdx.x] = X;
}

void byBytes() {
  const int w = opaque(100), h = opaque(5);
  Saved grid, headers[2] = {{1, 2, nullptr}, {3, 4, nullptr}};
  cudaMalloc(&grid.cells, w * h * sizeof(int)); // @refused
  fillSaved<<<h, w>>>(grid.cells, w);
  printf("%d\n", ((const char *)headers)[16]);
}

__global__ void fillManaged(int *cells, int w) {
  if (threadIdx.x < w)
    cells[blockIdx.x * w + threadIdx.x] = X;
}

void forStorage() {
  const int w = opaque(100), h = opaque(5);
  Managed *grid = (Managed *)malloc(sizeof(Managed)), others[3];
  memset(grid, 0, sizeof *grid);
  cudaMalloc(&grid->cells, w * h * sizeof(int)); // @proved
  fillManaged<<<h, w>>>(grid->cells, w);
  printf("%zu\n", sizeof others / sizeof *others);
  free(grid);
}

int main(int argc, char **argv) {
  SCENARIO(bySize);
  SCENARIO(byOffset);
  SCENARIO(byBytes);
  SCENARIO(forStorage);
}
