// HIP, with both ways to launch.
//
// RUN: %compare --spellings=default,tracked,no-runtime %s | FileCheck %s

#include <hip/hip_runtime.h>

#include "Scenarios.h"

#define HIP_CHECK(call)                                                        \
  do {                                                                         \
    if ((call) != hipSuccess)                                                  \
      exit(3);                                                                 \
  } while (0)

template <typename T, int Factor> __global__ void scale(T *values) {
  values[threadIdx.x] *= Factor;
}

// CHECK-LABEL: void launchMacro()
// CHECK: HIP_CHECK(memshift::checkRoom(hipMalloc(&d_a, BYTES)));
// CHECK: HIP_CHECK(hipMemcpy(d_a, a, BYTES, hipMemcpyHostToDevice));
// CHECK-NEXT: hipLaunchKernelGGL(bump, dim3(1), dim3(N), 0, 0, d_a);
void launchMacro() {
  int *a;
  HIP_CHECK(hipMallocManaged(&a, BYTES)); // @plain
  ramp(a, N);
  hipLaunchKernelGGL(bump, dim3(1), dim3(N), 0, 0, a);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<int, 3>), 1, N, 0, 0, a);
  hipLaunchKernelGGL((scale<int, 5>), 1, 8, 0, 0, a + 8);
  HIP_CHECK(hipDeviceSynchronize());
  show(a, N);
  HIP_CHECK(hipFree(a));
}

void chevronsAndHints() {
  int *a;
  HIP_CHECK(hipMallocManaged((void **)&a, BYTES, hipMemAttachGlobal)); // @plain
  HIP_CHECK(hipMemset(a, 1, BYTES));
  HIP_CHECK(hipMemAdvise(a, BYTES, hipMemAdviseSetPreferredLocation, 0));
  HIP_CHECK(hipMemPrefetchAsync(a, BYTES, 0));
  bump<<<1, N>>>(a);
  HIP_CHECK(hipDeviceSynchronize());
  show(a, N);
}

// CHECK-LABEL: == tracked hip.hip
// CHECK-LABEL: void swapsOnAStream()
// CHECK: hipLaunchKernelGGL(twice, 1, N, 0, s, memshift::in(a, s), memshift::inout(b, s));
void swapsOnAStream() {
  hipStream_t s;
  HIP_CHECK(hipStreamCreate(&s));
  int *a, *b;
  HIP_CHECK(hipMallocManaged(&a, BYTES));
  HIP_CHECK(hipMallocManaged(&b, BYTES));
  ramp(a, N);
  for (int i = 0; i < 3; ++i) {
    hipLaunchKernelGGL(twice, 1, N, 0, s, a, b);
    int *old = a;
    a = b;
    b = old;
  }
  HIP_CHECK(hipStreamSynchronize(s));
  show(a, N);
}

// HIP warns of an ignored status, so each inserted call must use its own.
void discardedStatuses() {
  int *a;
  (void)hipMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<1, N>>>(a);
  (void)hipDeviceSynchronize();
  show(a, N);
  (void)hipFree(a);
}

// A call that succeeds replaces HIP's last error.
void lastErrorSurvives() {
  int *a;
  HIP_CHECK(hipMallocManaged(&a, BYTES));
  bump<<<1, N>>>(a);
  HIP_CHECK(hipDeviceSynchronize());
  bump<<<1, 4096>>>(a);
  show(a, N);
  printf("%d\n", hipGetLastError() != hipSuccess);
}

void directionInTheName() {
  int *a, *b, own[Capacity];
  HIP_CHECK(hipMallocManaged(&a, BYTES)); // @converted
  HIP_CHECK(hipMallocManaged(&b, BYTES)); // @converted
  ramp(own, N);
  HIP_CHECK(hipMemcpyHtoD(a, own, BYTES));
  bump<<<1, N>>>(a);
  HIP_CHECK(hipMemcpyDtoDAsync(b, a, BYTES, 0));
  HIP_CHECK(hipMemcpyDtoH(own, b, BYTES / 2));
  show(own, N);
  show(b, N);
}

int main(int argc, char **argv) {
  SCENARIO(launchMacro);      // at most 2048 bytes
  SCENARIO(chevronsAndHints); // at most 2048 bytes
  SCENARIO(swapsOnAStream);   // at most 2048 bytes
  SCENARIO(discardedStatuses);
  SCENARIO(lastErrorSurvives);
  SCENARIO(directionInTheName);
}
