// A buffer that both sides use at once stays managed.
//
// RUN: %compare --spellings=default --expect=refused %s | FileCheck %s

#include "Scenarios.h"

// CHECK-DAG: warning: 'flag' stays managed: {{.*}}[concurrent-use]
// CHECK-DAG: warning: 'counter' stays managed: {{.*}}system-wide atomics

__global__ void announce(volatile int *flag) { *flag = 1; }

void hostPolls() {
  int *flag;
  cudaMallocManaged(&flag, BYTES);
  announce<<<1, 1>>>(flag);
  while (!*(volatile int *)flag) {
  }
  puts("seen");
}

__global__ void await(volatile int *go) {
  while (!*go) {
  }
}

void kernelPolls() {
  int *go;
  cudaMallocManaged(&go, BYTES);
  await<<<1, 1>>>(go);
  *go = 1;
  cudaDeviceSynchronize();
  puts("released");
}

bool isSet(int *flag) { return __atomic_load_n(flag, __ATOMIC_ACQUIRE); }

void hostPollsInAHelper() {
  int *done;
  cudaMallocManaged(&done, BYTES);
  bump<<<1, 1>>>(done);
  while (!isSet(done)) {
  }
  puts("seen");
}

__global__ void countEverywhere(int *counter) { atomicAdd_system(counter, 1); }

void systemAtomics() {
  int *counter;
  cudaMallocManaged(&counter, BYTES);
  countEverywhere<<<1, N>>>(counter);
  cudaDeviceSynchronize();
  printf("%d\n", *counter);
}

__global__ void publish(int *data, volatile int *ready) {
  *data = 42;
  __threadfence_system();
  *ready = 1;
}

void dataBehindAPinnedFlag() {
  int *data;
  cudaMallocManaged(&data, BYTES);
  int *ready;
  cudaMallocHost(&ready, sizeof(int));
  publish<<<1, 1>>>(data, ready);
  cudaDeviceSynchronize();
  printf("%d %d\n", *ready, *data);
}

// These come close, but the sides take turns.
void volatileKernelIsAwaited() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @converted
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  for (int round = 0; round < 2; ++round) {
    *a = round + 5;
    announce<<<1, 1, 0, stream>>>(a);
    cudaStreamSynchronize(stream);
  }
  show(a, 1);
}

void volatileAfterAWait() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @converted
  announce<<<1, 1>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", *(volatile int *)a);
}

__global__ void countOnTheDevice(int *total) {
  atomicAdd(total, 1);
  __threadfence();
}

void deviceAtomics() {
  int *total;
  cudaMallocManaged(&total, BYTES); // @plain
  while (*total < 600) {
    countOnTheDevice<<<1, N>>>(total);
    cudaDeviceSynchronize();
  }
  printf("%d\n", *total);
}

int main(int argc, char **argv) {
  SCENARIO(hostPolls);
  SCENARIO(kernelPolls);
  SCENARIO(hostPollsInAHelper);
  SCENARIO(systemAtomics);
  SCENARIO(dataBehindAPinnedFlag);
  SCENARIO(volatileKernelIsAwaited);
  SCENARIO(volatileAfterAWait);
  SCENARIO(deviceAtomics);
}
