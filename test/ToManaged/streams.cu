// An asynchronous copy that goes leaves the order that it gave to streams.
//
// RUN: %compare --spellings=managed-bare-no-runtime %s

#include "Scenarios.h"

int *pinnedRamp() {
  int *values;
  cudaMallocHost(&values, BYTES);
  ramp(values, N);
  return values;
}

void defaultStreamFollowsAnEvent() {
  int *values, *d_values, *other = pinnedRamp();
  cudaMallocHost(&values, BYTES);
  cudaMalloc(&d_values, BYTES); // @merged
  ramp(values, N);
  cudaStream_t copying, working;
  cudaStreamCreate(&copying);
  cudaStreamCreate(&working);
  cudaEvent_t done;
  cudaEventCreate(&done);
  bump<<<1, N, 0, working>>>(other);
  cudaEventRecord(done, working);
  cudaStreamWaitEvent(0, done, 0);
  cudaMemcpyAsync(d_values, values, BYTES, cudaMemcpyHostToDevice, copying);
  cudaStreamSynchronize(copying);
  show(other, N);
}

void copyIsOnTheDefaultStream() {
  int *values, *d_values, *other = pinnedRamp();
  cudaMallocHost(&values, BYTES);
  cudaMalloc(&d_values, BYTES); // @merged
  ramp(values, N);
  cudaStream_t first, second, copying = 0;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  bump<<<1, N, 0, first>>>(other);
  cudaMemcpyAsync(d_values, values, BYTES, cudaMemcpyHostToDevice, copying);
  twice<<<1, N, 0, second>>>(other, d_values);
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  show(values, N);
}

void launchMayBeOnTheDefaultStream() {
  int *values, *d_values, *other = pinnedRamp();
  cudaMallocHost(&values, BYTES);
  cudaMalloc(&d_values, BYTES); // @merged
  ramp(values, N);
  cudaStream_t copying, working = 0;
  cudaStreamCreate(&copying);
  if (opaque(0))
    working = copying;
  bump<<<1, N, 0, working>>>(other);
  cudaMemcpyAsync(d_values, values, BYTES, cudaMemcpyHostToDevice, copying);
  cudaStreamSynchronize(copying);
  show(other, N);
}

struct Context {
  int device;
  cudaStream_t copying;
} global;

void streamIsInAGlobal() {
  int *values, *d_values, *other = pinnedRamp();
  cudaMallocHost(&values, BYTES);
  cudaMalloc(&d_values, BYTES); // @merged
  ramp(values, N);
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  if (opaque(0))
    cudaStreamCreate(&global.copying);
  bump<<<1, N, 0, first>>>(other);
  cudaMemcpyAsync(d_values, values, BYTES, cudaMemcpyHostToDevice,
                  global.copying);
  twice<<<1, N, 0, second>>>(other, d_values);
  cudaMemcpyAsync(values, d_values, BYTES, cudaMemcpyDeviceToHost, second);
  cudaStreamSynchronize(second);
  show(values, N);
}

void streamIsInZeroedMemory() {
  int *values, *d_values, *other = pinnedRamp();
  cudaMallocHost(&values, BYTES);
  cudaMalloc(&d_values, BYTES); // @merged
  ramp(values, N);
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  auto *context = static_cast<Context *>(calloc(1, sizeof(Context)));
  if (opaque(0))
    cudaStreamCreate(&context->copying);
  bump<<<1, N, 0, first>>>(other);
  cudaMemcpyAsync(d_values, values, BYTES, cudaMemcpyHostToDevice,
                  context->copying);
  twice<<<1, N, 0, second>>>(other, d_values);
  cudaMemcpyAsync(values, d_values, BYTES, cudaMemcpyDeviceToHost, second);
  cudaStreamSynchronize(second);
  show(values, N);
}

void streamIsValueInitialized() {
  int *values, *d_values, *other = pinnedRamp();
  cudaMallocHost(&values, BYTES);
  cudaMalloc(&d_values, BYTES); // @merged
  ramp(values, N);
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  Context context = Context();
  if (opaque(0))
    cudaStreamCreate(&context.copying);
  bump<<<1, N, 0, first>>>(other);
  cudaMemcpyAsync(d_values, values, BYTES, cudaMemcpyHostToDevice,
                  context.copying);
  twice<<<1, N, 0, second>>>(other, d_values);
  cudaMemcpyAsync(values, d_values, BYTES, cudaMemcpyDeviceToHost, second);
  cudaStreamSynchronize(second);
  show(values, N);
}

void anotherElementIsCreated() {
  int *values, *d_values, *other = pinnedRamp();
  cudaMallocHost(&values, BYTES);
  cudaMalloc(&d_values, BYTES); // @merged
  ramp(values, N);
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaStream_t pool[2] = {};
  cudaStreamCreate(&pool[opaque(0)]);
  bump<<<1, N, 0, first>>>(other);
  cudaMemcpyAsync(d_values, values, BYTES, cudaMemcpyHostToDevice, pool[1]);
  twice<<<1, N, 0, second>>>(other, d_values);
  cudaMemcpyAsync(values, d_values, BYTES, cudaMemcpyDeviceToHost, second);
  cudaStreamSynchronize(second);
  show(values, N);
}

int main(int argc, char **argv) {
  SCENARIO(defaultStreamFollowsAnEvent);
  SCENARIO(copyIsOnTheDefaultStream);
  SCENARIO(launchMayBeOnTheDefaultStream);
  SCENARIO(streamIsInAGlobal);
  SCENARIO(streamIsInZeroedMemory);
  SCENARIO(streamIsValueInitialized);
  SCENARIO(anotherElementIsCreated);
}
