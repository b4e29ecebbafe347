// A device buffer whose twin differs from call to call, or from run to run,
// borrows the host's block.
//
// RUN: %compare --spellings=managed %s | FileCheck %s

#include "Scenarios.h"

#define MUST(call)                                                             \
  do {                                                                         \
    if ((call) != cudaSuccess)                                                 \
      exit(3);                                                                 \
  } while (0)

static __global__ void add(const int *values, int *sum) {
  atomicAdd(sum, values[threadIdx.x]);
}

static void report(const int *d_values) {
  int *d_sum, sum;
  cudaMalloc(&d_sum, sizeof sum); // @separate
  cudaMemset(d_sum, 0, sizeof sum);
  add<<<1, N>>>(d_values, d_sum);
  cudaMemcpy(&sum, d_sum, sizeof sum, cudaMemcpyDeviceToHost);
  cudaFree(d_sum);
  printf("%d\n", sum);
}

// CHECK-LABEL: == managed borrowing.cu
// CHECK-LABEL: static void sumOnce(
// CHECK: d_values = (int *)values;
static void sumOnce(const int *values) {
  int *d_values;
  cudaMalloc(&d_values, BYTES); // @merged
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  report(d_values);
  cudaFree(d_values);
}

void constParameter() {
  int *values = (int *)malloc(BYTES);
  ramp(values, N);
  sumOnce(values);
  free(values);
}

// CHECK-LABEL: static void doubled(
// CHECK: d_from = (int *)from;
// CHECK-NEXT: MUST(canShare(from, count * sizeof(int)));
static void doubled(const int *from, int *to, int count) {
  int *d_from, *d_to;
  MUST(cudaMalloc(&d_from, count * sizeof(int))); // @merged
  MUST(cudaMalloc(&d_to, count * sizeof(int)));   // @merged
  MUST(cudaMemcpy(d_from, from, count * sizeof(int), cudaMemcpyHostToDevice));
  twice<<<1, count>>>(d_from, d_to);
  MUST(cudaMemcpy(to, d_to, count * sizeof(int), cudaMemcpyDeviceToHost));
  MUST(cudaFree(d_from));
  MUST(cudaFree(d_to));
}

// CHECK-LABEL: void helperCalledTwice(
// CHECK: first = (int *)mallocShared(BYTES);
// CHECK: second = newShared<int>(
void helperCalledTwice() {
  int *first = (int *)malloc(BYTES);
  int *second = new int[N];
  int *third = (int *)calloc(N, sizeof(int));
  ramp(first, N);
  puts("ready");
  doubled(first, second, N);
  doubled(second, third, N);
  show(first, N);
  show(third, N);
  free(first);
  delete[] second;
  free(third);
}

struct Column {
  int *cells;
  int count;
};

static Column counted() {
  Column made{(int *)malloc(BYTES), N};
  ramp(made.cells, made.count);
  return made;
}

static void cleared(Column *into) {
  into->count = N;
  into->cells = (int *)calloc(into->count, sizeof(int));
}

static Column onDevice(const Column &source) {
  Column copy = source;
  const size_t bytes = copy.count * sizeof(int);
  if (cudaMalloc((void **)&copy.cells, bytes) != cudaSuccess) // @merged
    exit(3);
  MUST(cudaMemcpy(copy.cells, source.cells, bytes, cudaMemcpyHostToDevice));
  return copy;
}

void eitherLoader() {
  Column column;
  if (opaque(1))
    column = counted();
  else
    cleared(&column);
  const Column copy = onDevice(column);
  report(copy.cells);
  show(column.cells, N);
  cudaFree(copy.cells);
  free(column.cells);
}

static void doubledInPlace(int *from, int *to) {
  int *d_from, *d_to;
  cudaMalloc(&d_from, BYTES); // @merged
  cudaMalloc(&d_to, BYTES);   // @separate
  cudaMemcpy(d_from, from, BYTES, cudaMemcpyHostToDevice);
  twice<<<1, N>>>(d_from, d_to);
  twice<<<1, N>>>(d_from, d_to);
  cudaMemcpy(to, d_to, BYTES, cudaMemcpyDeviceToHost);
  cudaFree(d_from);
  cudaFree(d_to);
}

void sameBlockForBoth() {
  int *first = (int *)malloc(BYTES), *second = (int *)malloc(BYTES);
  ramp(first, N);
  doubledInPlace(first, second);
  doubledInPlace(second, second);
  doubledInPlace(second, first);
  show(second, N);
}

static void scratch(const int *values) {
  int *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  report(d_values);
  cudaFree(d_values);
}

void writtenAndNotCopiedBack() {
  int *first = (int *)malloc(BYTES), *second = (int *)malloc(BYTES);
  ramp(first, N);
  ramp(second, N);
  scratch(opaque(1) ? first : second);
  show(first, N);
}

static int *eitherBlock() {
  int *block = opaque(1) ? (int *)malloc(BYTES) : (int *)calloc(1, BYTES);
  ramp(block, N);
  return block;
}

void lenderIsFreed() {
  int *values = eitherBlock(), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  free(values);
  report(d_values);
}

void lenderIsReused() {
  int *values = eitherBlock(), *d_values;
  int *alias = opaque(1) ? values : nullptr;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  alias[3] = -7;
  report(d_values);
}

void lenderMoves() {
  int *values = eitherBlock(), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  for (int turn = 0; turn < 2; ++turn) {
    cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
    report(d_values);
    values = (int *)calloc(1, BYTES);
  }
}

void lenderIsSmaller() {
  const int half = N / 2;
  int *values = opaque(1) ? (int *)calloc(half, sizeof(int))
                          : (int *)calloc(N, sizeof(int));
  int *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemcpy(d_values, values, half * sizeof(int), cudaMemcpyHostToDevice);
  cudaMemset(d_values + half, 1, half * sizeof(int));
  report(d_values);
}

static void fetch(int *into) {
  int *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemset(d_values, 1, BYTES);
  report(d_values);
  if (into)
    cudaMemcpy(into, d_values, BYTES, cudaMemcpyDeviceToHost);
  cudaFree(d_values);
}

void lenderIsNull() {
  int *values = (int *)malloc(BYTES);
  fetch(nullptr);
  fetch(values);
  show(values, N);
}

void sizeIsTooLarge() {
  int *values = eitherBlock(), *d_values;
  const size_t bytes = size_t(opaque(1)) << 50;
  if (cudaMalloc(&d_values, bytes) != cudaSuccess) { // @merged
    puts("too large");
    return;
  }
  cudaMemcpy(d_values, values, bytes, cudaMemcpyHostToDevice);
  report(d_values);
}

static void bumpOnDevice(int *values) {
  int *d_values;
  MUST(cudaMalloc(&d_values, BYTES)); // @merged
  MUST(cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice));
  bump<<<1, N>>>(d_values);
  MUST(cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost));
  MUST(cudaFree(d_values));
}

void lenderFailsAtFirst() {
  int *values = (int *)calloc(size_t(opaque(1)) << 50, 1);
  if (!values)
    values = (int *)calloc(BYTES, 1);
  bumpOnDevice(values);
  show(values, N);
  free(values);
  printf("%d\n", cudaGetLastError());
}

int main(int argc, char **argv) {
  SCENARIO(constParameter);
  SCENARIO(helperCalledTwice);
  SCENARIO(eitherLoader);
  SCENARIO(sameBlockForBoth);
  SCENARIO(writtenAndNotCopiedBack);
  SCENARIO(lenderIsFreed);
  SCENARIO(lenderIsReused);
  SCENARIO(lenderMoves);
  SCENARIO(lenderIsSmaller);
  SCENARIO(lenderIsNull);
  SCENARIO(sizeIsTooLarge);
  SCENARIO(lenderFailsAtFirst);
}
