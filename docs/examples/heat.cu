// Heat spreads along a rod whose left end is held at 100 degrees.

#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

#define CHECK(call)                                                            \
  do {                                                                         \
    cudaError_t status = (call);                                               \
    if (status != cudaSuccess) {                                               \
      std::fprintf(stderr, "%s\n", cudaGetErrorString(status));                \
      std::exit(1);                                                            \
    }                                                                          \
  } while (0)

__global__ void diffuse(float *to, float *from, float *conductivity, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n)
    return;
  to[i] = from[i];
  if (i > 0 && i < n - 1)
    to[i] += conductivity[i] * (from[i - 1] - 2 * from[i] + from[i + 1]);
}

int main() {
  const int n = 1024;
  const size_t bytes = n * sizeof(float);
  float *heat, *scratch, *conductivity;
  CHECK(cudaMallocManaged(&heat, bytes));
  CHECK(cudaMallocManaged(&scratch, bytes));
  CHECK(cudaMallocManaged(&conductivity, bytes));

  for (int i = 0; i < n; ++i) {
    heat[i] = i == 0 ? 100.0f : 20.0f;
    conductivity[i] = i < 16 ? 0.25f : 0.125f;
  }

  for (int step = 0; step < 200; ++step) {
    diffuse<<<n / 256, 256>>>(scratch, heat, conductivity, n);
    diffuse<<<n / 256, 256>>>(heat, scratch, conductivity, n);
  }
  CHECK(cudaDeviceSynchronize());

  for (int i = 0; i <= 32; i += 8)
    std::printf("cell %2d: %5.1f degrees\n", i, heat[i]);

  CHECK(cudaFree(heat));
  CHECK(cudaFree(scratch));
  CHECK(cudaFree(conductivity));
  return 0;
}
