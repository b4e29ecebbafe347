// Thrust and CUB: the text, and what is refused. The programs in test/Libraries
// check results.
//
// RUN: %compare --no-run --spellings=tracked %s -- --extended-lambda \
// RUN:   | FileCheck %s

#include "Scenarios.h"
#include <cub/device/device_reduce.cuh>
#include <thrust/copy.h>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

// CHECK-DAG: 'rerouted' stays managed: it is passed to 'for_each'
// CHECK-DAG: 'unwrapped' stays managed: it is passed to 'raw_pointer_cast'

// CHECK-LABEL: void policies()
// CHECK:      thrust::sort(thrust::device, memshift::inout(a), memshift::inout(a) + N);
// CHECK-NEXT: int *top = memshift::hostAddress(thrust::max_element(thrust::device, memshift::in(a), memshift::in(a) + N));
// CHECK:      memshift::hostWrite(a);
// CHECK-NEXT: thrust::sort(a, a + N);
// CHECK:      thrust::reduce(thrust::host, a, a + N)
void policies() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  thrust::sort(thrust::device, a, a + N);
  int *top = thrust::max_element(thrust::device, a, a + N);
  printf("%d at %d\n", *top, int(top - a));
  thrust::sort(a, a + N);
  printf("%d\n", thrust::reduce(thrust::host, a, a + N));
}

struct Lookup {
  const int *table;
  __device__ int operator()(int i) const { return table[i % 7]; }
};

// CHECK: thrust::transform(thrust::device, memshift::in(keys), memshift::in(keys) + N, memshift::inout(found), memshift::deepIn(Lookup{table}));
// CHECK: auto &c_found = memshift::captureInout(found);
void functors() {
  int *keys, *table, *found;
  cudaMallocManaged(&keys, BYTES);
  cudaMallocManaged(&table, BYTES);
  cudaMallocManaged(&found, BYTES);
  ramp(keys, N);
  ramp(table, N);
  thrust::transform(thrust::device, keys, keys + N, found, Lookup{table});
  show(found, N);
  thrust::for_each_n(thrust::counting_iterator<int>(0), N,
                     [=] __device__(int i) { found[i] += i; });
  show(found, N);
}

// CHECK:      thrust::device_ptr<int> first(memshift::address(a));
// CHECK:      memshift::inout(a);
// CHECK-NEXT: thrust::sort(first, first + N);
// CHECK:      thrust::device_pointer_cast(memshift::in(a + N))
void devicePointers() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  thrust::device_ptr<int> first(a);
  for (int round = 0; round < 2; ++round) {
    a[round] = 9 - round;
    thrust::sort(first, first + N);
  }
  show(a, N);
  printf("%d\n", thrust::reduce(thrust::device_pointer_cast(a),
                                thrust::device_pointer_cast(a + N)));
}

void pointerComesBack() {
  int *unwrapped;
  cudaMallocManaged(&unwrapped, BYTES); // @refused
  thrust::device_ptr<int> first(unwrapped);
  thrust::sort(first, first + N);
  show(thrust::raw_pointer_cast(first), N);
}

// CHECK: cub::DeviceReduce::Sum(scratch, bytes, memshift::in(a, stream), memshift::inout(sum, stream), N, stream);
void blocks() {
  int *a, *sum;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&sum, sizeof(int));
  ramp(a, N);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  void *scratch;
  size_t bytes = 1 << 20;
  cudaMalloc(&scratch, bytes);
  cub::DeviceReduce::Sum(scratch, bytes, a, sum, N, stream);
  cudaStreamSynchronize(stream);
  printf("%d\n", *sum);
}

// CHECK: memshift::deep{{.*}}(Step<int *>{cells})
template <typename Pointer> struct Step {
  Pointer cells;
  __host__ __device__ void operator()(int i) const { cells[i] += i; }
};

void functorDoesNotChooseTheSide() {
  int *cells;
  cudaMallocManaged(&cells, BYTES); // @converted
  ramp(cells, N);
  const thrust::counting_iterator<int> first(0);
  thrust::for_each(first, first + N, Step<int *>{cells});
  show(cells, N);
}

// Thrust calls this in place of its own for_each.
struct Rerouting : thrust::device_execution_policy<Rerouting> {};
template <typename Iterator, typename Function>
Iterator for_each(Rerouting, Iterator first, Iterator last, Function run) {
  for (; first != last; ++first)
    run(*first);
  return last;
}

struct Halve {
  __host__ __device__ void operator()(int &value) const { value /= 2; }
};

void policyWithItsOwnAlgorithm() {
  int *rerouted;
  cudaMallocManaged(&rerouted, BYTES); // @refused
  ramp(rerouted, N);
  thrust::for_each(Rerouting(), rerouted, rerouted + N, Halve());
  show(rerouted, N);
}

__managed__ int seed;
__managed__ int descending; // @refused

struct Seeded {
  int id;
  Seeded() = default;
  __device__ Seeded(int from) : id(from + seed) {}
};

template <> struct cuda::std::less<Seeded> {
  __device__ bool operator()(const Seeded &a, const Seeded &b) const {
    return descending ? b.id < a.id : a.id < b.id;
  }
};

// CHECK-LABEL: void constructorsAndSpecializations()
// CHECK:      memshift::in(&h_seed);
// CHECK-NEXT: thrust::copy(
void constructorsAndSpecializations() {
  int *ids;
  Seeded *items;
  cudaMallocManaged(&ids, BYTES);
  cudaMallocManaged(&items, BYTES);
  seed = descending = 1;
  thrust::copy(thrust::device, ids, ids + N, items);
  thrust::max_element(thrust::device, items, items + N);
}

// No argument of the call leads to the variables that these operators read.
__managed__ int weights[Capacity];
__managed__ int bonus;

struct Item {
  int id;
};

__device__ bool operator<(const Item &a, const Item &b) {
  return weights[a.id] < weights[b.id];
}

struct AddBonus {
  __device__ void operator()(Item &item) const { item.id += bonus; }
};
struct Inherits : AddBonus {};

// CHECK-LABEL: void operatorsOfElements()
// CHECK:      memshift::in(h_weights);
// CHECK-NEXT: thrust::max_element(
// CHECK:      memshift::in(&h_bonus);
// CHECK:      thrust::for_each(
void operatorsOfElements() {
  Item *items;
  cudaMallocManaged(&items, BYTES);
  weights[0] = bonus = 1;
  thrust::max_element(thrust::device, items, items + N);
  thrust::for_each(thrust::device, items, items + N, Inherits());
}

int main(int argc, char **argv) {
  SCENARIO(operatorsOfElements);
  SCENARIO(policyWithItsOwnAlgorithm);
  SCENARIO(policies);
  SCENARIO(functors);
  SCENARIO(devicePointers);
  SCENARIO(pointerComesBack);
  SCENARIO(blocks);
  SCENARIO(functorDoesNotChooseTheSide);
}
