// An input of tool.py whose cost is that of its headers.

#include <algorithm>
#include <iostream>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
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
  thrust::sort(thrust::device, values, values + n);
  std::cout << thrust::reduce(thrust::device, values, values + n) << '\n';
  cudaFree(values);
}
