// An array is converted in all its uses or in none.
//
// RUN: %compare --spellings=pitch %s %S/Inputs/Grid.h | FileCheck %s

#include "Grid.h"

template <int Use> __global__ void fill(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + y;
}

__global__ void walk(int *cells, int count) {
  for (int *end = cells + count; cells != end; ++cells)
    *cells += 1;
}

__global__ void advance(int *cells, int w) {
  cells += blockIdx.x * w;
  cells[threadIdx.x] = 1;
}

__global__ void inPairs(int *cells) { ((int2 *)cells)[threadIdx.x].y = 1; }

static void finish(const int *cells, int count) {
  std::vector<int> host(count);
  cudaMemcpy(host.data(), cells, count * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

// CHECK-DAG: 'walked' stays dense: it {{is walked|has its pointers compared}}
// CHECK-DAG: 'advanced' stays dense: it is walked by a pointer
// CHECK-DAG: 'recast' stays dense: it is indexed here with elements of another size
// CHECK-DAG: 'offset' stays dense: it is given to a kernel at an offset
// CHECK-DAG: 'narrow' stays dense: it has rows of 40 bytes
// CHECK-DAG: 'managed' stays dense: it is managed{{.*}}to-explicit --pitch
int main() {
  const int w = opaque(70), h = opaque(5);
  int *walked, *recast, *offset, *narrow, *managed;
  cudaMalloc(&walked, w * h * sizeof(int));         // @refused
  cudaMalloc(&recast, w * h * sizeof(int));         // @refused
  cudaMalloc(&offset, w * h * sizeof(int));         // @refused
  cudaMalloc(&narrow, 10 * h * sizeof(int));        // @unchanged
  cudaMallocManaged(&managed, w * h * sizeof(int)); // @unchanged
  int *advanced;
  cudaMalloc(&advanced, w * h * sizeof(int)); // @unchanged
  advance<<<h, w>>>(advanced, w);
  finish(advanced, w * h);
  fill<0><<<TILES(w, h), TILE>>>(walked, w, h);
  walk<<<1, 1>>>(walked, w * h);
  fill<1><<<TILES(w, h), TILE>>>(recast, w, h);
  inPairs<<<1, 64>>>(recast);
  fill<2><<<TILES(w, h), TILE>>>(offset, w, h);
  fill<2><<<TILES(w, h), TILE>>>(offset + 3, w, h - 1);
  fill<3><<<TILES(10, h), TILE>>>(narrow, 10, h);
  finish(walked, w * h);
  finish(recast, w * h);
  finish(offset, w * h);
  finish(narrow, 10 * h);
}
