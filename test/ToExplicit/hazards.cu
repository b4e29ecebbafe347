// Programs on which a rewrite that looks right goes wrong, or crawls.
//
// RUN: %compare --spellings=default,tracked,no-runtime --max-copies=40 %s

#include "Scenarios.h"

__global__ void spin(volatile int *stop) {
  while (!*stop) {
  }
}

void stopFlagBehindAnotherStream() {
  int *stop;
  cudaMallocManaged(&stop, sizeof(int)); // @refused
  cudaStream_t busy, idle;
  cudaStreamCreateWithFlags(&busy, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&idle, cudaStreamNonBlocking);
  spin<<<1, 1, 0, busy>>>(stop);
  cudaStreamSynchronize(idle);
  *stop = 1;
  cudaDeviceSynchronize();
  puts("stopped");
}

void deviceOnlyThroughASum() {
  int *pair[2], result[Capacity];
  for (int i = 0; i < 2; ++i)
    cudaMallocManaged(pair + i, BYTES); // @plain
  bump<<<1, N>>>(pair[1]);
  cudaMemcpy(result, pair[1], BYTES, cudaMemcpyDeviceToHost);
  show(result, N);
}

void copyWasTheWait() {
  int *from, *to, *pinned;
  cudaMallocManaged(&from, BYTES); // @plain
  cudaMallocManaged(&to, BYTES);   // @plain
  cudaMallocHost(&pinned, BYTES);
  memset(pinned, 0, BYTES);
  twice<<<1, N>>>(from, pinned);
  cudaMemcpy(to, from, BYTES, cudaMemcpyHostToHost);
  show(pinned, N);
}

static void setThenThrow(int *values) {
  values[0] = 100;
  if (opaque(1))
    throw 1;
}

void writeBeforeAThrow() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  try {
    setThenThrow(a);
  } catch (int) {
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void overwriteBesideATry() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; ++i)
    a[i] = i;
  show(a, N);
}

struct Slab {
  int *base, *cells;
};

__global__ void mark(int *cells, int first) { cells[first + threadIdx.x] = 7; }

void indexedFromBeforeTheStart() {
  Slab slab;
  int first = opaque(4000), halo = opaque(1);
  cudaMallocManaged(&slab.base, BYTES); // @refused
  slab.cells = slab.base + (halo - first);
  mark<<<1, 8>>>(slab.cells, first);
  cudaDeviceSynchronize();
  show(slab.base, N);
}

static void bumpOnHost(int &value) { ++value; }

void differencesThatStayInside() {
  Slab slab;
  int row = opaque(2), width = opaque(16), back = opaque(3);
  cudaMallocManaged(&slab.base, BYTES); // @tracked
  int *above = slab.base + (row - 1) * width;
  mark<<<1, 8>>>(above, 0);
  cudaDeviceSynchronize();
  bumpOnHost(slab.base[width - back]);
  show(slab.base, N);
}

void checkThatFreesOnFailure() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; ++i)
    if (a[i] != i + 1) {
      cudaFree(a);
      return;
    }
  puts("right");
  cudaFree(a);
}

void rareLaunchInASweep() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int sum = 0;
  for (int i = 0; i < N; ++i) {
    sum += a[i];
    if (sum < 0) {
      bump<<<1, N>>>(a);
      cudaDeviceSynchronize();
    }
  }
  printf("%d\n", sum);
}

static int *table;

static void setUp(Slab &) {
  cudaMallocManaged(&table, BYTES); // @plain
}

void setUpOfAGlobalIsNoHelper() {
  Slab unused;
  setUp(unused);
  bump<<<1, N>>>(table);
  cudaDeviceSynchronize();
  show(table, N);
}

int main(int argc, char **argv) {
  SCENARIO(stopFlagBehindAnotherStream);
  SCENARIO(deviceOnlyThroughASum);
  SCENARIO(copyWasTheWait);
  SCENARIO(writeBeforeAThrow);
  SCENARIO(overwriteBesideATry); // at most 0 bytes
  SCENARIO(indexedFromBeforeTheStart);
  SCENARIO(differencesThatStayInside);
  SCENARIO(checkThatFreesOnFailure);
  SCENARIO(rareLaunchInASweep);
  SCENARIO(setUpOfAGlobalIsNoHelper);
}
