// REQUIRES: cublasLt.h
// RUN: not %memshift lint --rules=unsynchronized-host-access,stream-race %s \
// RUN:   2>&1 | FileCheck %s --implicit-check-not=warning:

#include <cublas_v2.h>

int main(int n, char **) {
  float *x, *norm, sum = 0;
  cudaMallocManaged(&x, n * sizeof(float));
  cudaMallocManaged(&norm, sizeof(float));
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
  cublasSnrm2(handle, n, x, 1, norm);
  cublasSscal(handle, n, norm, x, 1);
  // CHECK: :[[@LINE+1]]:10: warning: the host reads 'norm'
  sum += *norm;

  cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
  cublasSnrm2(handle, n, x, 1, norm);
  sum += *norm;

  // The handle was given no stream, so it uses the default one.
  cudaStream_t apart;
  cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  cudaMemsetAsync(x, 0, n * sizeof(float), apart);
  // CHECK: :[[@LINE+1]]:3: warning: this writes 'x'
  cublasSscal(handle, n, &sum, x, 1);
}
