// What is added or moved does not hold up later work, and does not read what
// earlier work has freed. A fill of managed memory goes on waiting.
//
// RUN: %compare --spellings=default %s

#include "Scenarios.h"

__device__ int signalled;

__global__ void awaitSignal(int *seen) {
  int value = 0;
  do
    value = atomicAdd(&signalled, 0);
  while (value == 0);
  *seen = value;
}

__global__ void sendSignal(const int *values) {
  atomicExch(&signalled, values[1]);
}

void print(const int *device) {
  int value = 0;
  cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
  printf("%d\n", value);
}

void gateIsOpenedByAKernel() {
  int *values, *seen;
  cudaMallocManaged(&values, BYTES); // @refused
  cudaMalloc(&seen, sizeof *seen);
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  awaitSignal<<<1, 1, 0, first>>>(seen);
  values[1] = 4;
  sendSignal<<<1, 1, 0, second>>>(values);
  cudaDeviceSynchronize();
  print(seen);
}

__global__ void relay(int role, volatile int *flag, const int *values) {
  if (role == 1)
    flag[0] = values[2];
  while (flag[0] == 0) {
  }
  flag[1] += flag[0];
}

void oneLaunchPlaysBothRoles() {
  int *values, *flag;
  cudaMallocManaged(&values, BYTES); // @refused
  cudaMalloc(&flag, 2 * sizeof *flag);
  cudaMemset(flag, 0, 2 * sizeof *flag);
  cudaStream_t streams[2];
  for (cudaStream_t &stream : streams)
    cudaStreamCreate(&stream);
  for (int role = 0; role < 2; ++role) {
    if (role == 1)
      values[2] = 7;
    relay<<<1, 1, 0, streams[role]>>>(role, flag, role ? values : nullptr);
  }
  cudaDeviceSynchronize();
  print(flag);
}

__global__ void findLargest(const int *values, int *largest) {
  int old = *largest, assumed = 0;
  do {
    assumed = old;
    old = atomicCAS(largest, assumed, max(assumed, values[threadIdx.x]));
  } while (assumed != old);
}

void retryIsNoGate() {
  int *values, *largest;
  cudaMallocManaged(&values, BYTES);
  cudaMalloc(&largest, BYTES);
  cudaMemset(largest, 0, BYTES);
  ramp(values, N);
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  bump<<<1, N, 0, first>>>(largest);
  cudaStreamSynchronize(first);
  findLargest<<<1, N, 0, second>>>(values, largest);
  findLargest<<<1, N, 0, second>>>(values, largest);
  cudaDeviceSynchronize();
  print(largest);
}

void fillsWait() {
  int *flat, *rows[2], *pinned;
  cudaMallocManaged(&flat, BYTES); // @plain
  for (int *&row : rows)
    cudaMallocManaged(&row, BYTES); // @tracked
  cudaMallocHost(&pinned, BYTES);
  ramp(flat, N);
  twice<<<1, N>>>(flat, pinned);
  cudaMemset(flat, 0, BYTES);
  show(pinned, N);
  bump<<<1, N>>>(pinned);
  cudaMemset2D(rows[1], 64, 0, 32, 4);
  show(pinned, N);
  show(rows[1], 8);
}

// It is so large that free gives its pages back.
struct Cache {
  int *values;
  char reserve[1 << 26];
};

Cache *makeCache() {
  Cache *cache = (Cache *)malloc(sizeof(Cache));
  cudaMallocManaged(&cache->values, BYTES); // @tracked
  bump<<<1, N>>>(cache->values);
  cudaDeviceSynchronize();
  return cache;
}

void report(Cache *cache, bool isKept) {
  if (!isKept)
    free(cache);
  int sum = 0;
  for (int i = 0; i < N; ++i)
    if (isKept)
      sum += cache->values[3];
  printf("%d\n", sum);
}

void calleeFreesItsArgument() {
  Cache *cache = makeCache();
  report(cache, opaque(1));
  report(cache, opaque(0));
}

int sumOf(const Cache *cache, int count) {
  int sum = 0;
  for (int i = 0; i < count; ++i)
    sum += cache->values[i];
  return sum;
}

void callerHasFreedTheArgument() {
  Cache *cache = makeCache();
  int count = N;
  for (int turn = 0; turn < 2; ++turn) {
    printf("%d\n", sumOf(cache, count));
    if (count > 0)
      free(cache);
    count = 0;
  }
}

int main(int argc, char **argv) {
  SCENARIO(gateIsOpenedByAKernel);
  SCENARIO(oneLaunchPlaysBothRoles);
  SCENARIO(retryIsNoGate);
  SCENARIO(fillsWait);
  SCENARIO(calleeFreesItsArgument);
  SCENARIO(callerHasFreedTheArgument);
}
