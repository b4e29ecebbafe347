// A precompiled prelude changes no result.
//
// RUN: rm -rf %t && mkdir -p %t/own
// RUN: %memshift to-explicit %s > %t/expected
// RUN: env MEMSHIFT_CACHE=%t/cache %memshift to-explicit %s | diff - %t/expected
// RUN: env MEMSHIFT_CACHE=%t/cache %memshift to-explicit %s | diff - %t/expected
// RUN: ls %t/cache/*.pch | count 1
//
// A header of the user's that hides one in the prelude is read.
// RUN: echo '#error hidden' > %t/own/time.h
// RUN: env MEMSHIFT_CACHE=%t/cache not %memshift to-explicit %s -- -I %t/own 2>&1 \
// RUN:   | FileCheck %s
// CHECK: error: hidden
//
// A damaged cache, or one that cannot be made, is passed over.
// RUN: truncate -s 100 %t/cache/*.pch
// RUN: env MEMSHIFT_CACHE=%t/cache %memshift to-explicit %s | diff - %t/expected
// RUN: env MEMSHIFT_CACHE=%t/expected/cache %memshift to-explicit %s \
// RUN:   | diff - %t/expected

__global__ void bump(int *value) { ++*value; }

int main() {
  int *value;
  cudaMallocManaged(&value, sizeof(int));
  *value = 1;
  bump<<<1, 1>>>(value);
  cudaDeviceSynchronize();
  printf("%d\n", *value);
  cudaFree(value);
}
