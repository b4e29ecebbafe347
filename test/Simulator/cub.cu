// CUB's reductions, scans and sorts, which are written in inline PTX. The build
// has a real one's flags, and the run has little address space.
//
// RUN: %sim %s -o %t -keep --Werror cross-execution-space-call 2>&1 | count 0
// RUN: sh -c 'ulimit -v 8388608 && %t' | FileCheck %s

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

int main() {
  constexpr int Count = 20000;
  int *Keys = nullptr;
  int *Sorted = nullptr;
  double *Sums = nullptr;
  void *Spare = nullptr;
  size_t Bytes = 1 << 22;
  cudaMallocManaged(&Keys, Count * sizeof(int));
  cudaMallocManaged(&Sorted, Count * sizeof(int));
  cudaMallocManaged(&Sums, Count * sizeof(double));
  cudaMalloc(&Spare, Bytes);
  for (int I = 0; I < Count; ++I) {
    Keys[I] = I * 7919 % Count;
    Sums[I] = I;
  }
  cub::DeviceRadixSort::SortKeys(Spare, Bytes, Keys, Sorted, Count);
  cub::DeviceScan::InclusiveSum(Spare, Bytes, Sums, Sums, Count);
  cub::DeviceReduce::Sum(Spare, Bytes, Sorted, Keys, Count);
  cudaDeviceSynchronize();
  int Wrong = 0;
  for (int I = 0; I < Count; ++I)
    Wrong += Sorted[I] != I || Sums[I] != I * (I + 1.0) / 2;
  // CHECK: 0 wrong, sum 199990000
  printf("%d wrong, sum %d\n", Wrong, Keys[0]);
}
