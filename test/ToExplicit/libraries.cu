// Libraries that run on the device are not modelled. The simulator lacks them.
//
// RUN: %compare --no-run --spellings=default --expect=refused %s | FileCheck %s

#include "Scenarios.h"
#include <thrust/execution_policy.h>
#include <thrust/fill.h>

extern "C" int cublasSscal_v2(struct cublasContext *, int, const float *,
                              float *, int);

// CHECK-DAG: warning: 'scaled' stays managed: {{.*}}cublasSscal_v2
// CHECK-DAG: warning: 'filled' stays managed:
int main() {
  float *scaled, factor = 2;
  cudaMallocManaged(&scaled, BYTES);
  cublasSscal_v2(nullptr, N, &factor, scaled, 1);

  int *filled;
  cudaMallocManaged(&filled, BYTES);
  thrust::fill(thrust::device, filled, filled + N, 3);

  int *own;
  cudaMallocManaged(&own, BYTES); // @plain
  twice<<<1, N>>>(filled, own);
  cudaDeviceSynchronize();
  show(own, N);
}
