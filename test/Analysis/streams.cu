// Streams, races, threads and page moves of one program.
// DEFINE: %{dump} = %memshift to-explicit %s --dump-analysis
// RUN: %{dump}=streams | FileCheck %s --check-prefix=STREAMS
// RUN: %{dump}=races | FileCheck %s --check-prefix=RACES
// RUN: %{dump}=threads | FileCheck %s --check-prefix=THREADS
// RUN: %{dump}=migration | FileCheck %s --check-prefix=PAGES

#include <pthread.h>

constexpr int Count = 1 << 20;

__global__ void twice(float *values) { values[blockIdx.x] *= 2; }

void *work(void *values) {
  twice<<<Count, 1>>>(static_cast<float *>(values));
  return nullptr;
}

int main() {
  float *x, *y;
  cudaMallocManaged(&x, Count * sizeof(float));
  cudaMallocManaged(&y, Count * sizeof(float));
  cudaStream_t one, many[2];
  cudaEvent_t done;
  cudaStreamCreate(&one);
  cudaEventCreate(&done);
  // PAGES-DAG: :[[@LINE+3]]: faults in {'x'}
  // PAGES-DAG: :[[@LINE+2]]: prefetch {'x'} to the device
  // STREAMS: :[[@LINE+1]]: must await nothing, {{.*}}, stream [[#ONE:]]{{$}}
  twice<<<Count, 1, 0, one>>>(x);
  // RACES: :[[@LINE+1]]: missing wait {'x'}
  x[0] = 1;
  cudaEventRecord(done, one);
  // STREAMS: :[[@LINE+1]]: must await nothing, may await event
  while (cudaEventQuery(done) != cudaSuccess) {
  }
  // STREAMS: :[[@LINE+1]]: must await stream, {{.*}}, stream [[#ONE]]{{$}}
  cudaStreamSynchronize(one);
  for (int i = 0; i < 2; ++i) {
    cudaStreamCreate(&many[i]);
    // STREAMS: :[[@LINE+1]]: {{.*}} (not unique)
    twice<<<Count, 1, 0, many[i]>>>(x);
  }
  // STREAMS: :[[@LINE+1]]: must await device
  cudaDeviceSynchronize();
  float sum = 0;
  // PAGES-DAG: :[[@LINE+1]]: prefetch {'x'} to the host
  for (int i = 0; i < Count; ++i)
    sum += x[i];

  cudaGraph_t graph;
  cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
  // RACES: :[[@LINE+2]]: recorded {'x'}
  // STREAMS: :[[@LINE+1]]: {{.*}}, in a capture
  twice<<<Count, 1, 0, one>>>(x);
  cudaStreamEndCapture(one, &graph);

  pthread_t thread;
  // THREADS: :[[@LINE+1]]: uses {'y'}, {{.*}} contested {'y'}
  pthread_create(&thread, nullptr, work, y);
  y[0] = sum;
  pthread_join(thread, nullptr);
  // STREAMS: :[[@LINE+1]]: must await nothing, may await device
  cudaFree(x);
}
