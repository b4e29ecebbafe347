// Data that may not fit on the device, which has 4 MiB here.
//
// RUN: env MEMSHIFT_SIM_DEVICE_BYTES=4194304 %compare --spellings=default %s \
// RUN:   | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICE_BYTES=65536 not %t.work/default/bin/simulated \
// RUN:   unknownSize 2>&1 | FileCheck %s --check-prefix=FULL
// FULL: capacity.cu:{{[0-9]+}}: error: out of device memory; {{.*}} --style=tracked

#include "Scenarios.h"

void hugeConstant() {
  int *table;
  if (opaque(1))
    return show(nullptr, 0);
  cudaMallocManaged(&table, size_t(6) << 30); // @tracked
  ramp(table, N);
  bump<<<1, N>>>(table);
  cudaDeviceSynchronize();
  show(table, N);
}

void largerThanHosts() {
  int *table;
  if (opaque(1))
    return show(nullptr, 0);
  cudaMallocManaged(&table, size_t(1) << 40); // @refused
  bump<<<1, N>>>(table);
}

static double gigabytes() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  return properties.totalGlobalMem / 1e9;
}

static void fillAndShow(size_t bytes) {
  int *a;
  cudaMallocManaged(&a, bytes); // @tracked
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  cudaFree(a);
}

void fromProperties() {
  const double share = 0.25 * gigabytes();
  fillAndShow(share * 1e9);
}

void fromFreeMemory() {
  size_t unused, total;
  cudaMemGetInfo(&unused, &total);
  size_t bytes = total * 0.5;
  if (opaque(0))
    bytes = BYTES;
  int *a, *b;
  cudaMallocManaged(&a, bytes); // @tracked
  cudaMallocManaged(&b, BYTES); // @plain
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
}

// CHECK-LABEL: void unknownSize()
// CHECK: memshift::checkRoom(cudaMalloc(&d_a, bytes)) != cudaSuccess
// CHECK: cudaMalloc(&d_small, sizeof(int));
void unknownSize() {
  const size_t bytes = opaque(1 << 20);
  int *a, *small;
  if (cudaMallocManaged(&a, bytes) != cudaSuccess) // @plain
    return;
  cudaMallocManaged(&small, sizeof(int)); // @plain
  ramp(a, bytes / sizeof(int));
  twice<<<1, 1>>>(a, small);
  cudaDeviceSynchronize();
  show(small, 1);
}

// CHECK-LABEL: void ownAllocation()
// CHECK: memshift::mallocDevice(&scratch, 2 << 20)
void ownAllocation() {
  int *tiles[6];
  for (int *&tile : tiles) {
    cudaMallocManaged(&tile, 1 << 20); // @tracked
    ramp(tile, N);
    bump<<<1, N>>>(tile);
  }
  int *scratch;
  printf("%d\n", cudaMalloc(&scratch, 2 << 20));
  twice<<<1, N>>>(tiles[0], scratch);
  cudaDeviceSynchronize();
  for (const int *tile : tiles)
    show(tile, N);
}

int main(int argc, char **argv) {
  SCENARIO(hugeConstant);
  SCENARIO(largerThanHosts);
  SCENARIO(fromProperties);
  SCENARIO(fromFreeMemory);
  SCENARIO(unknownSize); // at most 1 device faults
  SCENARIO(ownAllocation);
}
