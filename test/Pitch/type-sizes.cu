// The size of a type that a build can set is never written as a number.
//
// RUN: rm -rf %t && mkdir -p %t && cp %S/Inputs/Grid.h %t && cd %t
// RUN: grep -v '^ *//' %s > sizes.cu
// RUN: %sim sizes.cu -DCHANNEL=double -o before && ./before > before.txt
// RUN: %memshift pitch -i sizes.cu 2>&1 | FileCheck %s --check-prefix=SUMMARY
// RUN: FileCheck %s < sizes.cu
// RUN: %sim sizes.cu -DCHANNEL=double -I%runtime_include -o after
// RUN: ./after | diff before.txt -

// SUMMARY: 3 buffers pitched (3 proved)

#include "Grid.h"

#ifndef CHANNEL
#define CHANNEL float
#endif

__global__ void numberChannels(CHANNEL *cells, int w) {
  const int x = X, y = Y;
  if (x < w && y < 4)
    cells[y * w + x] = x - y;
}

__global__ void number(int *cells, int w) {
  const int x = X, y = Y;
  if (x < w && y < 4)
    cells[y * w + x] = x + 3 * y;
}

__global__ void numberPixels(int *cells, int w) {
  const int x = X, y = Y;
  if (x < 3 * w && y < 4)
    cells[y * 3 * w + x] = x + 3 * y;
}

// CHECK-LABEL: void foldedWithANumber(
// CHECK: memshift::fillRows({{.*}}3 * sizeof(CHANNEL) * w * h)
// CHECK: memshift::copyRows({{.*}}3 * sizeof(CHANNEL) * w * h
void foldedWithANumber() {
  const int w = opaque(100), h = opaque(6);
  int *a;
  cudaMalloc(&a, 3 * sizeof(CHANNEL) * w * h);
  cudaMemset(a, 1, 3 * sizeof(CHANNEL) * w * h);
  numberPixels<<<TILES(3 * w, 4), TILE>>>(a, w);
  std::vector<int> host(3600);
  cudaMemcpy(host.data(), a, 3 * sizeof(CHANNEL) * w * h,
             cudaMemcpyDeviceToHost);
  show(host);
}

struct Grey {
  CHANNEL level;
};

// CHECK-LABEL: void fetch(
// CHECK: memshift::copyRows(
static void fetch(const int *cells, size_t bytes) {
  std::vector<int> host(1200);
  cudaMemcpy(host.data(), cells, bytes, cudaMemcpyDeviceToHost);
  show(host);
}

void throughAStructAndACall() {
  const int w = opaque(100), h = opaque(6);
  const size_t bytes = w * h * sizeof(Grey);
  int *a;
  cudaMalloc(&a, bytes);
  cudaMemset(a, 1, bytes);
  number<<<TILES(w, 4), TILE>>>(a, w);
  fetch(a, bytes);
}

// CHECK-LABEL: void ofTheElement(
// CHECK: cudaMemcpy2D(
void ofTheElement() {
  const int w = opaque(100), h = opaque(4);
  const size_t bytes = w * h * sizeof(CHANNEL);
  CHANNEL *a;
  cudaMalloc(&a, bytes);
  numberChannels<<<TILES(w, 4), TILE, 16 * sizeof(CHANNEL)>>>(a, w);
  std::vector<int> host(800);
  cudaMemcpy(host.data(), a, bytes, cudaMemcpyDeviceToHost);
  show(host);
}

int main() {
  foldedWithANumber();
  throughAStructAndACall();
  ofTheElement();
}
