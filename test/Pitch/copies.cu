// Copies and fills that do not start at the first row.
//
// RUN: %compare --spellings=pitch,pitch-no-runtime %s %S/Inputs/Grid.h \
// RUN:   | FileCheck %s

#include "Grid.h"

// CHECK-LABEL: == pitch copies.cu
// CHECK-DAG: it is copied here from an offset that is not known to start a row
// CHECK-DAG: cudaMemset2D(memshift::row(cells, cells_pitch, h - 2), cells_pitch, 0, w * sizeof *cells, 2);
// CHECK-DAG: cudaMemcpy2D(cells, cells_pitch, memshift::row(cells, cells_pitch, y), cells_pitch,
// CHECK-DAG: memshift::fillRows(&memshift::at(cells, cells_pitch, cells_width, offset),
__global__ void bump(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] += x;
}

void wholeRows() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @proved
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(cells + (h - 2) * w, 0, 2 * w * sizeof(int));
  for (int y = 1; y < 4; ++y) {
    bump<<<TILES(w, h), TILE>>>(cells, w, h);
    cudaMemcpy(cells, &cells[y * w], w * sizeof(int), cudaMemcpyDeviceToDevice);
  }
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void lift(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] += y;
}

void offsetInAVariable() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @any
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  const int y = opaque(3), offset = y * w;
  cudaMemset(cells + offset, 0, (w + 9) * sizeof(int));
  lift<<<TILES(w, h), TILE>>>(cells, w, h);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

__global__ void lower(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] -= y;
}

void insideARow() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @refused
  cudaMemcpy(cells, host.data(), w * h * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(cells + w + 5, 0, w * sizeof(int));
  lower<<<TILES(w, h), TILE>>>(cells, w, h);
  cudaMemcpy(host.data(), cells, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

void tooLong() {
  const int w = opaque(70), h = opaque(9);
  std::vector<int> host = ramp(w * h + 9);
  int *cells;
  cudaMalloc(&cells, w * h * sizeof(int)); // @any
  cudaMemset(cells, 0, w * h * sizeof(int));
  lift<<<TILES(w, h), TILE>>>(cells, w, h);
  cudaMemcpy(host.data(), cells, (w * h + 9) * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(host);
}

int main(int argc, char **argv) {
  SCENARIO(wholeRows);
  SCENARIO(offsetInAVariable);
  SCENARIO(insideARow);
  SCENARIO(tooLong);
}

// CHECK-LABEL: == pitch-no-runtime copies.cu
// CHECK: cudaMemset2D((char *)cells + (h - 2) * cells_pitch, cells_pitch,
