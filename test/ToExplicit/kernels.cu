// Reads and writes come from kernel bodies, __CUDA_ARCH__ branches included.
//
// RUN: %compare %s

#include "Scenarios.h"

__global__ void castsConstAway(const int *values) {
  const_cast<int *>(values)[threadIdx.x] += 1;
}

void constIsNoPromise() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  castsConstAway<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

__global__ void throughAnInteger(const int *values) {
  *(int *)((size_t)values + 4 * threadIdx.x) += 1;
}

void integerArithmetic() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  ramp(a, N);
  throughAnInteger<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

__host__ __device__ void touch(int *values) {
#ifdef __CUDA_ARCH__
  values[threadIdx.x] += 2;
#else
  printf("%d\n", values[1]);
#endif
}
__global__ void callsTouch(int *values) { touch(values); }

void onlyTheDeviceBranchWrites() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  for (int i = 0; i < 2; ++i) {
    callsTouch<<<1, N>>>(a);
    cudaDeviceSynchronize();
    touch(a);
  }
}

__global__ void guarded(int *values) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 600
  values[threadIdx.x] += 2;
#else
  (void)values;
#endif
}

void branchInTheKernel() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  guarded<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

__host__ __device__ void increment(int &value) { ++value; }
__global__ void callsIncrement(int *values) { increment(values[threadIdx.x]); }

void functionOnBothSides() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0; i < 3; ++i) {
    increment(a[i]);
    callsIncrement<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

__global__ void count(int *values, int *total) {
  atomicAdd(total, __ldg(&values[threadIdx.x]));
}

void atomicsAndCachedLoads() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  int *total;
  cudaMallocManaged(&total, sizeof(int)); // @plain
  ramp(a, N);
  *total = 5;
  count<<<1, N>>>(a, total);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", *total);
}

__global__ void picks(int *left, int *right) {
  int *both[] = {left, right};
  both[threadIdx.x % 2][threadIdx.x] += 1;
}

void localArrayOfPointers() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  ramp(b, N);
  picks<<<1, N>>>(a, b);
  cudaDeviceSynchronize();
  show(a, N);
  show(b, N);
}

__global__ void viaShared(int *values) {
  __shared__ int *base;
  if (threadIdx.x == 0)
    base = values;
  __syncthreads();
  base[threadIdx.x] += 1;
}

void pointerInSharedMemory() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  ramp(a, N);
  viaShared<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

__global__ void copies(int *values) {
  memcpy(values + 8, values, 16);
  memset(values, 0, 4);
}

void libcOnTheDevice() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  copies<<<1, 1>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

__global__ void compares(int *left, int *right, int *same) {
  *same = (left == right) + 2 * (right != nullptr) + 4 * int(right - left);
}

void addressesOnly() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *same;
  cudaMallocManaged(&same, BYTES);
  ramp(a, N);
  compares<<<1, 1>>>(a, a + 5, same);
  cudaDeviceSynchronize();
  printf("%d\n", *same);
}

__global__ void byReference(int &value) { value += 3; }

void referenceParameter() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  ramp(a, N);
  byReference<<<1, 1>>>(a[4]);
  cudaDeviceSynchronize();
  show(a, N);
}

int *fallback;
__global__ void defaulted(int *values = fallback) { values[threadIdx.x] += 1; }

void defaultArgument() {
  cudaMallocManaged(&fallback, BYTES); // @any
  ramp(fallback, N);
  defaulted<<<1, N>>>();
  cudaDeviceSynchronize();
  show(fallback, N);
}

int main(int argc, char **argv) {
  SCENARIO(constIsNoPromise);
  SCENARIO(integerArithmetic);
  SCENARIO(onlyTheDeviceBranchWrites);
  SCENARIO(branchInTheKernel);
  SCENARIO(functionOnBothSides);
  SCENARIO(atomicsAndCachedLoads); // at most 1100 bytes
  SCENARIO(localArrayOfPointers);
  SCENARIO(pointerInSharedMemory);
  SCENARIO(libcOnTheDevice);
  SCENARIO(addressesOnly);
  SCENARIO(referenceParameter);
  SCENARIO(defaultArgument);
}
