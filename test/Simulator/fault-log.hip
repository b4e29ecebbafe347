// HIP's ways to launch have their place in the log too.
// RUN: rm -f %t.log && %sim -O2 %s -o %t
// RUN: env MEMSHIFT_SIM_DEVICES=2 MEMSHIFT_SIM_FAULTS=%t.log %t
// RUN: FileCheck %s < %t.log

#include <hip/hip_runtime.h>

__global__ void touch(char *pages) { pages[threadIdx.x * 4096] = 1; }

int main() {
  char *pages;
  (void)hipMallocManaged(&pages, 8192);
  // CHECK: fault-log.hip", "line": [[@LINE+1]], "device": 0, "bytes": 4096,
  hipLaunchKernelGGL(touch, 1, 1, 0, 0, //
                     pages);
  (void)hipDeviceSynchronize();

  (void)hipSetDevice(1);
  void *arguments[] = {&pages};
  // CHECK-NEXT: "line": [[@LINE+1]], "device": 1, "bytes": 8192,
  (void)hipLaunchKernel((const void *)touch, 1, 2, arguments, 0, 0);
  return hipDeviceSynchronize();
}
