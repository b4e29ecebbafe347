// When twins get one name, no other name or call changes its meaning.
//
// RUN: %compare --spellings=managed %s | FileCheck %s

#include "Scenarios.h"

class Signal {
  int *samples;
  int *d_samples;

public:
  void load() {
    samples = (int *)malloc(BYTES);
    cudaMalloc(&d_samples, BYTES);
    ramp(samples, N);
    cudaMemcpy(d_samples, samples, BYTES, cudaMemcpyHostToDevice);
  }

  // CHECK: bump<<<1, samples>>>(this->samples);
  void amplify(int samples) { bump<<<1, samples>>>(d_samples); }

  void print() {
    cudaMemcpy(samples, d_samples, BYTES, cudaMemcpyDeviceToHost);
    show(samples, N);
  }
};

void parameterHidesTheField() {
  Signal signal;
  signal.load();
  signal.amplify(N);
  signal.print();
}

struct Source {
  int values[2] = {40, 50};

  // CHECK: int offset = values[1];
  // CHECK: bump<<<1, N>>>(gpu);
  void run() {
    int *gpu;
    cudaMalloc(&gpu, BYTES);
    int offset = values[1];
    int *values = (int *)malloc(BYTES);
    ramp(values, N);
    values[0] = offset;
    cudaMemcpy(gpu, values, BYTES, cudaMemcpyHostToDevice);
    bump<<<1, N>>>(gpu);
    cudaMemcpy(values, gpu, BYTES, cudaMemcpyDeviceToHost);
    show(values, N);
  }
};

void hostNameWouldHideAField() { Source().run(); }

static void process(int *host, int count, int base = 7) { host[count] = base; }

static void process(int *host, int *device, long count) {
  cudaMemcpy(device, host, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, count>>>(device);
  cudaMemcpy(host, device, BYTES, cudaMemcpyDeviceToHost);
}

// CHECK: process(host, host, 100);
void overloadTakesFewerArguments() {
  int *host = (int *)malloc(BYTES);
  int *device;
  cudaMalloc(&device, BYTES);
  ramp(host, N);
  process(host, 3);
  process(host, device, 100);
  show(host, N);
}

int main(int argc, char **argv) {
  SCENARIO(parameterHidesTheField);
  SCENARIO(hostNameWouldHideAField);
  SCENARIO(overloadTakesFewerArguments);
}
