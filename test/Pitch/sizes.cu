// A pitched allocation succeeds, and fails, where the flat one did.
//
// RUN: %compare --spellings=pitch,pitch-no-runtime %s %S/Inputs/Grid.h \
// RUN:   | FileCheck %s

#include "Grid.h"

__global__ void mark(char *cells, size_t w, size_t y) {
  if (threadIdx.x < w)
    cells[y * w + threadIdx.x] = 5;
}

static void tryShape(size_t w, size_t h) {
  char *a = nullptr, last = 0;
  const cudaError_t status = cudaMalloc(&a, w * h); // @any
  printf("%d %d %d\n", status, cudaGetLastError(), a != nullptr);
  if (!a)
    return;
  mark<<<1, 32>>>(a, w, h - 1);
  cudaMemcpy(&last, a + (h - 1) * w, 1, cudaMemcpyDeviceToHost);
  printf("%d\n", last);
  cudaFree(a);
}

// CHECK: memshift::mallocPitched(&a, &a_pitch, w * sizeof *a, w * h);
void narrowRows() { tryShape(opaque(3), opaque(50000000)); }
void noColumns() { tryShape(opaque(0), opaque(7)); }
void noRows() { tryShape(opaque(700), opaque(0)); }
void tooLarge() { tryShape(opaque(1 << 30), opaque(1 << 30)); }

__global__ void sweep(int *cells) { cells[threadIdx.x] = threadIdx.x; }

static void withWidth(int w, size_t bytes) {
  int *a;
  // memshift: width=w
  cudaMalloc(&a, bytes); // @checked
  printf("width %d\n", w);
  sweep<<<1, 40>>>(a);
  std::vector<int> host(40);
  cudaMemcpy(host.data(), a, bytes, cudaMemcpyDeviceToHost);
  show(host);
}

void statedWidthIsNotPositive() {
  withWidth(opaque(0), opaque(160));
  withWidth(opaque(-3), opaque(160));
  withWidth(opaque(7), opaque(160));
}

__global__ void ones(int *cells, int w) {
  cells[blockIdx.x * w + threadIdx.x] = 1;
}

static void paint(int *cells, int w, int h) { ones<<<h, w>>>(cells, w); }
static void paint(int *, size_t, size_t, size_t) { puts("other overload"); }

void overloadTakesMoreArguments() {
  const int w = opaque(100), h = opaque(4);
  int *a;
  cudaMalloc(&a, w * h * sizeof(int)); // @refused
  paint(nullptr, 1, 2, 3);
  paint(a, w, h);
  std::vector<int> host(w * h);
  cudaMemcpy(host.data(), a, w * h * sizeof(int), cudaMemcpyDeviceToHost);
  show(host);
}

int main(int argc, char **argv) {
  SCENARIO(narrowRows);
  SCENARIO(noColumns);
  SCENARIO(noRows);
  SCENARIO(tooLarge);
  SCENARIO(statedWidthIsNotPositive);
  SCENARIO(overloadTakesMoreArguments);
}
