// HIP is told from the contents, and has wavefronts of 64 and the same rules.
// RUN: cp %s %t.cu && %sim %t.cu -o %t
// RUN: %t | FileCheck %s
// RUN: not %t pageable 2>&1 | FileCheck %s --check-prefix=PAGEABLE

// CHECK: before the wait 0
// CHECK: sum 2016, odd aaaaaaaaaaaaaaaa, count 10, 0.841 1.414
// CHECK: after it 64, wrapped 4
// CHECK: last error 1, after a success 0
// PAGEABLE: kernel 'count(int*)' wrote pageable host memory

#include <hip/hip_runtime.h>

__managed__ unsigned wrapped;
__constant__ float angle;

__global__ void count(int *total) {
  __shared__ int values[64];
  int t = hipThreadIdx_x;
  values[63 - t] = t;
  __syncthreads();
  int sum = values[threadIdx.x];
  for (int step = warpSize / 2; step; step /= 2)
    sum += __shfl_down(sum, step);
  unsigned long long odd = __ballot(t & 1);
  int few = __syncthreads_count(t < 10);
  assert(few == 10);
  atomicAdd(total, 1);
  atomicInc(&wrapped, 9);
  float sine, cosine;
  sincosf(angle, &sine, &cosine);
  if (!t)
    printf("sum %d, odd %llx, count %d, %.3f %.3f\n", sum, odd, few, sine,
           sqrt(angle * 2.0));
}

int main(int argc, char **) {
  int *total, local = 0;
  float one = 1;
  hipStream_t stream;
  if (hipMallocManaged(&total, 4) || hipStreamCreate(&stream) ||
      hipMemcpyToSymbol(HIP_SYMBOL(angle), &one, 4) ||
      hipMemPrefetchAsync(total, 4, 0, stream))
    return 1;
  hipLaunchKernelGGL(count, 1, 64, 0, stream, argc > 1 ? &local : total);
  printf("before the wait %d\n", *total);
  (void)hipStreamSynchronize(stream);
  printf("after it %d, wrapped %u\n", *total, wrapped);

  (void)hipFree(&local);
  printf("last error %d, ", hipPeekAtLastError());
  (void)hipFree(total);
  printf("after a success %d\n", hipGetLastError());
}
