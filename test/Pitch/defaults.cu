// A macro that is a parameter's or a field's default may be set by a build.
//
// RUN: rm -rf %t && mkdir -p %t && cp %S/Inputs/Grid.h %t && cd %t
// RUN: grep -v '^ *//' %s > defaults.cu
// RUN: %sim defaults.cu -DMARGIN=3 -o before && ./before > before.txt
// RUN: %memshift pitch -i defaults.cu 2>&1 | FileCheck %s
// RUN: %sim defaults.cu -DMARGIN=3 -I%runtime_include -o after
// RUN: ./after | diff before.txt -

// CHECK: 2 buffers pitched (2 checked)

#include "Grid.h"

#ifndef MARGIN
#define MARGIN 0
#endif

__global__ void mark(int *cells, int w, int shift) {
  const int x = X, y = Y;
  if (x < w && y == 1)
    cells[y * w + x + shift] = x + 1;
}

__global__ void markAgain(int *cells, int w, int shift) {
  const int x = X, y = Y;
  if (x < w && y == 2)
    cells[y * w + x + shift] = x + 1;
}

static int margin(int columns = MARGIN) { return columns; }

struct Layout {
  int margin = MARGIN;
};

int main() {
  const int w = opaque(70), h = opaque(4);
  std::vector<int> host(w * h);
  int *a, *b;
  cudaMalloc(&a, w * h * sizeof(int));
  cudaMalloc(&b, w * h * sizeof(int));
  cudaMemset(a, 0, w * h * sizeof(int));
  cudaMemset(b, 0, w * h * sizeof(int));
  Layout layout;
  mark<<<TILES(w, h), TILE>>>(a, w, margin());
  markAgain<<<TILES(w, h), TILE>>>(b, w, layout.margin);
  cudaMemcpy(host.data(), a, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
  cudaMemcpy(host.data(), b, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}
