// RUN: %compare --spellings=explicit-pitch %s %S/Inputs/Grid.h | FileCheck %s

#include <hip/hip_runtime.h>

#include "Grid.h"

__global__ void mirror(const int *from, int *to, int w, int h) {
  const int x = X, y = Y;
  if (x < w && y < h)
    to[y * w + x] = from[y * w + w - 1 - x];
}

// CHECK: memshift::row(from, from_pitch, y)[w - x - 1]
// CHECK: memshift::mallocPitched(&d_a, &d_a_pitch, w * sizeof *d_a,
// CHECK: hipMemcpy2D(d_a, d_a_pitch, a,
int main() {
  const int w = opaque(70), h = opaque(5);
  int *a, *b;
  (void)hipMallocManaged(&a, w * h * sizeof(int));
  (void)hipMallocManaged(&b, w * h * sizeof(int));
  for (int i = 0; i < w * h; ++i)
    a[i] = i;
  hipLaunchKernelGGL(mirror, TILES(w, h), TILE, 0, 0, a, b, w, h);
  (void)hipDeviceSynchronize();
  show(std::vector<int>(b, b + w * h));
}
