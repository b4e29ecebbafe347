#include <cstdio>

__global__ void scale(int *values) { values[threadIdx.x] *= 2; }

int main() {
  int *values;
  cudaMallocManaged(&values, 4 * sizeof(int));
  for (int i = 0; i < 4; ++i)
    values[i] = i;
  scale<<<1, 4>>>(values);
  cudaDeviceSynchronize();
  printf("result %d\n", values[3]);
  cudaFree(values);
}
