// The checker stops a planner's bugs in plain code, and the buffer is tracked.
//
// RUN: %bites plain %s %t | FileCheck %s

#include "Scenarios.h"

// PLANT: cudaMemcpy(d_sent, sent, BYTES, cudaMemcpyHostToDevice) => cudaSuccess
// CHECK: sent: tracked: it would be used by the device here without
void droppedUpload() {
  int *sent;
  cudaMallocManaged(&sent, BYTES);
  ramp(sent, N);
  bump<<<1, N>>>(sent);
  cudaDeviceSynchronize();
  show(sent, N);
}

// PLANT: cudaMemcpy(got, d_got, BYTES, cudaMemcpyDeviceToHost) => cudaSuccess
// CHECK: got: tracked: it would be read by the host here without
void droppedDownload() {
  int *got;
  cudaMallocManaged(&got, BYTES);
  bump<<<1, N>>>(got);
  cudaDeviceSynchronize();
  show(got, N);
}

// The first turn is right, as the device's copy is then zeroed.
// PLANT: cudaMemcpy(d_looped, looped, BYTES, cudaMemcpyHostToDevice) => cudaMemset(d_looped, 0, BYTES)
// CHECK: looped: tracked: it would be zeroed here after it has been written
void fillForUpload() {
  int *looped;
  cudaMallocManaged(&looped, BYTES);
  for (int step = 0; step < 2; ++step) {
    bump<<<1, N>>>(looped);
    cudaDeviceSynchronize();
    for (int i = 0; i < N; ++i)
      looped[i] *= 3;
  }
  show(looped, N);
}

// PLANT: cudaMemcpy(back, d_back, BYTES, cudaMemcpyDeviceToHost) => cudaMemcpy(d_back, back, BYTES, cudaMemcpyHostToDevice)
// CHECK: back: tracked: it would have newer bytes overwritten by a copy here
void wrongDirection() {
  int *back;
  cudaMallocManaged(&back, BYTES);
  bump<<<1, N>>>(back);
  cudaDeviceSynchronize();
  show(back, N);
}

// PLANT: >>>(d_named) => >>>(named)
// CHECK: named: tracked: it would reach the device here by its host address
void hostPointerAtLaunch() {
  int *named;
  cudaMallocManaged(&named, BYTES);
  bump<<<1, N>>>(named);
  cudaDeviceSynchronize();
  show(named, N);
}

// PLANT: cudaMemset(scratch, 0, BYTES) => cudaSuccess
// CHECK: scratch: tracked: it would be used by the device here without
// CHECK: shown: plain
void droppedZeros() {
  int *scratch, *shown;
  cudaMallocManaged(&scratch, BYTES);
  cudaMallocManaged(&shown, BYTES);
  twice<<<1, N>>>(scratch, shown);
  cudaDeviceSynchronize();
  show(shown, N);
}

// The device's pointer gets the name of a global that the function reads.
// PLANT: d_hiding => d_table
// CHECK: hiding: tracked: it would need an edit after which 'd_table' means something else
static int table[Capacity], *d_table = table;
void capturedName() {
  int *hiding;
  cudaMallocManaged(&hiding, BYTES);
  bump<<<1, N>>>(hiding);
  cudaDeviceSynchronize();
  show(hiding, N);
  printf("%d\n", d_table == table);
}

int main(int argc, char **argv) {
  SCENARIO(capturedName);
  SCENARIO(droppedUpload);
  SCENARIO(droppedDownload);
  SCENARIO(fillForUpload);
  SCENARIO(wrongDirection);
  SCENARIO(hostPointerAtLaunch);
  SCENARIO(droppedZeros);
}
