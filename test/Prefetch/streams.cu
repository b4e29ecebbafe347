// A prefetch has the stream and the device of its launch.
//
// RUN: env MEMSHIFT_SIM_DEVICES=2 %compare \
// RUN:   --spellings=prefetch,prefetch-no-runtime %s %S/Inputs/Large.h \
// RUN:   | FileCheck %s

#include "Large.h"

static cudaStream_t newStream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

static void advance(int *values, cudaStream_t queue) {
  bump<<<1, 32, 0, queue>>>(values, Count);
}

// CHECK-LABEL: == prefetch streams.cu
// CHECK-LABEL: void oneStream
// CHECK: memshift::prefetch(x, Bytes, stream);
// CHECK-NEXT: for (int step
void oneStream() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  const cudaStream_t stream = newStream();
  for (int step = 0; step < 3; ++step)
    advance(x, stream);
  cudaStreamSynchronize(stream);
  show(x, Count);
}

__global__ void bumpFrom(int *values, int first) {
  values[first + blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

// CHECK-LABEL: void chunks
// CHECK: memshift::prefetch(x + first, {{.*}}, streams[s]);
void chunks() {
  int *x;
  cudaMallocManaged(&x, 2 * Bytes);
  cudaStream_t streams[2] = {newStream(), newStream()};
  for (int s = 0; s < 2; ++s) {
    const int first = s * Count;
    bumpFrom<<<Count / 1024, 1024, 0, streams[s]>>>(x, first);
  }
  for (int s = 0; s < 2; ++s) {
    cudaStreamSynchronize(streams[s]);
    show(x + s * Count, Count);
  }
}

// Neither stream waits for the other's prefetch.
void sharedInput() {
  int *in, *a, *b;
  cudaMallocManaged(&in, Bytes);
  cudaMallocManaged(&a, Bytes);
  cudaMallocManaged(&b, Bytes);
  ramp(in, Count);
  cudaStream_t left = newStream(), right = newStream();
  twice<<<1, 32, 0, left>>>(in, a, Count);
  twice<<<1, 32, 0, right>>>(in, b, Count);
  cudaDeviceSynchronize();
  printf("%d\n", a[3] + b[4]);
}

void fromDeviceToDevice() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  bump<<<1, 32>>>(x, Count);
  cudaDeviceSynchronize();
  cudaSetDevice(1);
  for (int step = 0; step < 3; ++step)
    bump<<<1, 32>>>(x, Count);
  cudaDeviceSynchronize();
  show(x, Count);
}

void aHalfOnEachDevice() {
  int *x;
  cudaMallocManaged(&x, 2 * Bytes);
  for (int device = 0; device < 2; ++device) {
    cudaSetDevice(device);
    bump<<<1, 32>>>(x + device * Count, Count);
  }
  for (int device = 0; device < 2; ++device) {
    cudaSetDevice(device);
    cudaDeviceSynchronize();
  }
  show(x, 2 * Count);
}

void captured() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  const cudaStream_t stream = newStream();
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  bump<<<1, 32, 0, stream>>>(x, Count);
  printf("%d\n", int(cudaStreamEndCapture(stream, &graph)));
  cudaGraphInstantiateWithFlags(&runnable, graph, 0);
  cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
  show(x, Count);
}

void streamOnlyIfNeeded() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  const int steps = opaque(0);
  cudaStream_t stream = newStream();
  if (steps == 0)
    cudaStreamDestroy(stream);
  for (int step = 0; step < steps; ++step)
    bump<<<1, 32, 0, stream>>>(x, Count);
  puts("done");
}

struct Batch {
  cudaStream_t stream;
  int pending;

  void close() { cudaStreamDestroy(stream); }
  void flush(int *values) const {
    for (int step = 0; step < pending; ++step)
      bump<<<1, 32, 0, stream>>>(values, Count);
  }
};

void flushedAfterClosing() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  Batch batch = {newStream(), opaque(0)};
  batch.close();
  batch.flush(x);
  puts("done");
}

struct Rotation {
  cudaStream_t streams[2];
  int turns = 0;

  operator cudaStream_t() { return streams[turns++ % 2]; }
};

void conversionWithAnEffect() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  Rotation next;
  for (cudaStream_t &stream : next.streams)
    cudaStreamCreate(&stream);
  bump<<<1, 32, 0, next>>>(x, Count);
  cudaDeviceSynchronize();
  printf("%d\n", next.turns);
}

int main(int argc, char **argv) {
  SCENARIO(oneStream);          // at most 2 prefetches, 0 host faults
  SCENARIO(chunks);             // at most 524288 bytes prefetched
  SCENARIO(sharedInput);        // at most 4 prefetches
  SCENARIO(fromDeviceToDevice); // at most 3 prefetches, 0 host faults
  SCENARIO(aHalfOnEachDevice);  // at most 524288 bytes prefetched
  SCENARIO(captured);           // at most 2 prefetches
  SCENARIO(streamOnlyIfNeeded); // at most 0 prefetches
  SCENARIO(flushedAfterClosing);
  SCENARIO(conversionWithAnEffect);
}
