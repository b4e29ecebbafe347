// A program with more chains of calls than can be followed says so, also from
// the cache, and the code that comes after those calls is still checked.
//
// RUN: rm -rf %t
// RUN: not %memshift lint --cache=%t --rules=unsynchronized-host-access %s 2>&1 | FileCheck %s
// RUN: not %memshift lint --cache=%t --rules=unsynchronized-host-access %s 2>&1 | FileCheck %s
// RUN: %memshift lint --rules=unsynchronized-host-access %s -- -DWAITS 2>&1 | FileCheck %s --check-prefix=LIMIT
// RUN: %memshift prefetch %s 2>&1 >/dev/null | FileCheck %s --check-prefix=LIMIT

// CHECK: warning: there are too many chains of calls
// LIMIT: warning: there are too many chains of calls

__global__ void increment(int *count) { *count += 1; }

template <int Depth> void fanOut(int *count) {
  fanOut<Depth - 1>(count);
  fanOut<Depth - 1>(count);
}

template <> void fanOut<0>(int *count) {
  increment<<<1, 1>>>(count);
  cudaDeviceSynchronize();
}

int countOnceMore(int *count) {
  increment<<<1, 1>>>(count);
#ifdef WAITS
  cudaDeviceSynchronize();
#endif
  // CHECK: :[[@LINE+1]]:{{.*}}[unsynchronized-host-access]
  return *count;
}

int main() {
  int *count;
  cudaMallocManaged(&count, sizeof(int));
  *count = 0;
  fanOut<24>(count);
  return countOnceMore(count);
}
