// Copies that mean something stay, and still wait. Some memory must stay on
// the device.
//
// RUN: %compare --spellings=managed,managed-system %s | FileCheck %s

#include "Scenarios.h"
#include <utility>
#include <vector>

// CHECK: note: 'd_state' keeps its copies: it is reset here to the older contents of its twin
void reset() {
  int *start = (int *)malloc(BYTES), *d_state, first;
  cudaMalloc(&d_state, BYTES); // @separate
  ramp(start, N);
  for (int trial = 0; trial < 3; ++trial) {
    cudaMemcpy(d_state, start, BYTES, cudaMemcpyHostToDevice);
    bump<<<1, N>>>(d_state);
    cudaMemcpy(&first, d_state, sizeof first, cudaMemcpyDeviceToHost);
    printf("%d\n", first);
  }
}

// CHECK: note: 'd_values' keeps its copies: it has a twin whose older contents are read here
void snapshot() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemset(d_values, 0, BYTES);
  bump<<<1, N>>>(d_values);
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  bump<<<1, N>>>(d_values);
  show(values, N);
  cudaDeviceSynchronize();
}

void hostMovesOn() {
  int *staging = (int *)malloc(BYTES), *d_values, last;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(staging, N);
  cudaMemcpy(d_values, staging, BYTES, cudaMemcpyHostToDevice);
  staging[N - 1] = -1;
  bump<<<1, N>>>(d_values);
  cudaMemcpy(&last, d_values + N - 1, sizeof last, cudaMemcpyDeviceToHost);
  printf("%d\n", last);
}

void downloadOnOnePath() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  for (int i = 0; i < opaque(0); ++i)
    cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  show(values, N);
  cudaDeviceSynchronize();
}

void halfComesBack() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  cudaMemcpy(values, d_values, BYTES / 2, cudaMemcpyDeviceToHost);
  show(values, N);
}

void swappedBeforeTheDownload() {
  int *values = (int *)malloc(BYTES), *d_other, *d_values;
  cudaMalloc(&d_other, BYTES);  // @separate
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemset(d_other, 1, BYTES);
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  std::swap(d_other, d_values);
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  show(values, N);
}

#define CLEAR(element)                                                         \
  do {                                                                         \
    element = 0;                                                               \
  } while (0)

void hostWritesInAMacro() {
  int *values = (int *)malloc(BYTES), *d_values, first;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  CLEAR(values[0]);
  bump<<<1, N>>>(d_values);
  cudaMemcpy(&first, d_values, sizeof first, cudaMemcpyDeviceToHost);
  printf("%d\n", first);
}

void shifted() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  cudaMemcpy(values, d_values + 1, BYTES - sizeof(int), cudaMemcpyDeviceToHost);
  show(values, N);
}

void oneHostTwoDevices() {
  int *seed = (int *)malloc(BYTES), *d_a, *d_b, last;
  cudaMalloc(&d_a, BYTES);
  cudaMalloc(&d_b, BYTES); // @separate
  ramp(seed, N);
  cudaMemcpy(d_a, seed, BYTES, cudaMemcpyHostToDevice);
  cudaMemcpy(d_b, seed, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_b);
  twice<<<1, N>>>(d_b, d_a);
  cudaMemcpy(seed, d_a, BYTES, cudaMemcpyDeviceToHost);
  cudaMemcpy(&last, d_b + 5, sizeof last, cudaMemcpyDeviceToHost);
  printf("%d\n", last);
  show(seed, N);
}

// The vector changes straight after the upload, which must have been made.
void vectorAsSource() {
  std::vector<int> values(N, 3);
  int *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemcpy(d_values, values.data(), BYTES, cudaMemcpyHostToDevice);
  values.assign(N, 9);
  bump<<<1, N>>>(d_values);
  cudaMemcpy(values.data(), d_values, BYTES, cudaMemcpyDeviceToHost);
  show(values.data(), N);
}

void usedAfterAReset() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemset(d_values, 1, BYTES);
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  cudaDeviceReset();
  show(values, N);
  free(values);
}

void twinGrows() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemset(d_values, 1, BYTES);
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  values = (int *)realloc(values, 2 * BYTES);
  show(values, N);
}

void storesAndReadsInOneLoop() {
  int *values = (int *)malloc(BYTES), *d_values, sum = 0;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  for (int i = 0; i < N; ++i) {
    values[i] = i;
    sum += values[N - 1];
  }
  printf("%d\n", sum);
}

void deviceIsOptional() {
  // With no GPU the program ends here, so the host's side may be managed.
  int *d_scratch;
  if (cudaMalloc(&d_scratch, BYTES) != cudaSuccess) // @separate
    exit(2);
  int *values = (int *)malloc(BYTES);
  int *d_values = nullptr;
  ramp(values, N);
  if (opaque(0)) {
    cudaMalloc(&d_values, BYTES);
    cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  }
  puts(d_values ? "device" : "host");
  if (!d_values)
    goto done;
  show(values, N);
  free(values);
done:
  cudaFree(d_values);
}

__global__ void report(const int *values) { printf("kernel %d\n", values[1]); }

void kernelPrints() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  report<<<1, 1>>>(d_values);
  printf("host %d\n", values[0]);
  cudaDeviceSynchronize();
}

// CHECK: warning: 'pitched' stays in device memory: it is pitched
// CHECK: warning: 'pooled' stays in device memory: it comes from a stream's pool
// CHECK: warning: 'shared' stays in device memory: it is passed to 'cudaIpcGetMemHandle'
void deviceOnly() {
  int *pitched, *pooled, *shared;
  size_t pitch;
  cudaIpcMemHandle_t handle;
  cudaMallocPitch(&pitched, &pitch, BYTES, 4); // @refused
  cudaMallocAsync(&pooled, BYTES, 0);          // @refused
  cudaMalloc(&shared, BYTES);                  // @refused
  printf("%d\n", int(cudaIpcGetMemHandle(&handle, shared)));
}

// A wait after the statement would come after the read.
void readInTheSameStatement() {
  int *d_values, first = 0;
  cudaMalloc(&d_values, BYTES); // @refused
  cudaMemset(d_values, 0, BYTES);
  bump<<<1, N>>>(d_values);
  if (cudaMemcpy(&first, d_values, 4, cudaMemcpyDeviceToHost) != cudaSuccess ||
      first == 1)
    puts("one");
}

static int latest;
static void showLatest(cudaError_t) { printf("%d\n", latest); }

void readThroughAGlobal() {
  int *d_early, *d_late;
  cudaMalloc(&d_early, BYTES); // @refused
  cudaMalloc(&d_late, BYTES);  // @separate
  const int seed = 7;
  cudaMemset(d_early, 1, BYTES);
  cudaMemcpy(d_late, &seed, 4, cudaMemcpyHostToDevice);
  showLatest(cudaMemcpy(&latest, d_early, 4, cudaMemcpyDeviceToHost));
  cudaMemcpy(&latest, d_late, 4, cudaMemcpyDeviceToHost);
  showLatest(cudaSuccess), cudaDeviceSynchronize();
}

#define CLEAR_AND_WAIT(value)                                                  \
  do {                                                                         \
    (value) = 0;                                                               \
    cudaDeviceSynchronize();                                                   \
  } while (0)

void sourceIsWrittenAtOnce() {
  int *d_early, *d_late, seed = 3, seen[2];
  cudaMalloc(&d_early, BYTES); // @refused
  cudaMalloc(&d_late, BYTES);  // @separate
  cudaMemcpy(d_early, &seed, 4, cudaMemcpyHostToDevice), seed = 5;
  cudaMemcpy(d_late, &seed, 4, cudaMemcpyHostToDevice);
  CLEAR_AND_WAIT(seed);
  cudaMemcpy(&seen[0], d_early, 4, cudaMemcpyDeviceToHost);
  cudaMemcpy(&seen[1], d_late, 4, cudaMemcpyDeviceToHost);
  show(seen, 2);
}

int main(int argc, char **argv) {
  SCENARIO(reset);
  SCENARIO(snapshot);
  SCENARIO(hostMovesOn);
  SCENARIO(downloadOnOnePath);
  SCENARIO(halfComesBack);
  SCENARIO(swappedBeforeTheDownload);
  SCENARIO(hostWritesInAMacro);
  SCENARIO(shifted);
  SCENARIO(oneHostTwoDevices);
  SCENARIO(vectorAsSource);
  SCENARIO(usedAfterAReset);
  SCENARIO(twinGrows);
  SCENARIO(storesAndReadsInOneLoop);
  SCENARIO(deviceIsOptional);
  SCENARIO(kernelPrints);
  SCENARIO(readInTheSameStatement);
  SCENARIO(readThroughAGlobal);
  SCENARIO(sourceIsWrittenAtOnce);
  SCENARIO(deviceOnly);
}
