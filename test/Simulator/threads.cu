// Shared memory, barriers, warps, atomics and cooperative groups.
// RUN: %sim %s -o %t && %t | FileCheck %s

#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__managed__ int total, lock;
__managed__ unsigned largest, wrapped;
__managed__ double real;

__global__ void reduceInStep() {
  extern __shared__ int values[];
  int t = threadIdx.x;
  values[t] = t;
  __syncthreads();
  if (t >= 32)
    return;
  volatile int *v = values;
  for (int step = 32; step; step /= 2)
    v[t] += v[t + step];
  if (!t)
    printf("in step %d\n", values[0]);
}

__global__ void vote() {
  int t = threadIdx.x, sum = t;
  int count = __syncthreads_count(t % 3 == 0);
  int all = __syncthreads_and(t < 63), any = __syncthreads_or(t == 63);
  for (int step = 16; step; step /= 2)
    sum += __shfl_xor_sync(~0U, sum, step);
  unsigned odd = __ballot_sync(~0U, t & 1);
  float up = __shfl_up_sync(~0U, t * 0.5f, 1, 8);
  unsigned same = __match_any_sync(~0U, t / 4);
  auto tile = cg::tiled_partition<4>(cg::this_thread_block());
  int next = tile.shfl_down(t, 1);
  if (t == 33 || t == 34) {
    unsigned active = __activemask();
    if (t == 33)
      printf("%d %d %d %d %x %.1f %x %d %x\n", count, all, any, sum, odd, up,
             same, next, active);
  }
}

__global__ void update() {
  atomicAdd_system(&real, 0.5);
  atomicMax_block(&largest, threadIdx.x << 26);
  atomicInc(&wrapped, 9);
  while (atomicCAS(&lock, 0, 1))
    ;
  *(volatile int *)&total += 1;
  __threadfence();
  atomicExch(&lock, 0);
}

__global__ void wholeGrid() {
  __shared__ int own;
  own = blockIdx.x;
  atomicAdd(&total, 1);
  cg::this_grid().sync();
  if (!threadIdx.x && blockIdx.x == 1)
    printf("block %d sees %d\n", own, __ldg(&total));
}

int main() {
  // CHECK: in step 2016
  reduceInStep<<<1, 64, 64 * sizeof(int)>>>();
  // CHECK: 22 0 1 1520 aaaaaaaa 16.0 f 34 6
  vote<<<1, 64>>>();
  // CHECK: 64.0 fc000000 8 128
  update<<<2, 64>>>();
  cudaDeviceSynchronize();
  printf("%.1f %x %u %d\n", real, largest, wrapped, total);
  // CHECK: block 1 sees 96
  total = 0;
  cudaLaunchCooperativeKernel((void *)wholeGrid, 3, 32, nullptr);
  return cudaDeviceSynchronize();
}
