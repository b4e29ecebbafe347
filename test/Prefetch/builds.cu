// A prefetch names no variable that another build does not declare.
//
// RUN: rm -rf %t && mkdir -p %t && cd %t
// RUN: grep -v '^ *//' %s > builds.cu
// RUN: %memshift prefetch -i builds.cu
// RUN: FileCheck %s < builds.cu
// RUN: %sim builds.cu -DNDEBUG -I%runtime_include -o after && ./after

__global__ void bump(int *values) { values[values[threadIdx.x] + 32] += 1; }

// CHECK-LABEL: int inOneBuild(
// CHECK: memshift::prefetchAll(values);
static int inOneBuild(int count) {
  int *values;
#ifndef NDEBUG
  const size_t guarded = (count + 16) * sizeof(int);
  cudaMallocManaged(&values, guarded);
#else
  cudaMallocManaged(&values, count * sizeof(int));
#endif
  for (int i = 0; i < count; ++i)
    values[i] = i;
  bump<<<1, 32>>>(values);
  cudaDeviceSynchronize();
  return values[32];
}

int main(int argc, char **) { return inOneBuild(argc << 16) - 33; }
