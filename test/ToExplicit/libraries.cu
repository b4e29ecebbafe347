// Libraries that use the device. The simulator lacks them.
//
// RUN: %compare --no-run --spellings=tracked %s %S/Inputs/Libraries.h \
// RUN:   | FileCheck %s
// RUN: %memshift to-explicit %s -- -I%S/Inputs -I%S/../Inputs/compare \
// RUN:   -DSWITCHED 2>&1 >%t.diff | FileCheck --check-prefix=SWITCHED %s

#include "Libraries.h"
#include "Scenarios.h"

// CHECK-DAG: 'fetched' stays managed: it is passed to 'cusparseDnVecGetValues'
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

// CHECK:      cublasSgemmBatched(handle, memshift::deepIn(in, memshift::anyStream), memshift::deepInout(out, memshift::anyStream), 1);
// CHECK:      memshift::hostRead(c,
void batches(cublasHandle_t handle) {
  float *a, *c, **in, **out;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&c, BYTES);
  cudaMallocManaged(&in, sizeof a);
  cudaMallocManaged(&out, sizeof c);
  *in = a;
  *out = c;
  cublasSgemmBatched(handle, in, out, 1);
  cudaDeviceSynchronize();
  printf("%f\n", c[1]);
}

// CHECK:      cusparseCreateDnVec(&from, N, memshift::kept(x, &from));
// CHECK:      cusparseDnVecSetValues(to, memshift::kept(y, to));
// CHECK:      memshift::hostWrite(x, round, 1);
// CHECK:      cusparseSpMV(handle, &one, memshift::inKept(from, memshift::anyStream), memshift::inoutKept(to, memshift::anyStream));
// CHECK:      memshift::hostRead(y, round, 1);
void descriptors(cusparseHandle_t handle) {
  float *x, *y, one = 1;
  cudaMallocManaged(&x, BYTES);
  cudaMallocManaged(&y, BYTES);
  cusparseDnVecDescr_t from, to;
  cusparseCreateDnVec(&from, N, x);
  cusparseCreateDnVec(&to, N, nullptr);
  cusparseDnVecSetValues(to, y);
  for (int round = 0; round < N; ++round) {
    x[round] = 1;
    cusparseSpMV(handle, &one, from, to);
    cudaDeviceSynchronize();
    printf("%f\n", y[round]);
  }
  cusparseDestroyDnVec(from);
}

void descriptorGivesItsPointerBack() {
  float *fetched;
  cudaMallocManaged(&fetched, BYTES); // @refused
  cusparseDnVecDescr_t vector;
  cusparseCreateDnVec(&vector, N, fetched);
  void *values;
  cusparseDnVecGetValues(vector, &values);
}

// CHECK:      hiprandGenerateUniform(generator, memshift::inout(noise, memshift::anyStream), N);
// CHECK-NEXT: hipfftExecR2C(plan, memshift::inout(noise, memshift::anyStream), memshift::inout(waves, memshift::anyStream));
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
  cudaDeviceSynchronize();
  MPI_Allreduce(waves, noise, N, 0, 0, 0);
  int request;
  MPI_Irecv(late, N, 0, 0, 0, 0, &request);
}

int main() {
  blas(nullptr);
  batches(nullptr);
  descriptors(nullptr);
  descriptorGivesItsPointerBack();
  others(nullptr, 0);
}
