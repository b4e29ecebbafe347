// RUN: not %memshift lint %s \
// RUN:   --rules=size-mismatch,kernel-out-of-bounds \
// RUN:   2>&1 | FileCheck %s --implicit-check-not=warning:

#include <cstdlib>
#include <hip/hip_runtime.h>
#include <vector>

__constant__ float weights[8];

static __device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__global__ void unguarded(float *p) {
  p[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}
__global__ void guarded(float *p, int n) {
  const int i = thread();
  if (i >= n)
    return;
  p[i] = 1;
}
__global__ void offByOne(float *p, int n) {
  if (const int i = thread(); i <= n)
    p[i] = 1;
}
__global__ void strided(float *p, int n) {
  for (int i = thread(); i < n; i += blockDim.x * gridDim.x)
    p[i] = p[i + 1];
}
__global__ void rows(float *p, int width, int height) {
  const int x = thread(), y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height)
    p[y * width + x] = 1;
}
__global__ void masked(float *p, const bool *mask) {
  if (const int i = thread(); mask[i])
    p[i] = 1;
}

static float *make(int n) {
  float *p;
  (void)hipMalloc(&p, n * sizeof(float));
  return p;
}

void units(float *host, int n) {
  float *p = make(n), *counted;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}a number of elements{{.*}}[size-mismatch]
  (void)hipMemcpy(p, host, n, hipMemcpyHostToDevice);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}that of a pointer{{.*}}[size-mismatch]
  (void)hipMemcpy(p, host, sizeof host, hipMemcpyHostToDevice);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}swapped{{.*}}[size-mismatch]
  (void)hipMemset(p, n * sizeof(float), 0);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'counted' is allocated with its number{{.*}}[size-mismatch]
  (void)hipMalloc(&counted, n);
  guarded<<<(n + 63) / 64, 64>>>(counted, n);
  std::vector<float> values(n);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}elements{{.*}}[size-mismatch]
  (void)hipMemcpy(p, values.data(), values.size(), hipMemcpyHostToDevice);
  const int side = 1 << 16;
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}overflows{{.*}}[size-mismatch]
  (void)hipMalloc(&p, side * side * sizeof(float));
}

void overruns(float *host, int n, int part) {
  float *p = make(n), *fixed = make(32), local[4];
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}past the end of 'p'{{.*}}[size-mismatch]
  (void)hipMemcpy(p + 1, host, n * sizeof(float), hipMemcpyHostToDevice);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}20 bytes into a block of 16{{.*}}[size-mismatch]
  (void)hipMemcpy(local, fixed, 20, hipMemcpyDeviceToHost);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'weights'{{.*}}[size-mismatch]
  (void)hipMemcpyToSymbol(weights, host, 64);
  (void)hipMemcpy(host, fixed, 8 * sizeof(float), hipMemcpyDeviceToHost);
  (void)hipMemcpy(host, fixed, n * sizeof(float), hipMemcpyDeviceToHost);
  (void)hipMemcpy(host, p, part * sizeof(float), hipMemcpyDeviceToHost);
  (void)hipMemcpy(host, p, 16 * sizeof(float), hipMemcpyDeviceToHost);
}

void grids(const char *text, int chosen, const bool *mask) {
  const int n = atoi(text);
  float *p = make(n), *round = make(1024), *image = make(100 * 50);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}writes past the end of 'p'{{.*}}[kernel-out-of-bounds]
  unguarded<<<(n + 63) / 64, 64>>>(p);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}for example{{.*}}[kernel-out-of-bounds]
  offByOne<<<(n + 63) / 64, 64>>>(p, n);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}4100 bytes into a block of 4096{{.*}}[kernel-out-of-bounds]
  strided<<<4, 64>>>(round, 1024);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}'image'{{.*}}[kernel-out-of-bounds]
  rows<<<dim3(7, 4), dim3(16, 16)>>>(image, 100, 51);
  rows<<<dim3(7, 4), dim3(16, 16)>>>(image, 100, 50);
  guarded<<<(n + 63) / 64, 64>>>(p, n);
  masked<<<(n + 63) / 64, 64>>>(p, mask);
  unguarded<<<n / 64, 64>>>(p);
  unguarded<<<16, 64>>>(round);
  unguarded<<<(chosen + 63) / 64, 64>>>(make(chosen));
  if (n % 64 == 0)
    unguarded<<<(n + 63) / 64, 64>>>(p);
}

void chunks(float *host) {
  int n = 4000, chunk = 1024;
  float *p = make(n);
  for (int first = 0; first < n; first += chunk) {
    const int count = n - first < chunk ? n - first : chunk;
    (void)hipMemset(p + first, 0, count * sizeof(float));
    // CHECK: :[[@LINE+1]]:{{.*}} warning: {{.*}}16384 bytes into a block of 16000{{.*}}[size-mismatch]
    (void)hipMemcpy(host, p + first, chunk * sizeof(float), hipMemcpyDefault);
  }
}
