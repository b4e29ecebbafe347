// A __managed__ variable becomes a __device__ one, with a mirror for the host.
//
// RUN: %compare --spellings=default --expect=tracked %s | FileCheck %s

#include "Scenarios.h"

// CHECK-DAG: 'shared' stays managed: it is named by a function that runs on both sides
// CHECK-DAG: 'symbol' stays managed: it is copied as a symbol

// CHECK:      __device__ int low = 5, high = 90;
// CHECK-NEXT: static auto &h_low = memshift::mirror(low, "low");
// CHECK-NEXT: static auto &h_high = memshift::mirror(high, "high");
// CHECK-NEXT: __device__ int hits;
__managed__ int low = 5, high = 90;
__device__ __managed__ int hits;

__device__ bool isInside(int value) { return low < value && value < high; }
__global__ void count(const int *values) {
  atomicAdd(&hits, isInside(values[threadIdx.x]));
}

// CHECK:      memshift::inout(&h_hits);
// CHECK-NEXT: count<<<1, N>>>(d_a);
void scalars() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  ramp(a, N);
  for (int round = 0; round < 3; ++round) {
    count<<<1, N>>>(a);
    cudaDeviceSynchronize();
    printf("%d in %d..%d\n", hits, low, high);
    high += 30;
  }
}

namespace data {
__managed__ int table[Capacity] = {7, 8, 9};
} // namespace data
__global__ void square() {
  data::table[threadIdx.x] *= data::table[threadIdx.x];
}

// CHECK: bump<<<1, N>>>(memshift::inout(data::h_table));
void arrayByNameAndAsAnArgument() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  square<<<1, N, 0, stream>>>();
  cudaStreamSynchronize(stream);
  show(data::table, N);
  data::table[4] = 2;
  bump<<<1, N>>>(data::table);
  square<<<1, data::table[(cudaDeviceSynchronize(), 4)]>>>();
  cudaDeviceSynchronize();
  show(data::table, sizeof data::table / sizeof(int));
}

__managed__ int *rows;
__global__ void throughPointer() { rows[threadIdx.x] += 4; }

// CHECK: memshift::deepInout(&h_rows);
void pointerToManagedMemory() {
  cudaMallocManaged(&rows, BYTES);
  ramp(rows, N);
  throughPointer<<<1, N>>>();
  cudaDeviceSynchronize();
  show(rows, N);
  cudaFree(rows);
}

// CHECK:     __device__ int scratch;
// CHECK-NOT: h_scratch
__managed__ int scratch;
__global__ void keep(int *values) { values[0] = scratch += 3; }

void deviceAlone() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @converted
  keep<<<1, 1>>>(a);
  keep<<<1, 1>>>(a);
  cudaDeviceSynchronize();
  show(a, 1);
}

__managed__ int shared; // @refused
__host__ __device__ void step() { ++shared; }
__global__ void stepOnDevice() { step(); }

void namedOnBothSides() {
  step();
  stepOnDevice<<<1, 1>>>();
  cudaDeviceSynchronize();
  printf("%d\n", shared);
}

__managed__ int symbol; // @refused

void copiedAsASymbol() {
  const int value = 12;
  cudaMemcpyToSymbol(symbol, &value, sizeof value);
  printf("%d\n", symbol);
}

__managed__ int ticks;
__global__ void tick() { ++ticks; }

void streamSetInTheStatement() {
  cudaStream_t stream;
  ticks = 3;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking),
      tick<<<1, 1, 0, stream>>>();
  cudaDeviceSynchronize();
  printf("%d\n", ticks);
}

void streamBehindATest() {
  const cudaStream_t *stream = nullptr;
  ticks = 3;
  stream ? tick<<<1, 1, 0, *stream>>>() : void();
  cudaDeviceSynchronize();
  printf("%d\n", ticks);
}

#define LAUNCH(kernel)                                                         \
  do {                                                                         \
    kernel<<<1, 1>>>();                                                        \
    cudaDeviceSynchronize();                                                   \
  } while (false)
__global__ void idle() {}
template <void (*Kernel)()> void launch() { LAUNCH(Kernel); }

void launchedByAMacro() {
  launch<tick>();
  for (int round = 0; round < 3; ++round) {
    ticks += 10;
    launch<idle>();
  }
  LAUNCH(tick);
  printf("%d\n", ticks);
}

__managed__ int steps; // @refused
__global__ void walk() { ++steps; }
#define RESTART(kernel)                                                        \
  do {                                                                         \
    steps = 5;                                                                 \
    LAUNCH(kernel);                                                            \
  } while (false)

void macroAlsoSetsIt() {
  RESTART(walk);
  printf("%d\n", steps);
}

int main(int argc, char **argv) {
  SCENARIO(scalars);
  SCENARIO(arrayByNameAndAsAnArgument);
  SCENARIO(pointerToManagedMemory);
  SCENARIO(deviceAlone);
  SCENARIO(namedOnBothSides);
  SCENARIO(copiedAsASymbol);
  SCENARIO(streamSetInTheStatement);
  SCENARIO(streamBehindATest);
  SCENARIO(launchedByAMacro);
  SCENARIO(macroAlsoSetsIt);
}
