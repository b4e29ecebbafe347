// The checker stops a planner's bugs in tracked code.
//
// RUN: %bites tracked %s %t | FileCheck %s

#include "Scenarios.h"

// PLANT: memshift::hostRead(unread, N); =>
// CHECK-DAG: unread: left alone: it would be read by the host here without
void droppedRead() {
  int *unread;
  cudaMallocManaged(&unread, BYTES);
  bump<<<1, N>>>(unread);
  cudaDeviceSynchronize();
  show(unread, N);
}

// PLANT: memshift::hostWrite(updated => memshift::hostRead(updated
// CHECK-DAG: updated: left alone: it would be written by the host here without
void readForWrite() {
  int *updated;
  cudaMallocManaged(&updated, BYTES);
  for (int step = 0; step < 2; ++step) {
    bump<<<1, N>>>(updated);
    cudaDeviceSynchronize();
    for (int i = 0; i < N; ++i)
      updated[i] *= 3;
  }
  show(updated, N);
}

// The need to overwrite stays, and does not fetch what the loop reads.
// PLANT: memshift::hostRead(scaled, N); =>
// CHECK-DAG: scaled: left alone: it would be read by the host here without
void overwriteForUpdate() {
  int *scaled;
  cudaMallocManaged(&scaled, BYTES);
  bump<<<1, N>>>(scaled);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; ++i)
    scaled[i] = 5 * scaled[i];
  bump<<<1, N>>>(scaled);
  cudaDeviceSynchronize();
  show(scaled, N - 1);
}

// PLANT: memshift::inout(output) => memshift::in(output)
// CHECK-DAG: input: tracked
// CHECK-DAG: output: left alone: it would be written by the device here without

void inForInout() {
  int *input, *output;
  cudaMallocManaged(&input, BYTES);
  cudaMallocManaged(&output, BYTES);
  ramp(input, N);
  twice<<<1, N>>>(input, output);
  cudaDeviceSynchronize();
  show(output, N);
}

// The launch has a need for the buffer, but through its other argument.
// PLANT: memshift::in(aliased) => aliased
// CHECK-DAG: aliased: left alone: it would reach the device here by its host address
void untranslated() {
  int *aliased;
  cudaMallocManaged(&aliased, BYTES);
  twice<<<1, N>>>(aliased, aliased);
  cudaDeviceSynchronize();
  show(aliased, N);
}

// Each call of `run` writes one of the two. The need before it is out of date.
// PLANT: memshift::hostRead(second, N - 1); =>
// CHECK-DAG: first: tracked
// CHECK-DAG: second: left alone: it would be read by the host here without
static void run(int *from, int *to) {
  twice<<<1, N>>>(from, to);
  cudaDeviceSynchronize();
}
void launchInCallee() {
  int *first, *second;
  cudaMallocManaged(&first, BYTES);
  cudaMallocManaged(&second, BYTES);
  run(second, first);
  show(first, N);
  show(second, N);
  run(first, second);
  show(first, N);
  show(second, N - 1);
}

// PLANT: memshift::hostRead(caught, N); =>
// CHECK-DAG: caught: left alone: it would be read by the host here without
static void launchAndThrow(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  throw 1;
}
void readInHandler() {
  int *caught;
  cudaMallocManaged(&caught, BYTES);
  try {
    launchAndThrow(caught);
  } catch (int) {
    show(caught, N);
  }
}

struct Span {
  int *values;
};
__global__ void bumpSpan(Span span) { span.values[threadIdx.x] += 2; }

// PLANT: memshift::deepInout(span) => memshift::deepIn(span)
// CHECK-DAG: span.values: left alone: it would be written by the device here without
void deepInForInout() {
  Span span;
  cudaMallocManaged(&span.values, BYTES);
  bumpSpan<<<1, N>>>(span);
  cudaDeviceSynchronize();
  show(span.values, N);
}

__managed__ int counter;
__global__ void count() { atomicAdd(&counter, 1); }

// PLANT: memshift::inout(&h_counter); =>
// CHECK-DAG: counter: left alone: it would be {{used|written}} by the device here without
void droppedVariable() {
  counter = 7;
  count<<<1, 4>>>();
  cudaDeviceSynchronize();
  printf("%d\n", counter);
}

// In these two the need is spare, and a wait takes its place.
// PLANT: memshift::hostRead(peeked, N); => cudaDeviceSynchronize();
// CHECK-DAG: settings: left alone: it would need a copy or a wait here, during a stream capture
static void peek(const int *peeked) {
  if (opaque(1))
    show(peeked, N);
}
void waitInCapture() {
  int *settings;
  cudaMallocManaged(&settings, BYTES);
  peek(settings);
  static int other[Capacity];
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  peek(other);
  printf("%d\n", cudaStreamEndCapture(stream, &graph));
  bump<<<1, N>>>(settings);
  cudaDeviceSynchronize();
  show(settings, N - 1);
}

// PLANT: memshift::hostRead(reported, N); => cudaDeviceSynchronize();
// CHECK-DAG: logged: left alone: it would need a call of the GPU's runtime here, in a stream's callback
static void report(void *data) {
  const int *reported = static_cast<int *>(data);
  show(reported, N);
}
void waitInCallback() {
  int *logged;
  cudaMallocManaged(&logged, BYTES);
  report(logged);
  bump<<<1, N>>>(logged);
  static int other[Capacity];
  cudaLaunchHostFunc(nullptr, report, other);
  cudaDeviceSynchronize();
  show(logged, N);
}

__global__ void add(int *values, int amount) { values[threadIdx.x] += amount; }

// No bug is planted here. The read comes between the launch and its need.
// CHECK-DAG: sound: tracked
void readInArgument() {
  int *sound;
  cudaMallocManaged(&sound, BYTES);
  for (int i = 0; i < 2; ++i, cudaDeviceSynchronize())
    add<<<1, N>>>(sound, sound[sound[0] % N] + 1);
}

template <typename Body> __global__ void each(Body body) { body(threadIdx.x); }

// PLANT: memshift::captureInout(sums) => memshift::captureIn(sums)
// CHECK-DAG: terms: tracked
// CHECK-DAG: sums: left alone: it would be used by the device here through a capture
void wrongCaptureMark() {
  int *terms, *sums;
  cudaMallocManaged(&terms, BYTES);
  cudaMallocManaged(&sums, BYTES);
  ramp(terms, N);
  ramp(sums, N);
  each<<<1, N>>>([=] __device__(int i) { sums[i] += terms[i]; });
  cudaDeviceSynchronize();
  show(sums, N);
}

int main(int argc, char **argv) {
  SCENARIO(waitInCapture);
  SCENARIO(waitInCallback);
  SCENARIO(droppedRead);
  SCENARIO(readForWrite);
  SCENARIO(overwriteForUpdate);
  SCENARIO(inForInout);
  SCENARIO(untranslated);
  SCENARIO(launchInCallee);
  SCENARIO(readInHandler);
  SCENARIO(deepInForInout);
  SCENARIO(droppedVariable);
  SCENARIO(wrongCaptureMark);
}
