// The checker stops a planner that leaves a subscript or a copy dense.
//
// RUN: %bites pitch %s %t | FileCheck %s

#include "Scenarios.h"

const int Width = opaque(300), Height = opaque(4);
static int host[1200];

// PLANT: memshift::row(grid, grid_pitch, y)[x] => grid[y * w + x]
// CHECK: indexed: left alone: it would be indexed here without its pitch
__global__ void number(int *grid, int w, int h) {
  int x = threadIdx.x, y = blockIdx.x;
  if (x < w && y < h)
    grid[y * w + x] = x + y;
}
void denseSubscript() {
  int *indexed;
  cudaMalloc(&indexed, Width * Height * sizeof(int));
  number<<<Height, Width>>>(indexed, Width, Height);
  cudaMemcpy(host, indexed, Width * Height * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(host, Width * Height);
}

// PLANT: memshift::at(cells, cells_pitch, cells_width, i) => cells[i]
// CHECK: flat: left alone: it would be indexed here without its pitch
__global__ void enumerate(int *cells, int w, int h) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < w * h)
    cells[i] = i;
}
void flatSubscript() {
  int *flat;
  // memshift: width=Width
  cudaMalloc(&flat, Width * Height * sizeof(int));
  enumerate<<<10, 128>>>(flat, Width, Height);
  cudaMemcpy(host, flat, Width * Height * sizeof(int), cudaMemcpyDeviceToHost);
  show(host, Width * Height);
}

// PLANT: cudaMemcpy2D(host, Width * sizeof *copied, copied, copied_pitch, Width * sizeof *copied, Height, => cudaMemcpy(host, copied, Width * Height * sizeof(int),
// CHECK: copied: left alone: it would be copied here without its pitch
__global__ void multiply(int *table, int w, int h) {
  int x = threadIdx.x, y = blockIdx.x;
  if (x < w && y < h)
    table[y * w + x] = x * y;
}
void denseCopy() {
  int *copied;
  cudaMalloc(&copied, Width * Height * sizeof(int));
  multiply<<<Height, Width>>>(copied, Width, Height);
  cudaMemcpy(host, copied, Width * Height * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(host, Width * Height);
}

int main(int argc, char **argv) {
  SCENARIO(denseSubscript);
  SCENARIO(flatSubscript);
  SCENARIO(denseCopy);
}
