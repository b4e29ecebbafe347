// The three spellings of the simplest programs.
//
// RUN: %compare --expect=plain --spellings=default,tracked,no-runtime %s \
// RUN:   | FileCheck %s

#include "Scenarios.h"

// CHECK-LABEL: == default basic.cu
// CHECK: #include <memshift/runtime.h>
// CHECK-LABEL: void roundTrip()
// CHECK: memshift::mallocHost(&values, BYTES)
// CHECK-NEXT: memshift::checkRoom(cudaMalloc(&d_values, BYTES))
// CHECK-NEXT: ramp(values, N);
// CHECK-NEXT: cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice)
// CHECK-NEXT: bump<<<1, N>>>(d_values);
// CHECK: cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost)
// CHECK-NEXT: show(values, N);
// CHECK-NEXT: cudaFree(d_values);
// CHECK-NEXT: memshift::freeHost(values);
void roundTrip() {
  int *values;
  cudaMallocManaged(&values, BYTES);
  ramp(values, N);
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  show(values, N);
  cudaFree(values);
}

void freshZeros() {
  int *values;
  cudaMallocManaged(&values, BYTES);
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  show(values, N);
  cudaFree(values);
}

void inputIsNeverDownloaded() {
  int *from, *to;
  cudaMallocManaged(&from, BYTES);
  cudaMallocManaged((void **)&to, BYTES, cudaMemAttachGlobal);
  ramp(from, N);
  twice<<<1, N>>>(from, to);
  cudaDeviceSynchronize();
  show(from, N);
  show(to, N);
  cudaFree(from);
  cudaFree(to);
}

void partialWriteKeepsTheRest() {
  int *from, *to;
  cudaMallocManaged(&from, BYTES);
  cudaMallocManaged(&to, BYTES);
  ramp(to, N);
  twice<<<1, N / 2>>>(from, to);
  cudaDeviceSynchronize();
  show(to, N);
  cudaFree(from);
  cudaFree(to);
}

void deviceOnly() {
  int *scratch, *result;
  cudaMallocManaged(&scratch, BYTES);
  cudaMallocManaged(&result, BYTES);
  bump<<<1, N>>>(scratch);
  twice<<<1, N>>>(scratch, result);
  cudaDeviceSynchronize();
  show(result, N);
  cudaFree(scratch);
  cudaFree(result);
}

void hostOnly() {
  int *values;
  cudaMallocManaged(&values, BYTES);
  ramp(values, N / 2);
  show(values, N);
  printf("%d\n", (size_t)values % 256 == 0);
  cudaFree(values);
}

void reusedBlockIsZero() {
  for (int round = 0; round < 3; ++round) {
    int *values;
    cudaMallocManaged(&values, BYTES); // @converted
    values[round] += 5;
    bump<<<1, N>>>(values);
    cudaDeviceSynchronize();
    show(values, N);
    cudaFree(values);
  }
}

int main(int argc, char **argv) {
  SCENARIO(roundTrip);                // at most 2048 bytes
  SCENARIO(freshZeros);               // at most 1024 bytes
  SCENARIO(inputIsNeverDownloaded);   // at most 2048 bytes
  SCENARIO(partialWriteKeepsTheRest); // at most 2048 bytes
  SCENARIO(deviceOnly);               // at most 1024 bytes
  SCENARIO(hostOnly);                 // at most 0 bytes
  SCENARIO(reusedBlockIsZero);        // at most 6144 bytes
}

// CHECK-LABEL: == tracked basic.cu
// CHECK-LABEL: void inputIsNeverDownloaded()
// CHECK: memshift::allocate(&from, BYTES, "from")
// CHECK: twice<<<1, N>>>(memshift::in(from), memshift::inout(to));
// CHECK: memshift::release(from)

// CHECK-LABEL: == no-runtime basic.cu
// CHECK-NOT: memshift
// CHECK: bump<<<1, N>>>(d_values);
// CHECK-NOT: memshift
