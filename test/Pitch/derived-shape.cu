// The arguments of a class derived from dim3 are not the launch's shape.
//
// RUN: %compare --spellings=pitch %s

#include "Scenarios.h"

struct Padded : dim3 {
  Padded(unsigned x, unsigned y, unsigned z) : dim3(x + 20, y, z) {}
};

__global__ void firstRows(int *cells, int width) {
  cells[blockIdx.x * width + threadIdx.x] += 1;
}

int main() {
  const int width = opaque(300), height = opaque(8);
  const size_t bytes = width * height * sizeof(int);
  int *cells = (int *)malloc(bytes), *d_cells;
  cudaMalloc(&d_cells, bytes); // @checked
  ramp(cells, width * height);
  cudaMemcpy(d_cells, cells, bytes, cudaMemcpyHostToDevice);
  firstRows<<<1, Padded(width, 1, 1)>>>(d_cells, width);
  cudaMemcpy(cells, d_cells, bytes, cudaMemcpyDeviceToHost);
  show(cells, width * height);
}
