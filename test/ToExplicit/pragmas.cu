// Nothing comes between a pragma or an attribute and its statement.
//
// RUN: %compare %s -- -Xcompiler -fopenmp -DELEMENTS=256

#include "Scenarios.h"

void parallelLoops() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < N; ++i)
    a[i] = i;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
  for (int i = 0; i < N; ++i)
    sum += a[i];
  printf("%d\n", sum);
}

void collapsedLoops() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
#pragma omp parallel for num_threads(2) collapse(2)
  for (int i = 0; i < 16; ++i)
    for (int j = 0; j < 16; ++j)
      a[16 * i + j] += j;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void atomicStatement() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
#pragma omp atomic
  a[0] += 1;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void unrolledLoops() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  ramp(a, N);
#pragma unroll
  for (int i = 0; i < 4; ++i)
    bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  _Pragma("unroll 2") for (int i = 0; i < 4; ++i) printf("%d\n", a[i]);
}

void pragmaInAnUnbracedBody() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int round = 0; round < 2; ++round) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    if (round)
#pragma unroll
      for (int i = 0; i < 4; ++i)
        a[i] = 0;
  }
  show(a, N);
}

void bothSidesInARegion() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 2; ++i) {
#pragma omp critical
    {
      a[128 * i] = 5;
      bump<<<1, 128>>>(a + 128 * i);
      cudaDeviceSynchronize();
    }
  }
  show(a, N);
}

void nextToConditionals() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
#if 1
  ramp(a, N);
#else
  puts("never");
#endif
#ifndef NEVER_DEFINED
  bump<<<1, N>>>(a);
#endif
  cudaDeviceSynchronize();
  show(a, N);
}

void clausesNameThePointer() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @tracked
  ramp(a, N);
#pragma omp parallel num_threads(2) default(none) shared(a)
#pragma omp single
  {
    bump<<<1, Capacity>>>(a);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

void eachTurnHasItsBuffer() {
  int *own[2], *same[2];
  for (int k = 0; k < 2; ++k)
    cudaMallocManaged(&own[k], BYTES); // @tracked
  cudaMallocManaged(&same[0], BYTES);  // @refused
  same[1] = same[0];
#pragma omp parallel for num_threads(1)
  for (int k = 0; k < 2; ++k) {
    ramp(own[k], N);
    ramp(same[k] + k, 1);
    bump<<<1, N>>>(own[k]);
    bump<<<1, 1>>>(same[k] + k);
    cudaDeviceSynchronize();
  }
  show(own[1], N);
  show(same[0], 2);
}

int *fromAnotherThread(int count) {
  int *blocks[2];
#pragma omp parallel for num_threads(2)
  for (int k = 0; k < 2; ++k)
    cudaMallocManaged(&blocks[k], count * sizeof(int)); // @any
  return blocks[1];
}
__global__ void mark(unsigned long where) { *(int *)where += 1; }

// memshift::stayManaged would not hold for the other thread.
void helperAllocatesInARegion() {
  int *values = fromAnotherThread(N), *marks = fromAnotherThread(N);
  bump<<<1, N>>>(values);
  mark<<<1, 1>>>((unsigned long)marks);
  cudaDeviceSynchronize();
  show(values, N);
  show(marks, 1);
}

int main(int argc, char **argv) {
  SCENARIO(parallelLoops);
  SCENARIO(collapsedLoops);
  SCENARIO(atomicStatement);
  SCENARIO(unrolledLoops);
  SCENARIO(pragmaInAnUnbracedBody);
  SCENARIO(bothSidesInARegion);
  SCENARIO(nextToConditionals);
  SCENARIO(clausesNameThePointer);
  SCENARIO(eachTurnHasItsBuffer);
  SCENARIO(helperAllocatesInARegion);
}
