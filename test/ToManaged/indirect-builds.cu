// A branch gets an #error if it changes what a rewrite rests on, even where it
// does not assign that by name.
//
// RUN: rm -rf %t && mkdir %t && cp %s %t/main.cu && cd %t
// RUN: %memshift to-managed -i --no-prefetch main.cu
// RUN: grep -v '^ *//' main.cu | FileCheck %s

#include <stdio.h>
#include <stdlib.h>
#include <utility>

__global__ void number(int *cells) { cells[threadIdx.x] += threadIdx.x; }
__global__ void greet() { printf("hello\n"); }

struct Options {
  int count;
  bool isVerbose;
  void halve() { count /= 2; }
};

void print(int *cells) { printf("%d\n", cells[0]); }
void clear(int *cells) { cells[0] = 0; }

void welcome() { greet<<<1, 1>>>(); }

int main() {
  Options options;
  options.count = 8;
  int count = 8, other = 4, threads = 8;
  int *alias = &count;
  void (*visit)(int *) = print;
  auto later = [] { greet<<<1, 1>>>(); };
  cudaEvent_t done, spare;
  cudaEventCreate(&done);
  cudaEventCreate(&spare);
  // CHECK: #ifdef SWAPS
  // CHECK-NEXT: #error
#ifdef SWAPS
  std::swap(count, other);
#endif
  // CHECK: #ifdef BY_POINTER
  // CHECK-NEXT: #error
#ifdef BY_POINTER
  *alias = 4;
#endif
  // CHECK: #ifdef BY_METHOD
  // CHECK-NEXT: #error
#ifdef BY_METHOD
  options.halve();
#endif
  // CHECK: #ifdef OTHER_SHAPE
  // CHECK-NEXT: #error
#ifdef OTHER_SHAPE
  threads = 4;
#endif
  // CHECK: #ifdef OTHER_FUNCTION
  // CHECK-NEXT: #error
#ifdef OTHER_FUNCTION
  visit = clear;
#endif
  // CHECK: #ifdef GREETS
  // CHECK-NEXT: #error
#ifdef GREETS
  greet<<<1, 1>>>();
#endif
  // CHECK: #ifdef BY_LIBRARY
  // CHECK-NEXT: #error
#ifdef BY_LIBRARY
  sscanf("4", "%d", alias);
#endif
  // CHECK: #ifdef BY_REFERENCE
  // CHECK-NEXT: #error
#ifdef BY_REFERENCE
  int &same = count;
  same = 4;
#endif
  // CHECK: #ifdef BY_HELPER
  // CHECK-NEXT: #error
#ifdef BY_HELPER
  welcome();
#endif
  // CHECK: #ifdef BY_LAMBDA
  // CHECK-NEXT: #error
#ifdef BY_LAMBDA
  [](int &value) { value = 4; }(count);
#endif
  // CHECK: #ifdef BY_CHOICE
  // CHECK-NEXT: #error
#ifdef BY_CHOICE
  (other ? count : other) = 4;
#endif
  // CHECK: #ifdef IN_PARENTHESES
  // CHECK-NEXT: #error
#ifdef IN_PARENTHESES
  (count) = 4;
#endif
  // CHECK: #ifdef BY_DEDUCED_REFERENCE
  // CHECK-NEXT: #error
#ifdef BY_DEDUCED_REFERENCE
  decltype(auto) deduced = (count);
  deduced = 4;
#endif
  // CHECK: #ifdef CALLS_A_LAMBDA
  // CHECK-NEXT: #error
#ifdef CALLS_A_LAMBDA
  later();
#endif
  // CHECK: #ifdef OTHER_EVENT
  // CHECK-NEXT: #error
#ifdef OTHER_EVENT
  done = spare;
#endif
  // CHECK: #ifdef RECORDS_AGAIN
  // CHECK-NEXT: #error
#ifdef RECORDS_AGAIN
  cudaEventRecord(done);
#endif
  // CHECK: #ifdef VERBOSE
  // CHECK-NOT: #error
#ifdef VERBOSE
  options.isVerbose = true;
  printf("%d %d %d\n", options.count, *alias, (threads));
#endif
  int *cells = (int *)calloc(8, sizeof(int));
  int *d_cells;
  cudaMalloc(&d_cells, 8 * sizeof(int));
  cudaMemcpy(d_cells, cells, options.count * sizeof(int),
             cudaMemcpyHostToDevice);
  number<<<1, threads>>>(d_cells);
  cudaEventRecord(done);
  cudaEventSynchronize(done);
  cudaMemcpy(cells, d_cells, count * sizeof(int), cudaMemcpyDeviceToHost);
  visit(cells);
  cudaFree(d_cells);
  free(cells);
}
