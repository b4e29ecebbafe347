// A release build drops the accesses in assertions. The debug build of the
// rewritten text must still pass them, or fail to compile.
//
// RUN: %compare --spellings=default --expect=any %s -- -DNDEBUG
// RUN: not %sim -I %runtime_include %t.work/default/asserts.cu -o %t || %t

#include "Scenarios.h"
#include <assert.h>

int main() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  assert(a[0] == 1);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}
