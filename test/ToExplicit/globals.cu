// Buffers that globals, static locals and members hold.
//
// RUN: %compare %s | FileCheck %s

#include "Scenarios.h"

// CHECK-LABEL: == default globals.cu
// CHECK: static int *field;
// CHECK-NEXT: static int *d_field;
static int *field;
void setUp() {
  cudaMallocManaged(&field, BYTES); // @plain
  ramp(field, N);
}
void step() { bump<<<1, N>>>(field); }
void report() {
  cudaDeviceSynchronize();
  show(field, N);
}

void fileStatic() {
  setUp();
  for (int i = 0; i < 6; ++i)
    step();
  report();
  cudaFree(field);
}

namespace model {
int *state;
int count;
} // namespace model

void inNamespaceWithChangingSize() {
  model::count = N;
  cudaMallocManaged(&model::state, model::count * sizeof(int));
  ramp(model::state, N);
  model::count = 1;
  bump<<<1, N>>>(model::state);
  cudaDeviceSynchronize();
  show(model::state, N);
}

int *lazy() {
  static int *kept = nullptr;
  if (!kept)
    cudaMallocManaged(&kept, BYTES);
  return kept;
}

void staticLocal() {
  lazy()[2] = 5;
  bump<<<1, N>>>(lazy());
  cudaDeviceSynchronize();
  lazy()[3] += 1;
  bump<<<1, N>>>(lazy());
  cudaDeviceSynchronize();
  show(lazy(), N);
}

void accumulate() {
  static int *sum;
  static bool ready;
  if (!ready)
    cudaMallocManaged(&sum, BYTES);
  ready = true;
  sum[0] += 1;
  bump<<<1, N>>>(sum);
  cudaDeviceSynchronize();
  show(sum, N);
}

void keptBetweenCalls() {
  accumulate();
  accumulate();
}

struct Grid {
  int *cells;
  int size;
  void advance() { bump<<<1, size>>>(cells); }
  int at(int i) const { return cells[i]; }
};

void members() {
  Grid grid;
  grid.size = N;
  cudaMallocManaged(&grid.cells, BYTES);
  ramp(grid.cells, N);
  grid.advance();
  grid.advance();
  cudaDeviceSynchronize();
  printf("%d\n", grid.at(17));
  cudaFree(grid.cells);
}

int *layers[3];

void arrayOfPointers() {
  for (int i = 0; i < 3; ++i)
    cudaMallocManaged(&layers[i], BYTES);
  ramp(layers[0], N);
  for (int i = 1; i < 3; ++i)
    twice<<<1, N>>>(layers[i - 1], layers[i]);
  cudaDeviceSynchronize();
  for (int *layer : layers)
    show(layer, N);
}

int *outer;

void shadowed() {
  cudaMallocManaged(&outer, BYTES);
  bump<<<1, N>>>(outer);
  cudaDeviceSynchronize();
  {
    int outer = 4, d_outer = 5;
    ::outer[outer] += d_outer;
    bump<<<1, N>>>(::outer);
  }
  cudaDeviceSynchronize();
  show(outer, N);
}

int *growing;
void grow(int count) {
  cudaFree(growing);
  cudaMallocManaged(&growing, count * sizeof(int));
}

void reallocated() {
  for (int count = 64; count <= N; count *= 2) {
    grow(count);
    growing[count - 1] = 3;
    bump<<<1, count>>>(growing);
    cudaDeviceSynchronize();
    show(growing, count);
  }
}

int main(int argc, char **argv) {
  SCENARIO(fileStatic); // at most 2048 bytes
  SCENARIO(inNamespaceWithChangingSize);
  SCENARIO(staticLocal);
  SCENARIO(keptBetweenCalls);
  SCENARIO(members); // at most 1100 bytes
  SCENARIO(arrayOfPointers);
  SCENARIO(shadowed);
  SCENARIO(reallocated);
}
