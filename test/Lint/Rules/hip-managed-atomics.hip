// RUN: not %memshift lint --rules=hip-managed-atomics,legacy-hint-signature %s \
// RUN:   2>&1 | FileCheck %s --implicit-check-not=warning:

#include <hip/hip_runtime.h>

template <typename T> __device__ void add(T *sum) {
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a floating-point atomic on 'fine', which
  atomicAdd(sum, T(1));
}

__global__ void sums(float *fine, double *wide, float *coarse, float *device,
                     int *whole) {
  add(fine);
  add(whole);
  // CHECK: :[[@LINE+1]]:{{.*}} warning: a floating-point atomic on 'wide'
  unsafeAtomicAdd(wide, 1.0);
  safeAtomicAdd(wide, 1.0);
  atomicExch(fine, 1.0f);
  atomicAdd(coarse, 1.0f);
  atomicAdd(device, 1.0f);
}

int main() {
  float *fine, *coarse, *device;
  double *wide;
  int *whole;
  (void)hipMallocManaged(&fine, 8);
  (void)hipMallocManaged(&wide, 8);
  (void)hipMallocManaged(&coarse, 8);
  (void)hipMallocManaged(&whole, 8);
  (void)hipMalloc(&device, 8);
  (void)hipMemAdvise(fine, 8, hipMemAdviseSetPreferredLocation, 0);
  (void)hipMemAdvise(coarse, 8, hipMemAdviseSetCoarseGrain, 0);
  sums<<<1, 1>>>(fine, wide, coarse, device, whole);
}
