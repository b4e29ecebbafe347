// The rules' fixes. HIP's statuses must not be dropped in silence.
//
// RUN: grep -v '^ *//' %s > %t.hip
// RUN: %memshift lint --fix %t.hip \
// RUN:   --rules=unsynchronized-host-access,mismatched-free,reads-fresh-memory \
// RUN:   || test $? = 1
// RUN: FileCheck %s --match-full-lines < %t.hip

#include <cstdlib>
#include <hip/hip_runtime.h>

#define MUST(call)                                                             \
  do {                                                                         \
    if ((call) != hipSuccess)                                                  \
      abort();                                                                 \
  } while (0)

__global__ void count(int *v) { atomicAdd(v, 1); }

struct Noisy {
  ~Noisy() { abort(); }
};

// A fill after this statement would have the wrong size.
void grow(int bytes) {
  int *tally;
  // CHECK: (void)hipMallocManaged(&tally, bytes), bytes *= 2;
  // CHECK-NEXT: count<<<1, 1>>>(tally);
  (void)hipMallocManaged(&tally, bytes), bytes *= 2;
  count<<<1, 1>>>(tally);
}

int main() {
  int *a, *b, *c, sum = 0;
  Noisy *d;
  // CHECK: MUST(hipMallocManaged((void **)&a, 9 * sizeof(int)));
  // CHECK-NEXT: (void)hipMemset(a, 0, 9 * sizeof(int));
  // CHECK-NEXT: (void)hipDeviceSynchronize();
  MUST(hipMallocManaged((void **)&a, 9 * sizeof(int)));
  MUST(hipMallocManaged(&b, 4));
  MUST(hipMallocManaged(&c, 4));
  MUST(hipMallocManaged(&d, 4));
  // CHECK: count<<<1, 1>>>(a);
  // CHECK-NEXT: (void)hipDeviceSynchronize();
  // CHECK-NEXT: for (int i = 0; i < 9; ++i)
  for (int step = 0; step < 2; ++step) {
    count<<<1, 1>>>(a);
    for (int i = 0; i < 9; ++i)
      sum += a[i];
  }
  // CHECK: (void)hipFree(a);
  // CHECK-NEXT: (void)hipFree(b);
  // CHECK-NEXT: MUST(hipFree(c));
  // CHECK-NEXT: delete d;
  std::free(a);
  delete[] b;
  MUST(hipHostFree(c));
  delete d;
  return sum;
}
