// REQUIRES: cufft.h
// RUN: %convert -lcufft | FileCheck %s

#include "Expect.h"
#include <cufftXt.h>

constexpr int N = 64;

// CHECK-LABEL: == tracked
// CHECK: cufftExecR2C(forth, memshift::inout(signal, {{.*}}memshift::inout(waves,
// CHECK: cufftXtExec(back, memshift::inout(waves,
int main() {
  float *signal;
  cufftComplex *waves;
  cudaMallocManaged(&signal, N * sizeof(float));
  cudaMallocManaged(&waves, ((N / 2) + 1) * sizeof(cufftComplex));
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cufftHandle forth, back;
  OK(cufftPlan1d(&forth, N, CUFFT_R2C, 1));
  OK(cufftPlan1d(&back, N, CUFFT_C2R, 1));
  OK(cufftSetStream(forth, stream));

  ramp<<<1, N, 0, stream>>>(signal, 0.0F, 0.5F);
  OK(cufftExecR2C(forth, signal, waves));
  cudaStreamSynchronize(stream);
  EXPECT_NEAR(waves[0].x / N, 15.75);
  // Without its mean, the signal comes back lower.
  waves[0].x = 0;
  OK(cufftXtExec(back, waves, signal, CUFFT_INVERSE));
  cudaDeviceSynchronize();
  EXPECT_NEAR(signal[40] / N, 20 - 15.75);
  return finish();
}
