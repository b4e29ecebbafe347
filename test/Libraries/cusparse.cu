// REQUIRES: cusparse.h
// RUN: %convert -lcusparse | FileCheck %s

#include "Expect.h"
#include <cusparse.h>

constexpr int N = 8;
constexpr auto Index = CUSPARSE_INDEX_32I;
constexpr auto Base = CUSPARSE_INDEX_BASE_ZERO;
constexpr auto Plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr auto Real = CUDA_R_32F;

// CHECK-LABEL: == tracked
// CHECK: cusparseXcoo2csr(handle, memshift::in(places,
// CHECK: cusparseCreateDnVec(&from, N, memshift::kept(x, &from), Real)
// CHECK: cusparseSpMV(handle, Plain, scales, memshift::inKept(matrix,
static void iterate(cusparseHandle_t handle) {
  float *diagonal, *x, *y, *scales;
  int *places, *starts;
  cudaMallocManaged(&diagonal, N * sizeof(float));
  cudaMallocManaged(&x, N * sizeof(float));
  cudaMallocManaged(&y, N * sizeof(float));
  cudaMallocManaged(&scales, 2 * sizeof(float));
  cudaMallocManaged(&places, N * sizeof(int));
  cudaMallocManaged(&starts, (N + 1) * sizeof(int));
  scales[0] = 2;
  scales[1] = 0;
  ramp<<<1, N>>>(diagonal, 1.0F, 1.0F);
  ramp<<<1, N>>>(places, 0, 1);
  OK(cusparseXcoo2csr(handle, places, N, N, starts, Base));

  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t from, to;
  OK(cusparseCreateCsr(&matrix, N, N, N, starts, places, diagonal, Index, Index,
                       Base, Real));
  OK(cusparseCreateDnVec(&from, N, x, Real));
  OK(cusparseCreateDnVec(&to, N, y, Real));
  const auto method = CUSPARSE_SPMV_ALG_DEFAULT;
  size_t bytes = 0;
  OK(cusparseSpMV_bufferSize(handle, Plain, scales, matrix, from, scales + 1,
                             to, Real, method, &bytes));
  char *work;
  cudaMallocManaged(&work, bytes + 1);
  cudaDeviceSynchronize();
  for (int round = 1; round <= 3; ++round) {
    for (int i = 0; i < N; ++i)
      x[i] = float(round + i);
    OK(cusparseSpMV(handle, Plain, scales, matrix, from, scales + 1, to, Real,
                    method, work));
    cudaDeviceSynchronize();
    EXPECT_NEAR(y[3], 8 * (round + 3));
  }
  EXPECT(starts[N] == N);
  OK(cusparseDestroySpMat(matrix));
  OK(cusparseDestroyDnVec(from));
  OK(cusparseDestroyDnVec(to));
}

// The counts by row are on the device, and their sum on the host.
// CHECK: cusparseSnnz({{.*}}memshift::inout(byRow, {{.*}}), total)
static void count(cusparseHandle_t handle) {
  float *dense;
  int *byRow, *total;
  cudaMallocManaged(&dense, N * N * sizeof(float));
  cudaMallocManaged(&byRow, N * sizeof(int));
  cudaMallocManaged(&total, sizeof(int));
  ramp<<<1, N * N>>>(dense, -2.0F, 1.0F);
  cusparseMatDescr_t kind;
  OK(cusparseCreateMatDescr(&kind));
  const auto rows = CUSPARSE_DIRECTION_ROW;
  OK(cusparseSnnz(handle, rows, N, N, kind, dense, N, byRow, total));
  cudaDeviceSynchronize();
  EXPECT(*total == (N * N) - 1 && byRow[1] == N && byRow[2] == N - 1);
}

int main() {
  cusparseHandle_t handle;
  OK(cusparseCreate(&handle));
  iterate(handle);
  count(handle);
  return finish();
}
