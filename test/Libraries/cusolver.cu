// REQUIRES: cusolverDn.h
// RUN: %convert -lcusolver | FileCheck %s

#include "Expect.h"
#include <cusolverDn.h>
#include <vector>

constexpr int N = 4;

// The diagonal becomes 1, 4, 9, 16.
static __global__ void squares(double *a) {
  const int row = threadIdx.x % N, column = threadIdx.x / N;
  a[threadIdx.x] = row == column ? (row + 1) * (row + 1) : 0;
}

// CHECK-LABEL: == tracked
// CHECK: cusolverDnDgetrf_bufferSize({{.*}}, N, length)
// CHECK: cusolverDnDgetrf({{.*}}memshift::inout(work,{{.*}}memshift::inout(info,
static void solve(cusolverDnHandle_t handle) {
  double *a, *b, *work;
  int *pivots, *info, *length;
  cudaMallocManaged(&a, N * N * sizeof(double));
  cudaMallocManaged(&b, N * sizeof(double));
  cudaMallocManaged(&pivots, N * sizeof(int));
  cudaMallocManaged(&info, sizeof(int));
  cudaMallocManaged(&length, sizeof(int));
  *info = 7;
  OK(cusolverDnDgetrf_bufferSize(handle, N, N, a, N, length));
  cudaMallocManaged(&work, (*length + 1) * sizeof(double));
  squares<<<1, N * N>>>(a);
  ramp<<<1, N>>>(b, 36.0, 0.0);
  OK(cusolverDnDgetrf(handle, N, N, a, N, work, pivots, info));
  OK(cusolverDnDgetrs(handle, CUBLAS_OP_N, N, 1, a, N, pivots, b, N, info));
  cudaDeviceSynchronize();
  EXPECT(*info == 0 && pivots[2] == 3);
  EXPECT_NEAR(b[1], 9);
  EXPECT_NEAR(b[2], 4);
}

// CHECK: cusolverDnXsyevdx(
// CHECK-SAME: N, range,
static void someEigenvalues(cusolverDnHandle_t handle) {
  double *a, *values, *range;
  int64_t *count;
  int *info;
  cudaMallocManaged(&a, N * N * sizeof(double));
  cudaMallocManaged(&values, N * sizeof(double));
  cudaMallocManaged(&range, 2 * sizeof(double));
  cudaMallocManaged(&count, sizeof(int64_t));
  cudaMallocManaged(&info, sizeof(int));
  range[0] = 2;
  range[1] = 10;
  cusolverDnParams_t settings;
  OK(cusolverDnCreateParams(&settings));
  const auto job = CUSOLVER_EIG_MODE_NOVECTOR;
  const auto kind = CUSOLVER_EIG_RANGE_V;
  const auto half = CUBLAS_FILL_MODE_UPPER;
  const auto type = CUDA_R_64F;
  size_t onDevice = 0, onHost = 0;
  OK(cusolverDnXsyevdx_bufferSize(handle, settings, job, kind, half, N, type, a,
                                  N, range, range + 1, 0, 0, count, type,
                                  values, type, &onDevice, &onHost));
  char *work;
  cudaMallocManaged(&work, onDevice + 1);
  std::vector<char> hostWork(onHost + 1);
  squares<<<1, N * N>>>(a);
  OK(cusolverDnXsyevdx(handle, settings, job, kind, half, N, type, a, N, range,
                       range + 1, 0, 0, count, type, values, type, work,
                       onDevice, hostWork.data(), onHost, info));
  cudaDeviceSynchronize();
  EXPECT(*info == 0 && *count == 2);
  EXPECT_NEAR(values[0], 4);
  EXPECT_NEAR(values[1], 9);
}

// CHECK: cusolverDnDpotrfBatched({{.*}}memshift::deepInout(matrices,
static void batch(cusolverDnHandle_t handle) {
  double *a, **matrices;
  int *info;
  cudaMallocManaged(&a, N * N * sizeof(double));
  cudaMallocManaged(&matrices, sizeof(double *));
  cudaMallocManaged(&info, sizeof(int));
  matrices[0] = a;
  *info = 7;
  squares<<<1, N * N>>>(a);
  const auto half = CUBLAS_FILL_MODE_LOWER;
  OK(cusolverDnDpotrfBatched(handle, half, N, matrices, N, info, 1));
  cudaDeviceSynchronize();
  EXPECT(*info == 0);
  EXPECT_NEAR(a[(N * N) - 1], N);
}

int main() {
  cusolverDnHandle_t handle;
  OK(cusolverDnCreate(&handle));
  solve(handle);
  someEigenvalues(handle);
  batch(handle);
  return finish();
}
