// Buffers on several devices, and a reset.
//
// RUN: env MEMSHIFT_SIM_DEVICES=2 %compare %s

#include "Scenarios.h"

void oneAfterTheOther() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  for (int device = 0; device < 2; ++device) {
    cudaSetDevice(device);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

void halves() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  for (int device = 0; device < 2; ++device) {
    cudaSetDevice(device);
    bump<<<1, N / 2>>>(a + device * N / 2);
  }
  for (int device = 0; device < 2; ++device) {
    cudaSetDevice(device);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

void sharedInput() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  int *c;
  cudaMallocManaged(&c, BYTES);
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  cudaSetDevice(1);
  twice<<<1, N>>>(a, c);
  cudaDeviceSynchronize();
  show(c, N);
  cudaSetDevice(0);
  cudaDeviceSynchronize();
  show(b, N);
}

void neverOnTheHost() {
  int *scratch;
  cudaMallocManaged(&scratch, BYTES);
  int *result;
  cudaMallocManaged(&result, BYTES);
  bump<<<1, N>>>(scratch);
  cudaDeviceSynchronize();
  cudaSetDevice(1);
  twice<<<1, N>>>(scratch, result);
  cudaDeviceSynchronize();
  show(result, N);
}

void allocatedBeforeTheChoice() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  cudaSetDevice(1);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  int device;
  cudaGetDevice(&device);
  printf("%d\n", device);
}

void readUnderAnotherDevice() {
  cudaSetDevice(1);
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  cudaSetDevice(0);
  show(a, N);
  cudaFree(a);
}

void peerCopy() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  int *b;
  cudaMallocManaged(&b, BYTES); // @any
  ramp(a, N);
  cudaMemcpyPeer(b, 1, a, 0, BYTES);
  cudaSetDevice(1);
  bump<<<1, N>>>(b);
  cudaDeviceSynchronize();
  show(b, N);
}

void reset() {
  for (int round = 0; round < 2; ++round) {
    int *a;
    cudaMallocManaged(&a, BYTES);
    a[round] = 3;
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
    cudaDeviceReset();
  }
}

int choose(int device) {
  cudaSetDevice(device);
  return 1;
}

__global__ void addTo(int *values, int amount) {
  values[threadIdx.x] += amount;
}

void chosenByAnArgument() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  ramp(a, N);
  addTo<<<1, N>>>(a, choose(1));
  cudaDeviceSynchronize();
  show(a, N);
}

void chosenByTheShape() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<choose(1), N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

__managed__ int visits; // @refused
__global__ void visit() { ++visits; }

void chosenAfterAVariablesNeed() {
  visits = 3;
  visit<<<choose(1), 1>>>();
  cudaDeviceSynchronize();
  printf("%d\n", visits);
}

int main(int argc, char **argv) {
  SCENARIO(oneAfterTheOther);
  SCENARIO(halves);
  SCENARIO(sharedInput); // at most 4096 bytes
  SCENARIO(neverOnTheHost);
  SCENARIO(allocatedBeforeTheChoice);
  SCENARIO(readUnderAnotherDevice);
  SCENARIO(peerCopy);
  SCENARIO(reset);
  SCENARIO(chosenByAnArgument);
  SCENARIO(chosenByTheShape);
  SCENARIO(chosenAfterAVariablesNeed);
}
