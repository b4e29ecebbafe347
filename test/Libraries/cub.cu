// RUN: %convert | FileCheck %s

#include "Expect.h"
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

constexpr int N = 32;

// CHECK-LABEL: == tracked
// CHECK: SortKeys(work, bytes, memshift::in(keys, stream), memshift::inout(sorted, stream),
// CHECK: InclusiveSum(work, bytes, memshift::inout(sorted, stream), N, stream)
static void sortAndScan(void *work, size_t bytes) {
  int *keys, *sorted;
  cudaMallocManaged(&keys, N * sizeof(int));
  cudaMallocManaged(&sorted, N * sizeof(int));
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  ramp<<<1, N, 0, stream>>>(keys, N, -1);
  using Sort = cub::DeviceRadixSort;
  OK(Sort::SortKeys(work, bytes, keys, sorted, N, 0, 32, stream));
  OK(cub::DeviceScan::InclusiveSum(work, bytes, sorted, N, stream));
  cudaStreamSynchronize(stream);
  EXPECT(sorted[3] == 10 && keys[3] == N - 3);
}

struct IsAbove {
  const int *limit;
  __device__ bool operator()(int value) const { return value > *limit; }
};

// CHECK: If({{.*}}memshift::deepIn(IsAbove{limit})
static void choose(void *work, size_t bytes) {
  int *all, *chosen, *count, *limit;
  cudaMallocManaged(&all, N * sizeof(int));
  cudaMallocManaged(&chosen, N * sizeof(int));
  cudaMallocManaged(&count, sizeof(int));
  cudaMallocManaged(&limit, sizeof(int));
  ramp<<<1, N>>>(all, 0, 1);
  ramp<<<1, 1>>>(limit, 20, 0);
  OK(cub::DeviceSelect::If(work, bytes, all, chosen, count, N, IsAbove{limit}));
  cudaDeviceSynchronize();
  EXPECT(*count == 11 && chosen[0] == 21);
}

// The three arrays of levels are read by the host.
// CHECK: MultiHistogramEven<1, 1>(
// CHECK-NEXT: memshift::in(samples), bins, shape, shape + 1, shape + 2, N)
static void histogram(void *work, size_t bytes) {
  int *samples, *shape, *bins[1], counts[4];
  cudaMallocManaged(&samples, N * sizeof(int));
  cudaMallocManaged(&shape, 3 * sizeof(int));
  cudaMalloc(&bins[0], sizeof counts);
  shape[0] = 5;
  shape[1] = 4;
  shape[2] = 44;
  ramp<<<1, N>>>(samples, 0, 1);
  const cudaError_t status = cub::DeviceHistogram::MultiHistogramEven<1, 1>(
      work, bytes, samples, bins, shape, shape + 1, shape + 2, N);
  OK(status);
  OK(cudaMemcpy(counts, bins[0], sizeof counts, cudaMemcpyDeviceToHost));
  EXPECT(counts[0] == 10 && counts[2] == 8 && counts[3] == 0);
}

static __global__ void pointAt(int **ends, int *from, int *to) {
  ends[0] = from;
  ends[1] = to;
}

// The sizes are read by the device.
// CHECK: Batched(work, bytes, ends, ends + 1, memshift::in(sizes), 1)
static void copies(void *work, size_t bytes) {
  int *cells, **ends, *sizes, seen[N];
  cudaMalloc(&cells, sizeof seen);
  cudaMalloc(&ends, 2 * sizeof(int *));
  cudaMallocManaged(&sizes, sizeof(int));
  ramp<<<1, N>>>(cells, 0, 1);
  ramp<<<1, 1>>>(sizes, int(3 * sizeof(int)), 0);
  pointAt<<<1, 1>>>(ends, cells + 20, cells);
  OK(cub::DeviceMemcpy::Batched(work, bytes, ends, ends + 1, sizes, 1));
  OK(cudaMemcpy(seen, cells, sizeof seen, cudaMemcpyDeviceToHost));
  EXPECT(seen[2] == 22 && seen[3] == 3);
}

int main() {
  const size_t bytes = 1 << 20;
  void *work;
  cudaMalloc(&work, bytes);
  sortAndScan(work, bytes);
  choose(work, bytes);
  histogram(work, bytes);
  copies(work, bytes);
  return finish();
}
