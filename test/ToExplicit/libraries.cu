// Libraries that use the device: the text, and what is refused. The programs
// in test/Libraries check results.
//
// RUN: %compare --no-run --spellings=tracked %s %S/Inputs/Libraries.h \
// RUN:   | FileCheck %s
// RUN: %memshift to-explicit %s -- -I%S/Inputs -I%S/../Inputs/compare \
// RUN:   -DSWITCHED 2>&1 >%t.diff | FileCheck --check-prefix=SWITCHED %s

#include "Libraries.h"
#include "Scenarios.h"

// CHECK-DAG: 'fetched' stays managed: it is passed to 'cusparseDnVecGetValues'
// CHECK-DAG: 'pending' stays managed: it is passed to 'cublasGetVectorAsync'
// CHECK-DAG: 'reshaped' stays managed: it is passed to 'cublasSscal_v2'
// CHECK-DAG: 'unheard' stays managed: it is passed to 'cublasSblend'
// CHECK-DAG: 'scale' stays managed: {{.*}}on either side
// CHECK-DAG: 'late' stays managed: it is passed to 'MPI_Irecv'

// CHECK-LABEL: void blas(
// CHECK:      memshift::hostWrite(scalars);
// CHECK:      cublasSaxpy_v2(handle, N, scalars, memshift::in(x, memshift::anyStream), 1, memshift::inout(y, memshift::anyStream), 1);
// CHECK-NEXT: cublasSnrm2_v2(handle, N, memshift::in(y, memshift::anyStream), 1, scalars + 1);
// CHECK-NEXT: memshift::hostWrite(x);
// CHECK-NEXT: cublasGetVector(N, 4, memshift::in(y), 1, x, 1);
//
// SWITCHED: 'scalars' stays managed: {{.*}}on either side
// SWITCHED-NOT: 'y' stays managed
void blas(cublasHandle_t handle) {
  float *x, *y, *scalars;
  cudaMallocManaged(&x, BYTES);
  cudaMallocManaged(&y, BYTES);
  cudaMallocManaged(&scalars, 2 * sizeof(float));
#ifdef SWITCHED
  cublasSetPointerMode_v2(handle, 1);
#endif
  cublasSetPointerMode_v2(handle, 0);
  scalars[0] += 2;
  cublasSaxpy_v2(handle, N, scalars, x, 1, y, 1);
  cublasSnrm2_v2(handle, N, y, 1, scalars + 1);
  cublasGetVector(N, 4, y, 1, x, 1);
  printf("%f\n", x[0]);
}

// CHECK:      cublasSmatinvBatched(handle, 2, memshift::deepIn(in, memshift::anyStream), 2, memshift::deepInout(out, memshift::anyStream), 2, nullptr, 1);
// CHECK:      memshift::hostRead(c,
void batches(cublasHandle_t handle) {
  float *a, *c, **in, **out;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&c, BYTES);
  cudaMallocManaged(&in, sizeof a);
  cudaMallocManaged(&out, sizeof c);
  *in = a;
  *out = c;
  cublasSmatinvBatched(handle, 2, in, 2, out, 2, nullptr, 1);
  cudaDeviceSynchronize();
  printf("%f\n", c[1]);
}

// CHECK:      cusparseCreateDnVec(&from, N, memshift::kept(x, &from), 0);
// CHECK:      cusparseDnVecSetValues(to, memshift::kept(y, to));
// CHECK:      memshift::hostWrite(x, round, 1);
// CHECK:      cusparseSpMV(handle, 0, &one, nullptr, memshift::inKept(from, memshift::anyStream), &one, memshift::inoutKept(to, memshift::anyStream), 0, 0, nullptr);
// CHECK:      memshift::hostRead(y, round, 1);
void descriptors(cusparseHandle_t handle) {
  float *x, *y, one = 1;
  cudaMallocManaged(&x, BYTES);
  cudaMallocManaged(&y, BYTES);
  cusparseDnVecDescr_t from, to;
  cusparseCreateDnVec(&from, N, x, 0);
  cusparseCreateDnVec(&to, N, nullptr, 0);
  cusparseDnVecSetValues(to, y);
  for (int round = 0; round < N; ++round) {
    x[round] = 1;
    cusparseSpMV(handle, 0, &one, nullptr, from, &one, to, 0, 0, nullptr);
    cudaDeviceSynchronize();
    printf("%f\n", y[round]);
  }
  cusparseDestroyDnVec(from);
}

void descriptorGivesItsPointerBack() {
  float *fetched;
  cudaMallocManaged(&fetched, BYTES); // @refused
  cusparseDnVecDescr_t vector;
  cusparseCreateDnVec(&vector, N, fetched, 0);
  void *values;
  cusparseDnVecGetValues(vector, &values);
}

// CHECK:      hiprandGenerateUniform(generator, memshift::inout(noise, memshift::anyStream), N);
// CHECK-NEXT: hipfftExecR2C(plan, memshift::inout(noise, memshift::anyStream), memshift::inout(waves, memshift::anyStream));
// CHECK:      ncclAllReduce(memshift::in(waves), memshift::inout(noise), N,
// CHECK:      memshift::hostWrite(noise);
// CHECK-NEXT: memshift::hostRead(waves);
// CHECK-NEXT: MPI_Allreduce(waves, noise, N, 0, 0, 0);
void others(hiprandGenerator_st *generator, int plan) {
  float *noise, *waves, *late;
  cudaMallocManaged(&noise, BYTES);
  cudaMallocManaged(&waves, BYTES);
  cudaMallocManaged(&late, BYTES); // @refused
  hiprandGenerateUniform(generator, noise, N);
  hipfftExecR2C(plan, noise, waves);
  ncclAllReduce(waves, noise, N, 0, 0, nullptr, nullptr);
  cudaDeviceSynchronize();
  MPI_Allreduce(waves, noise, N, 0, 0, 0);
  int request;
  MPI_Isend(noise, N, 0, 0, 0, 0, &request);
  MPI_Irecv(late, N, 0, 0, 0, 0, &request);
}

void undescribed(cublasHandle_t handle) {
  float *x, *pending, *reshaped, *unheard, *scale;
  cudaMallocManaged(&x, BYTES);
  cudaMallocManaged(&pending, BYTES);  // @refused
  cudaMallocManaged(&reshaped, BYTES); // @refused
  cudaMallocManaged(&unheard, BYTES);  // @refused
  cudaMallocManaged(&scale, BYTES);    // @refused
  cublasGetVectorAsync(N, 4, nullptr, 1, pending, 1, nullptr);
  cublasSscal_v2(handle, N, reshaped);
  cublasSblend(handle, N, unheard);
  const int onDevice = 1;
  cublasLtMatmulDescSetAttribute(nullptr, CUBLASLT_MATMUL_DESC_POINTER_MODE,
                                 &onDevice, sizeof onDevice);
  cublasLtMatrixTransform(nullptr, nullptr, scale, x, nullptr, scale, nullptr,
                          nullptr, x, nullptr, nullptr);
}

int main() {
  undescribed(nullptr);
  blas(nullptr);
  batches(nullptr);
  descriptors(nullptr);
  descriptorGivesItsPointerBack();
  others(nullptr, 0);
}
