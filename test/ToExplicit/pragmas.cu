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

int main(int argc, char **argv) {
  SCENARIO(parallelLoops);
  SCENARIO(collapsedLoops);
  SCENARIO(atomicStatement);
  SCENARIO(unrolledLoops);
  SCENARIO(pragmaInAnUnbracedBody);
  SCENARIO(bothSidesInARegion);
  SCENARIO(nextToConditionals);
  SCENARIO(clausesNameThePointer);
}
