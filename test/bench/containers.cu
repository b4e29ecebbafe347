// An input of tool.py whose cost is that of its headers.

#include <algorithm>
#include <iostream>
#include <numeric>
#include <vector>

__global__ void square(float *values, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    values[i] *= values[i];
}

int main() {
  const int n = 1 << 20;
  std::vector<float> samples(n);
  for (int i = 0; i < n; ++i)
    samples[i] = i % 7 - 3;

  float *values;
  cudaMallocManaged(&values, n * sizeof(float));
  std::copy(samples.begin(), samples.end(), values);
  square<<<n / 256, 256>>>(values, n);
  cudaDeviceSynchronize();
  std::sort(values, values + n);
  std::cout << std::accumulate(values, values + n, 0.0f) << '\n';
  cudaFree(values);
}
