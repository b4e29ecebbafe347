// Pitched code gives the same result when a build sets its macros otherwise.
//
// RUN: rm -rf %t && mkdir -p %t && cp %S/Inputs/Grid.h %t && cd %t
// RUN: grep -v '^ *//' %s > builds.cu
// DEFINE: %{other} = -DSHIFT=9 -DREACH=7 -DBACK=-4 -DHEAD=170 -DREAL=double -DSIDE=131 \
// DEFINE:   -include %t/columns.h
// RUN: echo '#define AT(y, x) ((x) * h + (y))' > columns.h
// RUN: %sim builds.cu %{other} -o before && ./before > before.txt
// RUN: %memshift pitch -i builds.cu 2>&1 | FileCheck %s --check-prefix=SUMMARY
// RUN: FileCheck %s < builds.cu
// RUN: %sim builds.cu %{other} -I%runtime_include -o after
// RUN: ./after | diff before.txt -

// SUMMARY: 7 buffers pitched (4 proved, 3 checked)

#include "Grid.h"

#ifndef SHIFT
#define SHIFT 0
#endif
#ifndef REACH
#define REACH 2
#endif
#ifndef BACK
#define BACK +0
#endif
#ifndef HEAD
#define HEAD 1
#endif
#ifndef REAL
#define REAL float
#endif
#ifndef SIDE
#define SIDE 128
#endif
#ifndef AT
#define AT(y, x) ((y) * w + (x))
#endif

template <int> static void print(const int *cells, int count) {
  std::vector<int> host(count);
  cudaMemcpy(host.data(), cells, count * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

// CHECK-LABEL: void shifted(
// CHECK: memshift::at(cells, {{.*}}SHIFT
// CHECK: memshift::at(cells, {{.*}}BACK
__global__ void shifted(int *cells, int w) {
  const int x = X, y = Y;
  if (x < w && y == 1)
    cells[y * w + x + SHIFT] = x;
  if (x < w && y == 3)
    cells[y * w + x + BACK] = x;
}

void constantInASubscript() {
  const int w = opaque(100), h = opaque(6);
  int *a;
  cudaMalloc(&a, w * h * sizeof(int));
  cudaMemset(a, 0, w * h * sizeof(int));
  shifted<<<TILES(w, h), TILE>>>(a, w);
  print<0>(a, w * h);
}

template <int Shift> __global__ void shiftedBy(int *cells, int w) {
  const int x = X, y = Y;
  if (x < w && y == 1)
    cells[y * w + x + Shift - 2] = x;
}

void templateArgument() {
  const int w = opaque(100), h = opaque(6);
  int *a;
  cudaMalloc(&a, w * h * sizeof(int));
  cudaMemset(a, 0, w * h * sizeof(int));
  shiftedBy<REACH><<<TILES(w, h), TILE>>>(a, w);
  print<1>(a, w * h);
}

// CHECK-LABEL: void indexed(
// CHECK: memshift::at(cells, cells_pitch, cells_width, AT(y, x))
__global__ void indexed(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[AT(y, x)] = x - y;
}

void indexMacro() {
  const int w = opaque(100), h = opaque(6);
  int *a;
  cudaMalloc(&a, w * h * sizeof(int));
  indexed<<<TILES(w, h), TILE>>>(a, w, h);
  print<2>(a, w * h);
}

__global__ void number(int *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x + 3 * y;
}

void copyOfOneElement() {
  const int w = opaque(100), h = opaque(6);
  int *a;
  cudaMalloc(&a, w * h * sizeof(int));
  number<<<TILES(w, h), TILE>>>(a, w, h);
  std::vector<int> head(HEAD);
  cudaMemcpy(head.data(), a, HEAD * sizeof(int), cudaMemcpyDeviceToHost);
  show(head);
}

__global__ void scale(REAL *cells, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    cells[y * w + x] = x * y;
}

// CHECK: cudaMemcpy2D(to, from_row_bytes, from, from_pitch, from_row_bytes, h,
static void fetch(void *to, const void *from, int w, int h) {
  cudaMemcpy(to, from, w * h * sizeof(REAL), cudaMemcpyDeviceToHost);
}

void elementBehindVoid() {
  const int w = opaque(100), h = opaque(6);
  REAL *a;
  cudaMalloc(&a, w * h * sizeof(REAL));
  scale<<<TILES(w, h), TILE>>>(a, w, h);
  std::vector<REAL> host(w * h);
  fetch(host.data(), a, w, h);
  show(std::vector<int>(host.begin(), host.end()));
}

// CHECK-LABEL: void square(
// CHECK: memshift::row(cells, cells_pitch, y)[x]
__global__ void square(int *cells) {
  const int x = X, y = Y;
  if (x < SIDE && y < SIDE)
    cells[y * SIDE + x] = x ^ y;
}

void proofForAnyValue() {
  int *a;
  cudaMalloc(&a, SIDE * SIDE * sizeof(int));
  square<<<TILES(SIDE, SIDE), TILE>>>(a);
  print<3>(a, SIDE * SIDE);
}

__global__ void byRows(int (*cells)[SIDE]) {
  const int x = X, y = Y;
  if (x < SIDE && y < 8)
    cells[y][x] = x + y;
}

void arrayOfRows() {
  int (*a)[SIDE];
  cudaMalloc(&a, 8 * SIDE * sizeof(int));
  byRows<<<TILES(SIDE, 8), TILE>>>(a);
  std::vector<int> host(8 * SIDE);
  cudaMemcpy(host.data(), a, 8 * SIDE * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

int main() {
  constantInASubscript();
  templateArgument();
  indexMacro();
  copyOfOneElement();
  elementBehindVoid();
  proofForAnyValue();
  arrayOfRows();
}
