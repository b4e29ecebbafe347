// How a prefetch finds its pointer and its size.
//
// RUN: %compare --spellings=prefetch,prefetch-no-runtime %s %S/Inputs/Large.h \
// RUN:   | FileCheck %s

#include "Large.h"
#include <memory>
#include <vector>

struct Pair {
  int *from, *to, *unused;
  int count;
};

__global__ void byValue(Pair pair) {
  for (int i = threadIdx.x; i < pair.count; i += blockDim.x)
    pair.to[i] = pair.from[i] + 1;
}

__global__ void byPointer(const Pair *pair) {
  for (int i = threadIdx.x; i < pair->count; i += blockDim.x)
    pair->to[i] = pair->from[i] + 1;
}

static void runPair(Pair pair) { byValue<<<1, 32>>>(pair); }

// CHECK-LABEL: == prefetch names.cu
// CHECK-LABEL: void fields
// CHECK: memshift::prefetch(pair.from, Bytes);
void fields() {
  Pair pair{nullptr, nullptr, nullptr, Count};
  cudaMallocManaged(&pair.from, Bytes);
  cudaMallocManaged(&pair.to, Bytes);
  cudaMallocManaged(&pair.unused, Bytes); // @unchanged
  ramp(pair.from, Count);
  for (int step = 0; step < 3; ++step)
    runPair(pair);
  cudaDeviceSynchronize();
  show(pair.to, Count);
}

// Without concurrent access, the host may not read the struct while a kernel
// runs.
// CHECK-LABEL: void fieldsInManagedMemory
// CHECK: if (memshift::canPrefetch()) memshift::prefetch(pair->from, Bytes);
void fieldsInManagedMemory() {
  Pair *pair;
  int *other;
  cudaMallocManaged(&other, Bytes);
  cudaMallocManaged(&pair, sizeof *pair); // @unchanged
  cudaMallocManaged(&pair->from, Bytes);
  cudaMallocManaged(&pair->to, Bytes);
  pair->count = Count;
  ramp(pair->from, Count);
  bump<<<1, 32>>>(other, Count);
  for (int step = 0; step < 3; ++step)
    byPointer<<<1, 32>>>(pair);
  cudaDeviceSynchronize();
  show(pair->to, Count);
}

__device__ int *table;
__managed__ int fixed[Count];

__global__ void fromGlobals() {
  for (int i = threadIdx.x; i < Count; i += blockDim.x)
    fixed[i] = table[i] + 1;
}

// CHECK-LABEL: void deviceGlobals
// CHECK-DAG: memshift::prefetch(values, Bytes);
// CHECK-DAG: memshift::prefetch(fixed, sizeof fixed);
void deviceGlobals() {
  int *values;
  cudaMallocManaged(&values, Bytes);
  ramp(values, Count);
  cudaMemcpyToSymbol(table, &values, sizeof values);
  fromGlobals<<<1, 32>>>();
  cudaDeviceSynchronize();
  show(fixed, Count);
}

static int *state;

// CHECK-LABEL: static void setUp
// CHECK: memshift::mallocManaged(&state, count * sizeof(int));
static void setUp() {
  int count = opaque(Count);
  cudaMallocManaged(&state, count * sizeof(int)); // @runtime
}

// CHECK-LABEL: void sizeOutOfScope
// CHECK: memshift::prefetchAll(state);
void sizeOutOfScope() {
  setUp();
  scatter<<<1, 32>>>(state);
  cudaDeviceSynchronize();
  printf("%d\n", state[7]);
}

void sizeHasChanged() {
  int *x;
  size_t bytes = opaque(Bytes);
  cudaMallocManaged(&x, bytes); // @runtime
  bytes /= 4;
  scatter<<<1, 32>>>(x);
  cudaDeviceSynchronize();
  printf("%d %zu\n", x[7], bytes);
}

template <typename T> static T *allocate(int count) {
  T *memory;
  cudaMallocManaged(&memory, count * sizeof(T));
  return memory;
}

void fromHelper() {
  const int count = opaque(Count);
  int *a = allocate<int>(count), *b = allocate<int>(count);
  scatter<<<1, 32>>>(a);
  scatter<<<1, 32>>>(b);
  cudaDeviceSynchronize();
  show(b, count);
}

// CHECK-LABEL: void onlyAPart
// CHECK: memshift::prefetch(x + Count, Count * sizeof *x);
// CHECK: memshift::prefetchToHost(x + Count, Count * sizeof *x);
void onlyAPart() {
  int *x;
  cudaMallocManaged(&x, 8 * Bytes);
  bump<<<1, 32>>>(x + Count, Count);
  cudaDeviceSynchronize();
  show(x + Count, Count);
}

void partThenAll() {
  int *x;
  cudaMallocManaged(&x, 4 * Bytes);
  bump<<<1, 32>>>(x, Count);
  bump<<<1, 32>>>(x, Count);
  bump<<<1, 32>>>(x, 4 * Count);
  cudaDeviceSynchronize();
  printf("%d\n", x[7]);
}

struct Release {
  void operator()(int *memory) const { cudaFree(memory); }
};

void smartPointer() {
  const int count = opaque(Count);
  std::unique_ptr<int, Release> owner(allocate<int>(count));
  for (int step = 0; step < 3; ++step)
    bump<<<1, 32>>>(owner.get(), count);
  cudaDeviceSynchronize();
  printf("%d\n", owner.get()[7]);
}

class Field {
public:
  explicit Field(int count) : count(count) {
    cudaMallocManaged(&cells, count * sizeof(int));
  }
  ~Field() { cudaFree(cells); }
  void step() { bump<<<1, 32>>>(cells, count); }
  void print() const {
    cudaDeviceSynchronize();
    show(cells, count);
  }

private:
  int *cells;
  int count;
};

void members() {
  Field field(opaque(Count));
  field.step();
  field.print();
}

void sizeInFreedMemory() {
  int *x, *count = new int(opaque(Count));
  cudaMallocManaged(&x, *count * sizeof(int)); // @runtime
  delete count;
  scatter<<<1, 32>>>(x);
  cudaDeviceSynchronize();
  printf("%d\n", x[7]);
}

void lastOfNone() {
  Pair *pairs[1] = {new Pair}, **list = pairs;
  cudaMallocManaged(&pairs[0]->to, Bytes);
  const int count = opaque(0);
  for (int step = 0; step < count; ++step)
    bump<<<1, 32>>>(list[count - 100000000]->to, Count);
  puts("done");
}

__global__ void smooth(int *values, int count, int reach) {
  for (int i = threadIdx.x; i < count; i += blockDim.x)
    values[i] = values[i - reach] + values[i + reach];
}

void reachesBackwards() {
  int *x;
  cudaMallocManaged(&x, 3 * Bytes);
  smooth<<<1, 32>>>(x + Count, Count, Count);
  cudaDeviceSynchronize();
  printf("%d\n", x[Count]);
}

void byArray() {
  int *x, count = Count;
  cudaMallocManaged(&x, Bytes);
  void *arguments[] = {&x, &count};
  cudaLaunchKernel((void *)bump, 1, 32, arguments, 0, 0);
  cudaDeviceSynchronize();
  show(x, Count);
}

void inAVector() {
  std::vector<int *> buffers;
  for (int i = 0; i < 2; ++i)
    buffers.push_back(allocate<int>(Count));
  for (int i = 0; i < 2; ++i)
    bump<<<1, 32>>>(buffers[i], Count);
  cudaDeviceSynchronize();
  printf("%d\n", buffers[1][7]);
}

int main(int argc, char **argv) {
  SCENARIO(fields);                // at most 3 prefetches, 0 host faults
  SCENARIO(fieldsInManagedMemory); // at most 4 prefetches, 1 host faults
  SCENARIO(deviceGlobals);         // at most 3 prefetches, 0 host faults
  SCENARIO(sizeOutOfScope);        // at most 1 prefetches
  SCENARIO(sizeHasChanged);        // at most 1 prefetches
  SCENARIO(fromHelper);            // at most 3 prefetches, 0 host faults
  SCENARIO(onlyAPart);    // at most 262144 bytes prefetched, 0 host faults
  SCENARIO(partThenAll);  // at most 2 prefetches
  SCENARIO(smartPointer); // at most 1 prefetches
  SCENARIO(members);      // at most 2 prefetches, 0 host faults
  SCENARIO(sizeInFreedMemory);
  SCENARIO(lastOfNone);
  SCENARIO(reachesBackwards);
  SCENARIO(byArray); // at most 2 prefetches, 0 host faults
  SCENARIO(inAVector);
}

// CHECK-LABEL: == prefetch-no-runtime
// CHECK: warning: 'state' is not prefetched: it has a size that cannot be named here, so it needs the runtime
