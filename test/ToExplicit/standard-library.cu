// Pointers that pass through the standard library, and buffers that a clause of
// OpenMP reads.
//
// RUN: %compare --spellings=default %s -- -Xcompiler -fopenmp | FileCheck %s

#include "Scenarios.h"
#include <list>
#include <map>
#include <memory>
#include <string>
#include <thread>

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

int main(int argc, char **argv) {
  SCENARIO(addressOfAPointer);
  SCENARIO(inAMap);
  SCENARIO(inAList);
  SCENARIO(inTheBytesOfAString);
  SCENARIO(threadTakesReferences);
  SCENARIO(threadConvertsItsArgument);
  SCENARIO(readByAClause);
  SCENARIO(clausesThatReadNoBuffer);
}
