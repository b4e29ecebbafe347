// An offset that only the run shows to leave its buffer stops the program where
// the pointer is used. Offsets that stay inside, or are only compared, do not.
//
// RUN: rm -rf %t && mkdir %t
// RUN: %memshift to-explicit --style=tracked --strict -o %t %s
// RUN: FileCheck %s --check-prefix=TEXT < %t/strays.cu
// RUN: %sim -I %runtime_include %t/strays.cu -o %t/program
// RUN: for how in 0 1 2 3 4 5; do \
// RUN:   %t/program $how 2 | grep -x 'sum 44' || exit 1; \
// RUN:   for shift in -1 -400 -70000 400; do \
// RUN:     not --crash %t/program $how $shift 2>&1 | FileCheck %s || exit 1; \
// RUN:   done; \
// RUN: done

// CHECK: memshift: cannot use a pointer that an offset has taken out of its buffer

#include <iterator>
#include <stdio.h>
#include <stdlib.h>

struct View {
  int *values;
};

__global__ void add(int *values, int first) {
  values[first + int(threadIdx.x)] += 1;
}
__global__ void addTo(View view, int first) {
  view.values[first + int(threadIdx.x)] += 1;
}

static int *moved(int *values, int how, int shift) {
  // TEXT: {{^ *}}return memshift::derived(values + shift, values);
  if (how == 0)
    return values + shift;
  if (how == 1)
    return &values[shift];
  if (how == 2)
    return std::next(values, shift);
  if (how == 3)
    std::advance(values, shift);
  else
    values += shift;
  return values;
}

int main(int, char **argv) {
  const int how = atoi(argv[1]), shift = atoi(argv[2]);
  int *before, *a, *after;
  cudaMallocManaged(&before, 1024);
  cudaMallocManaged(&a, 1024);
  cudaMallocManaged(&after, 1024);
  add<<<1, 4>>>(before, 0);
  add<<<1, 4>>>(after, 0);
  for (int *row = a; row < a + 256; row += 100)
    add<<<1, 4>>>(row, 0);
  cudaDeviceSynchronize();
  a[1] = 40;

  View view{moved(a, how, shift)};
  if (how == 5)
    addTo<<<1, 4>>>(view, -shift);
  else
    add<<<1, 4>>>(view.values, -shift);
  cudaDeviceSynchronize();
  printf("sum %d\n", a[0] + a[1] + after[0]);
}
