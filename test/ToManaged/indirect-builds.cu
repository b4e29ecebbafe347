// A branch gets an #error if it changes what a rewrite rests on, even where it
// does not assign that by name.
//
// RUN: export MEMSHIFT_NO_TRIALS=1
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

int *watched;
void shrink() { *watched = 4; }
int &same_as(int &value) { return value; }
void remember(int *into, int value, double) { *into = value; }
int *address_of(int &value) { return &value; }
void elsewhere();

int main() {
  int sizes[1] = {8}, *spare_sizes, waits = 1;
  Options options;
  options.count = 8;
  int count = 8, other = 4, threads = 8;
  int *alias = &count;
  watched = &count;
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
  // CHECK: #ifdef PREFIX
  // CHECK-NEXT: #error
#ifdef PREFIX
  ++*alias;
#endif
  // CHECK: #ifdef AT_AN_OFFSET
  // CHECK-NEXT: #error
#ifdef AT_AN_OFFSET
  *(alias + 0) = 4;
#endif
  // CHECK: #ifdef BY_RANGE
  // CHECK-NEXT: #error
#ifdef BY_RANGE
  for (int &size : sizes)
    size = 4;
#endif
  // CHECK: #ifdef BY_DECAY
  // CHECK-NEXT: #error
#ifdef BY_DECAY
  spare_sizes = sizes;
#endif
  // CHECK: #ifdef BY_RESULT
  // CHECK-NEXT: #error
#ifdef BY_RESULT
  same_as(count) = 4;
#endif
  // CHECK: #ifdef AFTER_A_NAMESAKE
  // CHECK-NEXT: #error
#ifdef AFTER_A_NAMESAKE
  for (int count = 0; count < 2; ++count)
    puts("again");
  count = 4;
#endif
  // CHECK: #ifdef THROUGH_A_GLOBAL
  // CHECK-NEXT: #error
#ifdef THROUGH_A_GLOBAL
  shrink();
#endif
  // CHECK: #ifdef SKIPS_A_WAIT
  // CHECK-NEXT: #error
#ifdef SKIPS_A_WAIT
  waits = 0;
#endif
  // CHECK: #ifdef UNSEEN
  // CHECK-NEXT: #error
#ifdef UNSEEN
  elsewhere();
#endif
  // CHECK: #ifdef BY_ADDRESS
  // CHECK-NEXT: #error
#ifdef BY_ADDRESS
  atexit(welcome);
#endif
  // CHECK: #ifdef BY_RETURNED_ADDRESS
  // CHECK-NEXT: #error
#ifdef BY_RETURNED_ADDRESS
  spare_sizes = address_of(count);
#endif
  // CHECK: #ifdef VERBOSE
  // CHECK-NOT: #error
#ifdef VERBOSE
  options.isVerbose = true;
  printf("%d %d %d\n", options.count, *alias, (threads));
  char *copy = reinterpret_cast<char *>(malloc(count));
  free(&copy[threads - 8]);
  const double share = static_cast<double>(count) / (double)(threads + 1);
  for (int size = 0; size < sizes[0]; ++size)
    remember(&other, count, share);
#endif
  int *cells = (int *)calloc(sizes[0], sizeof(int));
  int *d_cells;
  cudaMalloc(&d_cells, 8 * sizeof(int));
  cudaMemcpy(d_cells, cells, options.count * sizeof(int),
             cudaMemcpyHostToDevice);
  number<<<1, threads>>>(d_cells);
  if (waits)
    cudaDeviceSynchronize();
  cudaEventRecord(done);
  cudaEventSynchronize(done);
  cudaMemcpy(cells, d_cells, count * sizeof(int), cudaMemcpyDeviceToHost);
  visit(cells);
  cudaFree(d_cells);
  free(cells);
}
