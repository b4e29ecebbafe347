// The second pointer is declared like the first, wherever that one is.
//
// RUN: %compare --spellings=default,no-runtime %s

#include "Scenarios.h"
#include <assert.h>

typedef int *Values;

void amongOthers() {
  int before = 1, *a = 0, after = before + 1;
  cudaMallocManaged(&a, BYTES); // @plain
  ramp(a, N - after);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void qualified() {
  Values a;
  int *__restrict__ b;
  volatile int *c;
  cudaMallocManaged(&a, BYTES); // @plain
  cudaMallocManaged((void **)&b, BYTES);
  cudaMallocManaged((void **)&c, BYTES);
  ramp(a, N);
  c[1] = 3;
  twice<<<1, N>>>(a, b);
  twice<<<1, 9>>>((int *)c, b);
  cudaDeviceSynchronize();
  show(b, N);
}

void unnamedType() {
  struct {
    int value;
  } *a;
  cudaMallocManaged(&a, BYTES);
  a[2].value = 3;
  bump<<<1, N>>>(&a->value);
  cudaDeviceSynchronize();
  printf("%d\n", a[2].value);
}

void inALoopHeader() {
  for (int *a = nullptr, round = 0; round < 2; ++round) {
    cudaMallocManaged(&a, BYTES);
    ramp(a, N);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
    cudaFree(a);
  }
}

void inAnIfHeader() {
  if (int *a; cudaMallocManaged(&a, BYTES) == cudaSuccess) {
    ramp(a, N);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
  }
}

void reuseParameter(int *a) {
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void aParameter() { reuseParameter(nullptr); }

void inALambda() {
  [] {
    int *a;
    cudaMallocManaged(&a, BYTES);
    ramp(a, N);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
    cudaFree(a);
  }();
}

void insideAnAssert() {
  int *a;
  assert(cudaMallocManaged(&a, BYTES) == cudaSuccess);
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  assert(cudaFree(a) == cudaSuccess);
}

void testedTogether() {
  int *a, *b;
  if (cudaMallocManaged(&a, BYTES) || cudaMallocManaged(&b, BYTES))
    return;
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
}

void twoSizesOnTwoPaths() {
  for (int large = 0; large < 2; ++large) {
    int *a;
    if (large)
      cudaMallocManaged(&a, BYTES);
    else
      cudaMallocManaged(&a, BYTES / 4);
    ramp(a, large ? N : 64);
    bump<<<1, 64>>>(a);
    cudaDeviceSynchronize();
    show(a, large ? N : 64);
    cudaFree(a);
  }
}

void sizeFromACall() {
  int *a, calls = 0;
  auto size = [&] { return ++calls * BYTES; };
  cudaMallocManaged(&a, size());
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", calls);
}

void halve(int *count) { *count /= 2; }

void sizeChangesThroughAPointer() {
  struct {
    int count;
  } shape{N};
  int *a, *count = &shape.count;
  cudaMallocManaged(&a, shape.count * sizeof(int));
  ramp(a, N);
  halve(count);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void sizeGoesOutOfScope() {
  int *a;
  {
    const int count = N;
    cudaMallocManaged(&a, count * sizeof(int));
  }
  const int count = 3;
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", count);
}

void pointerIsShadowed() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *outer = a;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  {
    int *a;
    cudaMallocManaged(&a, BYTES);
    ramp(a, N);
    show(outer, N);
    twice<<<1, N>>>(outer, a);
    cudaDeviceSynchronize();
    show(a, N);
  }
}

__global__ void countPositive(int *values, int *count) {
  atomicAdd(count, values[threadIdx.x] > 0);
}

void sizeThatAKernelCounted() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *count, *b;
  cudaMallocManaged(&count, sizeof(int));
  ramp(a, N);
  countPositive<<<1, N>>>(a, count);
  cudaDeviceSynchronize();
  cudaMallocManaged(&b, *count * sizeof(int));
  twice<<<1, N>>>(a, b);
  countPositive<<<1, 9>>>(a, count);
  cudaDeviceSynchronize();
  show(b, N);
  printf("%d\n", *count);
}

int *early = [] {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  return a;
}();

void beforeMain() {
  bump<<<1, N>>>(early);
  cudaDeviceSynchronize();
  show(early, N);
}

int main(int argc, char **argv) {
  SCENARIO(amongOthers);
  SCENARIO(qualified);
  SCENARIO(unnamedType);
  SCENARIO(inALoopHeader);
  SCENARIO(inAnIfHeader);
  SCENARIO(aParameter);
  SCENARIO(inALambda);
  SCENARIO(insideAnAssert);
  SCENARIO(testedTogether);
  SCENARIO(twoSizesOnTwoPaths);
  SCENARIO(sizeFromACall);
  SCENARIO(sizeChangesThroughAPointer);
  SCENARIO(sizeGoesOutOfScope);
  SCENARIO(pointerIsShadowed);
  SCENARIO(sizeThatAKernelCounted);
  SCENARIO(beforeMain);
}
