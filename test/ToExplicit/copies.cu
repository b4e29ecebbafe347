// The program's own copies and fills.
//
// RUN: %compare --spellings=default,tracked,no-runtime %s

#include "Scenarios.h"

void fromAndToHostMemory() {
  int local[Capacity];
  ramp(local, N);
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  cudaMemcpy(a, local, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(a);
  cudaMemcpy(local, a, BYTES, cudaMemcpyDeviceToHost);
  show(local, N);
}

void fromAndToDeviceMemory() {
  int *device;
  cudaMalloc(&device, BYTES);
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  cudaMemcpy(device, a, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(device);
  cudaMemcpy(a, device, BYTES, cudaMemcpyDeviceToHost);
  show(a, N);
}

void betweenBuffersOfAnyKind() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  int *c;
  cudaMallocManaged(&c, BYTES);
  ramp(a, N);
  cudaMemcpy(b, a, BYTES, cudaMemcpyHostToHost);
  bump<<<1, N>>>(b);
  cudaMemcpy(c, b, BYTES, cudaMemcpyDeviceToDevice);
  cudaDeviceSynchronize();
  c[0] = 4;
  cudaMemcpy(a + 8, c, 64, cudaMemcpyDefault);
  cudaDeviceSynchronize();
  show(a, N);
  show(c, N);
}

void kindInAVariable() {
  int local[Capacity];
  ramp(local, N);
  int *a;
  cudaMallocManaged(&a, BYTES);
  cudaMemcpyKind kind = opaque(1) ? cudaMemcpyHostToHost : cudaMemcpyDefault;
  cudaMemcpy(a, local, BYTES, kind);
  a[0] += 1;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void partialFill() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  cudaMemset(a + 16, 0xff, 64);
  cudaDeviceSynchronize();
  show(a, N);
  a[17] = 0;
  cudaMemset(a, 0, 8);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void fillInALoop() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  for (int i = 0; i < 4; ++i) {
    cudaMemset(a, i, BYTES);
    bump<<<1, N>>>(a);
  }
  cudaDeviceSynchronize();
  show(a, N);
}

void copyIsAWait() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  int first;
  cudaMemcpy(&first, b, sizeof first, cudaMemcpyDeviceToHost);
  printf("%d\n", first);
  show(b, N);
}

void transfer(void *to, const void *from) {
  cudaMemcpy(to, from, BYTES, cudaMemcpyDefault);
}

void throughAHelper() {
  int local[Capacity];
  ramp(local, N);
  int *a;
  cudaMallocManaged(&a, BYTES);
  transfer(a, local);
  a[4] = 0;
  bump<<<1, N>>>(a);
  transfer(local, a);
  show(local, N);
}

void twoDimensions() {
  int local[Capacity];
  ramp(local, N);
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  cudaMemcpy2D(a, 64, local, 32, 16, 8, cudaMemcpyHostToDevice);
  cudaMemset2D(a + 8, 64, 1, 8, 4);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  a[1] = 0;
  cudaMemcpy2D(local, 32, a, 64, 32, 16, cudaMemcpyDeviceToHost);
  show(local, N);
  show(a, N);
}

__constant__ int weights[Capacity];
__device__ int totals[Capacity];
__global__ void weigh(int *values) {
  totals[threadIdx.x] = values[threadIdx.x] *= weights[threadIdx.x];
}

void symbols() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  cudaMemcpyToSymbol(weights, a, BYTES);
  weigh<<<1, N>>>(a);
  cudaMemcpyToSymbol(weights, a, 64);
  weigh<<<1, N>>>(a);
  cudaMemcpyFromSymbol(b, totals, BYTES / 2);
  bump<<<1, N>>>(b);
  cudaDeviceSynchronize();
  show(b, N);
}

int main(int argc, char **argv) {
  SCENARIO(fromAndToHostMemory);   // at most 2048 bytes
  SCENARIO(fromAndToDeviceMemory); // at most 2048 bytes
  SCENARIO(betweenBuffersOfAnyKind);
  SCENARIO(kindInAVariable);
  SCENARIO(partialFill);
  SCENARIO(fillInALoop); // at most 1024 bytes
  SCENARIO(copyIsAWait);
  SCENARIO(throughAHelper);
  SCENARIO(twoDimensions);
  SCENARIO(symbols);
}
