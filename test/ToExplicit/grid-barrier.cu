// A grid's barrier spins, but not on anything that the host writes.
//
// RUN: %memshift to-explicit %s 2>&1 | FileCheck %s

// CHECK: 1 buffer converted {{.*}}0 refused

#include <cooperative_groups.h>

__global__ void halveUntilOdd(int *value) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  while (*value % 2 == 0) {
    grid.sync();
    if (grid.thread_rank() == 0)
      *value /= 2;
    grid.sync();
  }
}

int main() {
  int *value;
  cudaMallocManaged(&value, sizeof *value);
  *value = 24;
  void *arguments[] = {&value};
  cudaLaunchCooperativeKernel((void *)halveUntilOdd, 2, 32, arguments);
  cudaStreamSynchronize(0);
  return *value != 3;
}
