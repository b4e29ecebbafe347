// RUN: not %memshift lint --rules=prefetch-mismatch %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#include <stdlib.h>

constexpr size_t Bytes = 1 << 18;

__global__ void scale(float *x) { x[blockIdx.x * 256 + threadIdx.x] *= 2; }

void sizes(int count) {
  float *x;
  const size_t bytes = count * sizeof(float);
  cudaMallocManaged(&x, bytes);
  cudaMemPrefetchAsync(x, count * sizeof *x, 0);
  cudaMemPrefetchAsync(x, bytes / 2, 0);
  // CHECK: [[@LINE+1]]:3: warning: this prefetch of 'x' covers little of it
  cudaMemPrefetchAsync(x, count, 0);
  // CHECK: [[@LINE+1]]:3: warning: this prefetch of 'x' covers little of it
  cudaMemPrefetchAsync(x, sizeof x, 0);
  // CHECK: [[@LINE+1]]:3: warning: this prefetch of 'x' runs past the end
  cudaMemPrefetchAsync(x, bytes * sizeof(float), 0);
  // CHECK: [[@LINE+1]]:3: warning: this prefetch of 'x' runs past the end
  cudaMemPrefetchAsync(x + 1, bytes, 0);
}

void devices() {
  float *wrong, *right, *asked;
  cudaMallocManaged(&wrong, Bytes);
  cudaMallocManaged(&right, Bytes);
  cudaMallocManaged(&asked, Bytes);
  cudaSetDevice(1);
  int device;
  cudaGetDevice(&device);
  // CHECK: [[@LINE+1]]:3: warning: this prefetch of 'wrong' goes to another device
  cudaMemPrefetchAsync(wrong, Bytes, {cudaMemLocationTypeDevice, 0}, 0);
  cudaMemPrefetchAsync(right, Bytes, 1);
  cudaMemPrefetchAsync(asked, Bytes, device);
  // CHECK: [[@LINE+1]]:3: note: the launch is here
  scale<<<256, 256>>>(wrong);
  scale<<<256, 256>>>(right);
  scale<<<256, 256>>>(asked);
  cudaSetDevice(0);
}

void streams() {
  float *wrong, *same, *awaited;
  cudaMallocManaged(&wrong, Bytes);
  cudaMallocManaged(&same, Bytes);
  cudaMallocManaged(&awaited, Bytes);
  cudaStream_t copies, work;
  cudaStreamCreate(&copies);
  cudaStreamCreate(&work);
  const cudaStream_t alias = work;
  cudaMemPrefetchAsync(awaited, Bytes, 0, copies);
  cudaStreamSynchronize(copies);
  // CHECK: [[@LINE+1]]:3: warning: this prefetch of 'wrong' is on another stream
  cudaMemPrefetchAsync(wrong, Bytes, 0, copies);
  cudaMemPrefetchAsync(same, Bytes, 0, alias);
  scale<<<256, 256, 0, work>>>(wrong);
  scale<<<256, 256, 0, work>>>(same);
  scale<<<256, 256, 0, work>>>(awaited);
}

int main() {
  sizes(rand());
  devices();
  streams();
}
