#include <scale.h>

__global__ void multiply(int *values) { values[threadIdx.x] *= factor; }

void scale(int *values) {
  multiply<<<1, COUNT>>>(values);
  cudaDeviceSynchronize();
}
