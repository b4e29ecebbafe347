// REQUIRES: cublasLt.h
// RUN: %convert -lcublas -lcublasLt | FileCheck %s

#include "Expect.h"
#include <cublasLt.h>
#include <cublas_v2.h>

constexpr int N = 16;

// CHECK-LABEL: == tracked
// CHECK: cublasSgemm({{.*}}, N, scales, memshift::in(a,
// CHECK-NEXT: scales + 1, memshift::inout(c,
// CHECK: cublasSasum({{.*}}memshift::in(c, {{.*}}, 1, total)
static void product(cublasHandle_t handle) {
  float *a, *c, *scales, *total;
  cudaMallocManaged(&a, N * N * sizeof(float));
  cudaMallocManaged(&c, N * N * sizeof(float));
  cudaMallocManaged(&scales, 2 * sizeof(float));
  cudaMallocManaged(&total, sizeof(float));
  scales[0] = 2;
  scales[1] = 3;
  ramp<<<1, N * N>>>(a, 1.0F, 0.0F);
  ramp<<<1, N * N>>>(c, 5.0F, 0.0F);
  OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, N, N, N, scales, a, N, a, N,
                 scales + 1, c, N));
  OK(cublasSasum(handle, N * N, c, 1, total));
  EXPECT_NEAR(*total, 47 * N * N);
  EXPECT_NEAR(c[N + 1], 47);
}

// CHECK: cublasRotEx(
// CHECK-SAME: 1, turn, turn + 1,
static void rotation(cublasHandle_t handle) {
  float *x, *y, *turn;
  cudaMallocManaged(&x, N * sizeof(float));
  cudaMallocManaged(&y, N * sizeof(float));
  cudaMallocManaged(&turn, 2 * sizeof(float));
  turn[0] = 0.6F;
  turn[1] = 0.8F;
  ramp<<<1, N>>>(x, 0.0F, 5.0F);
  ramp<<<1, N>>>(y, 10.0F, 0.0F);
  OK(cublasRotEx(handle, N, x, CUDA_R_32F, 1, y, CUDA_R_32F, 1, turn, turn + 1,
                 CUDA_R_32F, CUDA_R_32F));
  cudaDeviceSynchronize();
  EXPECT_NEAR(x[2], 14);
  EXPECT_NEAR(y[2], -2);
}

// The status of getrf is on the device, and that of getrs on the host.
// CHECK: cublasSgetrfBatched({{.*}}memshift::deepInout(matrices,{{.*}}memshift::inout(factored,
// CHECK: cublasSgetrsBatched(
// CHECK: 2, solved, 1)
static void batches(cublasHandle_t handle) {
  float *a, *b, **matrices, **sides;
  int *pivots, *factored, *solved;
  cudaMallocManaged(&a, 4 * sizeof(float));
  cudaMallocManaged(&b, 2 * sizeof(float));
  cudaMallocManaged(&matrices, sizeof(float *));
  cudaMallocManaged(&sides, sizeof(float *));
  cudaMallocManaged(&pivots, 2 * sizeof(int));
  cudaMallocManaged(&factored, sizeof(int));
  cudaMallocManaged(&solved, sizeof(int));
  matrices[0] = a;
  sides[0] = b;
  *factored = *solved = 7;
  ramp<<<1, 4>>>(a, 1.0F, 1.0F);
  ramp<<<1, 2>>>(b, 11.0F, 5.0F);
  OK(cublasSgetrfBatched(handle, 2, matrices, 2, pivots, factored, 1));
  OK(cublasSgetrsBatched(handle, CUBLAS_OP_N, 2, 1, matrices, 2, pivots, sides,
                         2, solved, 1));
  cudaDeviceSynchronize();
  EXPECT(*factored == 0 && *solved == 0 && pivots[0] == 2);
  EXPECT_NEAR(b[0], 2);
  EXPECT_NEAR(b[1], 3);
}

// CHECK: cublasGetVector(N, sizeof(float), memshift::in(y), 1, copy, 1)
static void ownStream(cublasHandle_t handle) {
  float *x, *y, *copy;
  cudaMallocManaged(&x, N * sizeof(float));
  cudaMallocManaged(&y, N * sizeof(float));
  cudaMallocManaged(&copy, N * sizeof(float));
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  OK(cublasSetStream(handle, stream));
  ramp<<<1, N, 0, stream>>>(y, 0.0F, 1.0F);
  const float two = 2;
  for (int round = 1; round <= 3; ++round) {
    for (int i = 0; i < N; ++i)
      x[i] = float(round);
    OK(cublasSaxpy(handle, N, &two, x, 1, y, 1));
    cudaStreamSynchronize(stream);
  }
  OK(cublasGetVector(N, sizeof(float), y, 1, copy, 1));
  EXPECT_NEAR(copy[5], 17);
}

// An attribute other than the pointer mode leaves the scalars on the host.
// CHECK: cublasLtMatmul(handle, plan, scales, memshift::in(a
static void light() {
  float *a, *c, *scales;
  cudaMallocManaged(&a, N * N * sizeof(float));
  cudaMallocManaged(&c, N * N * sizeof(float));
  cudaMallocManaged(&scales, 2 * sizeof(float));
  scales[0] = 3;
  scales[1] = 1;
  ramp<<<1, N * N>>>(a, 2.0F, 0.0F);
  ramp<<<1, N * N>>>(c, 0.0F, 1.0F);
  cublasLtHandle_t handle;
  cublasLtMatmulDesc_t plan;
  cublasLtMatrixLayout_t square;
  const cublasOperation_t transposed = CUBLAS_OP_T;
  OK(cublasLtCreate(&handle));
  OK(cublasLtMatmulDescCreate(&plan, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  OK(cublasLtMatmulDescSetAttribute(plan, CUBLASLT_MATMUL_DESC_TRANSA,
                                    &transposed, sizeof transposed));
  OK(cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, N, N, N));
  OK(cublasLtMatmul(handle, plan, scales, a, square, a, square, scales + 1, c,
                    square, c, square, nullptr, nullptr, 0, nullptr));
  cudaDeviceSynchronize();
  EXPECT_NEAR(c[9], (12 * N) + 9);
}

int main() {
  cublasHandle_t handle;
  OK(cublasCreate(&handle));
  product(handle);
  rotation(handle);
  batches(handle);
  ownStream(handle);
  light();
  return finish();
}
