// Launches that take an array of arguments, and launches that a graph records.
//
// RUN: %compare --spellings=default --expect=tracked %s | FileCheck %s

#include "Scenarios.h"

// CHECK-DAG: 'edited' stays managed:
// CHECK-DAG: 'touched' stays managed: it is used while a stream is being captured

__global__ void add(const int *from, int *to, int by) {
  to[threadIdx.x] += from[threadIdx.x] + by;
}

// CHECK-LABEL: void byArray()
// CHECK-NOT:   void *arguments[]
// CHECK:       memshift::arguments(memshift::in(a, stream), memshift::inout(b, stream), by)
void byArray() {
  int *a, *b, by = 0;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  void *arguments[] = {(void *)&a, &b, &by};
  for (; by < 3; ++by)
    cudaLaunchKernel((void *)add, 1, N, arguments, 0, stream);
  cudaLaunchCooperativeKernel((void *)add, 1, N, arguments, 0, stream);
  cudaDeviceSynchronize();
  show(b, N);
}

void arrayThatChanges() {
  int *edited;
  cudaMallocManaged(&edited, BYTES); // @refused
  void *arguments[1];
  arguments[0] = &edited;
  cudaLaunchKernel((void *)bump, 1, N, arguments, 0, 0);
  cudaDeviceSynchronize();
  show(edited, N);
}

// CHECK: memshift::graphInstantiate(&ready, graph, 0);
// CHECK: memshift::graphLaunch(ready, stream);
void capturedGraph() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add<<<1, N, 0, stream>>>(a, b, 1);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph, 0);
  for (int i = 0; i < 3; ++i) {
    a[i] = 9;
    cudaGraphLaunch(ready, stream);
    cudaStreamSynchronize(stream);
    show(b, N);
  }
}

void hostWritesDuringCapture() {
  int *touched;
  cudaMallocManaged(&touched, BYTES); // @refused
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  bump<<<1, N, 0, stream>>>(touched);
  touched[0] = 5;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph, 0);
  cudaGraphLaunch(ready, stream);
  cudaStreamSynchronize(stream);
  show(touched, N);
}

void capturedCopies() {
  int *a, *b, *pinned;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  cudaMallocHost(&pinned, BYTES);
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(b, 0, BYTES / 2, stream);
  cudaMemcpyAsync(a, pinned, BYTES / 2, cudaMemcpyDefault, stream);
  add<<<1, N, 0, stream>>>(a, b, 1);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph, 0);
  for (int i = 0; i < 3; ++i) {
    ramp(pinned, N);
    pinned[i] = a[N - 1 - i] = b[i] = 9;
    cudaGraphLaunch(ready, stream);
    cudaStreamSynchronize(stream);
    show(a, N);
    show(b, N);
  }
}

void captureInsideTry() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  try {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    const int threads = N;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    bump<<<1, threads, 0, stream>>>(a);
    cudaStreamEndCapture(stream, &graph);
    if (cudaGraphInstantiate(&ready, graph, 0) != cudaSuccess)
      throw 1;
    cudaGraphLaunch(ready, stream);
  } catch (int) {
    puts("no graph");
  }
  cudaStreamSynchronize(stream);
  show(a, N);
}

struct Pair {
  int *from, *to;
};
__global__ void addPair(Pair pair, long by) {
  pair.to[threadIdx.x] += pair.from[threadIdx.x] + by;
}

void byConfig() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  cudaLaunchConfig_t config = {};
  config.gridDim = 1;
  config.blockDim = N - 1;
  cudaStreamCreateWithFlags(&config.stream, cudaStreamNonBlocking);
  ramp(a, N);
  cudaLaunchKernelEx(&config, add, a, b + 1, 3);
  const Pair back{b, a};
  cudaLaunchKernelEx(&config, addPair, back, 2);
  cudaStreamSynchronize(config.stream);
  show(a, N);
  show(b, N);
}

int main(int argc, char **argv) {
  SCENARIO(byArray); // at most 2048 bytes
  SCENARIO(arrayThatChanges);
  SCENARIO(capturedGraph);
  SCENARIO(hostWritesDuringCapture);
  SCENARIO(capturedCopies);
  SCENARIO(captureInsideTry);
  SCENARIO(byConfig);
}
