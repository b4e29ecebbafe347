// Pointers that pass through the standard library, and buffers that a clause of
// OpenMP reads.
//
// RUN: %compare --spellings=default %s -- -Xcompiler -fopenmp | FileCheck %s

#include "Scenarios.h"
#include <cuda/atomic>
#include <cuda/std/span>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <unordered_map>

static void advance(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
}

void addressOfAPointer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int **place = std::addressof(a);
  advance(a);
  show(*place, N);
}

void inAMap() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  std::map<std::string, int *> fields{{"density", a}, {"spare", nullptr}};
  fields.erase("spare");
  advance(fields["density"]);
  for (const auto &[name, values] : fields)
    values[name.size()] = 5;
  advance(a);
  show(fields.rbegin()->second, N);
}

void inAList() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  std::list<int *> waiting{a}, done;
  done.splice(done.end(), waiting);
  advance(a);
  show(done.back(), N);
}

// CHECK-DAG: warning: {{.*}} it has its address read as plain bytes
void inTheBytesOfAString() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  std::string wire;
  wire.append(reinterpret_cast<const char *>(&a), sizeof(int *));
  int *received;
  memcpy(static_cast<void *>(&received), wire.data(), sizeof(int *));
  advance(a);
  show(received, N);
}

void threadTakesReferences() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  advance(a);
  int *kept = nullptr;
  std::thread worker(
      [](int *&to, int *const &from) {
        show(from, N);
        to = from;
      },
      std::ref(kept), a);
  worker.join();
  advance(kept);
  show(kept, N);
}

struct Slice {
  Slice(int *values) : values(values) {}
  int *values;
};

static void showSlice(Slice slice) { show(slice.values, N); }

void threadConvertsItsArgument() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  advance(a);
  std::thread worker(showSlice, a);
  worker.join();
}

// CHECK-DAG: warning: {{.*}} it may be read by a clause of an OpenMP directive
void readByAClause() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  advance(a);
  int count = 0;
#pragma omp parallel num_threads(a[2] + 1) reduction(+ : count)
  ++count;
  printf("%d\n", count);
}

struct Grid {
  int size;
  int *values;
};

void clausesThatReadNoBuffer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  advance(a);
  const Grid own{N, a};
  const Grid *grid = &own;
#pragma omp parallel for if (a && 2 * grid->size > 9) schedule(static, 4)
  for (int i = 0; i < grid->size; ++i)
    grid->values[i] *= 3;
  show(a, N);
}

void pointersAsKeys() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  const std::map<int *, int> ordered{{a, 1}};
  const std::unordered_map<int *, int> hashed{{a, 2}};
  advance(ordered.begin()->first);
  show(hashed.find(a)->first, N);
}

struct Options {
  int *values;
  long rounds;
  bool isVerbose;
};

static void twiceOver(const std::function<void()> &body) {
  std::function<void()> copy = body;
  copy();
  body();
}

// No functor is taken for another of the same signature.
void functorsOfManyShapes() {
  Options options{nullptr, 2, true};
  cudaMallocManaged(&options.values, BYTES);
  int *a = options.values;
  twiceOver([a] { advance(a); });
  twiceOver([rounds = options.rounds] { printf("%ld\n", rounds); });
  twiceOver([&options] { printf("%d\n", options.isVerbose); });
  twiceOver([options, a] { show(a, options.rounds); });
  twiceOver([a]() mutable { printf("%d\n", *++a); });
}

using Counter = cuda::atomic<int, cuda::thread_scope_device>;

__global__ void tally(Counter *total, int *bins) {
  total->fetch_add(2);
  cuda::atomic_ref<int>(cuda::std::span<int>(bins, 2)[threadIdx.x % 2]) += 1;
}

void atomicsOfTheToolkit() {
  Counter *total;
  int *bins;
  cudaMallocManaged(&total, sizeof(Counter));
  cudaMallocManaged(&bins, BYTES);
  new (total) Counter(5);
  for (int round = 0; round < 2; ++round) {
    tally<<<1, 9>>>(total, bins);
    cudaDeviceSynchronize();
    total->compare_exchange_strong(bins[1], 0);
    printf("%d %d\n", ++*total, cuda::atomic_ref<int>(*bins).load());
  }
  show(bins, N);
}

int main(int argc, char **argv) {
  SCENARIO(addressOfAPointer);
  SCENARIO(inAMap);
  SCENARIO(inAList);
  SCENARIO(inTheBytesOfAString);
  SCENARIO(threadTakesReferences);
  SCENARIO(threadConvertsItsArgument);
  SCENARIO(readByAClause);
  SCENARIO(clausesThatReadNoBuffer);
  SCENARIO(pointersAsKeys);
  SCENARIO(functorsOfManyShapes);
  SCENARIO(atomicsOfTheToolkit);
}
