// A construct that is not modelled refuses the buffers that it can reach.
//
// RUN: %compare --spellings=default --expect=refused %s -- --extended-lambda \
// RUN:   | FileCheck %s

#include "Scenarios.h"
#include <pthread.h>
#include <setjmp.h>

// CHECK-DAG: warning: 'inside' stays managed: {{.*}}[pointer-in-memory]
// CHECK-DAG: warning: 'counter' stays managed: it is a __managed__ variable

struct Span {
  int *data;
};
__global__ void bySpan(Span span) { span.data[threadIdx.x] += 1; }

void structArgument() {
  int *inside;
  cudaMallocManaged(&inside, BYTES);
  ramp(inside, N);
  bySpan<<<1, N>>>(Span{inside});
  cudaDeviceSynchronize();
  show(inside, N);
}

void memberAsAnArgument() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @converted
  Span span{a};
  ramp(a, N);
  bump<<<1, N>>>(span.data);
  cudaDeviceSynchronize();
  show(a, N);
}

__global__ void byTable(int **rows) { rows[0][threadIdx.x] += 1; }

void tableOfPointers() {
  int *row;
  cudaMallocManaged(&row, BYTES);
  int **table;
  cudaMallocManaged(&table, sizeof(int *)); // @any
  table[0] = row;
  ramp(row, N);
  byTable<<<1, N>>>(table);
  cudaDeviceSynchronize();
  show(row, N);
}

void tableInPinnedMemory() {
  int *row;
  cudaMallocManaged(&row, BYTES);
  int **table;
  cudaMallocHost(&table, sizeof(int *));
  table[0] = row;
  byTable<<<1, N>>>(table);
  cudaDeviceSynchronize();
  show(row, N);
}

void tableInDeviceMemory() {
  int *row;
  cudaMallocManaged(&row, BYTES);
  int **table;
  cudaMalloc(&table, sizeof(int *));
  cudaMemcpy(table, &row, sizeof row, cudaMemcpyHostToDevice);
  byTable<<<1, N>>>(table);
  cudaDeviceSynchronize();
  show(row, N);
}

template <typename Body> __global__ void forEach(Body body) {
  body(threadIdx.x);
}

void deviceLambda() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  forEach<<<1, N>>>([=] __device__(int i) { a[i] = i; });
  cudaDeviceSynchronize();
  show(a, N);
}

__managed__ int counter; // @refused
__global__ void tally(int *values) { atomicAdd(&counter, values[threadIdx.x]); }

void managedVariable() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @converted
  ramp(a, N);
  tally<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", counter);
}

void launchByCall() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  void *arguments[] = {&a};
  cudaLaunchKernel((void *)bump, 1, N, arguments, 0, 0);
  cudaDeviceSynchronize();
  show(a, N);
}

void capturedGraph() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  cudaStream_t s;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&s);
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  bump<<<1, N, 0, s>>>(a);
  cudaStreamEndCapture(s, &graph);
  cudaGraphInstantiate(&ready, graph, 0);
  for (int i = 0; i < 2; ++i) {
    a[i] = 9;
    cudaGraphLaunch(ready, s);
    cudaStreamSynchronize(s);
  }
  show(a, N);
}

void hostCallback() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  bump<<<1, N>>>(a);
  cudaLaunchHostFunc(0, [](void *values) { ramp((int *)values, 9); }, a);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void *work(void *values) {
  bump<<<1, N>>>((int *)values);
  cudaDeviceSynchronize();
  return nullptr;
}

void hostThread() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  pthread_t thread;
  pthread_create(&thread, nullptr, work, a);
  pthread_join(thread, nullptr);
  show(a, N);
}

void inlineAssembly() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  asm volatile("" : : "r"(a) : "memory");
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(structArgument);
  SCENARIO(memberAsAnArgument);
  SCENARIO(tableOfPointers);
  SCENARIO(tableInPinnedMemory);
  SCENARIO(tableInDeviceMemory);
  SCENARIO(deviceLambda);
  SCENARIO(managedVariable);
  SCENARIO(launchByCall);
  SCENARIO(capturedGraph);
  SCENARIO(hostCallback);
  SCENARIO(hostThread);
  SCENARIO(inlineAssembly);
}
