// Lets a host compiler take a test's kernels. scripts/cross writes
// `launchWith(b, t), f` for `f<<<b, t>>>`. One thread does the work, so a
// kernel must suit any grid.

#ifndef MEMSHIFT_TEST_RUNTIME_CROSS_KERNELS_H
#define MEMSHIFT_TEST_RUNTIME_CROSS_KERNELS_H

#include <cuda_runtime.h>

constexpr uint3 threadIdx = {0, 0, 0}, blockIdx = {0, 0, 0};
constexpr uint3 blockDim = {1, 1, 1}, gridDim = {1, 1, 1};

inline void launchWith(dim3, dim3, size_t = 0, cudaStream_t = nullptr) {}

#endif // MEMSHIFT_TEST_RUNTIME_CROSS_KERNELS_H
