// Where managed pages are: on two devices, and under ReadMostly. Each step
// prints the pages that it faults to a device, and to the host.
// RUN: %sim %s -o %t
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// RUN: env MEMSHIFT_SIM_CONCURRENT_MANAGED=0 %t exclusive \
// RUN:   | FileCheck %s --check-prefix=EXCLUSIVE

#include "../sim/runtime/Api.h"

constexpr int Page = 4096, Pages = 4, Bytes = Pages * Page;
constexpr int Host = cudaCpuDeviceId;
volatile char *data;

__host__ __device__ void touch(volatile char *pages, bool writes) {
  for (int i = 0; i < Bytes; i += Page) {
    char value = pages[i];
    if (writes)
      pages[i] = value + 1;
  }
}

__global__ void kernel(volatile char *pages, bool writes) {
  touch(pages, writes);
}

void step(const char *name, int side, bool writes = false) {
  auto &counted = memshift::sim::counters() = {};
  if (side == Host) {
    touch(data, writes);
  } else {
    cudaSetDevice(side);
    kernel<<<1, 1>>>(data, writes);
    cudaDeviceSynchronize();
  }
  printf("%s: %zu %zu\n", name, counted.PagesFaultedToDevice,
         counted.PagesFaultedToHost);
}

int prefetch(int side) {
  int status = cudaMemPrefetchAsync((char *)data, Bytes, side);
  cudaDeviceSynchronize();
  return status;
}

int advise(cudaMemoryAdvise advice, int side = 0, int bytes = Bytes) {
  return cudaMemAdvise((char *)data, bytes, advice, side);
}

int exclusive() {
  // EXCLUSIVE: prefetch 101 101, device 101 101, host 0 0, read-mostly 0
  printf("prefetch %d %d, device %d %d, host %d %d, read-mostly %d\n",
         prefetch(0), prefetch(Host), advise(cudaMemAdviseSetPreferredLocation),
         advise(cudaMemAdviseSetAccessedBy),
         advise(cudaMemAdviseSetPreferredLocation, Host),
         advise(cudaMemAdviseSetAccessedBy, Host),
         advise(cudaMemAdviseSetReadMostly));
  step("device", 0);
  step("no copy", Host); // EXCLUSIVE: no copy: 0 4
  return 0;
}

int main(int argc, char **) {
  cudaMallocManaged(&data, Bytes);
  if (argc > 1)
    return exclusive();

  step("first", 0);  // CHECK: first: 4 0
  step("again", 0);  // CHECK-NEXT: again: 0 0
  step("second", 1); // CHECK-NEXT: second: 4 0
  prefetch(0);
  step("named", 0); // CHECK-NEXT: named: 0 0
  prefetch(1);
  step("other", 0); // CHECK-NEXT: other: 4 0

  advise(cudaMemAdviseSetReadMostly);
  step("copy", Host); // CHECK-NEXT: copy: 0 4
  prefetch(1);
  step("kept", 0);    // CHECK-NEXT: kept: 0 0
  step("kept", Host); // CHECK-NEXT: kept: 0 0
  step("kept", 1);    // CHECK-NEXT: kept: 0 0

  step("device writes", 1, true);  // CHECK-NEXT: device writes: 0 0
  step("dropped", Host);           // CHECK-NEXT: dropped: 0 4
  step("dropped", 0);              // CHECK-NEXT: dropped: 4 0
  step("host writes", Host, true); // CHECK-NEXT: host writes: 0 0
  step("dropped", 0);              // CHECK-NEXT: dropped: 4 0
  step("kept", Host);              // CHECK-NEXT: kept: 0 0

  advise(cudaMemAdviseUnsetReadMostly, 0, Page);
  step("unset", 0);    // CHECK-NEXT: unset: 1 0
  step("unset", Host); // CHECK-NEXT: unset: 0 1
  return data[Page] != 2;
}
