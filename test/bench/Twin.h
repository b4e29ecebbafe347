// The host memory of an explicit twin: malloc's, or with -DPINNED CUDA's.

#ifndef MEMSHIFT_TEST_BENCH_TWIN_H
#define MEMSHIFT_TEST_BENCH_TWIN_H

#include "Bench.h"

template <class T> T *hostArray(size_t count) {
  T *made = nullptr;
#ifdef PINNED
  CHECK(cudaMallocHost(&made, count * sizeof(T)));
#else
  made = static_cast<T *>(malloc(count * sizeof(T)));
  CHECK(made ? cudaSuccess : cudaErrorMemoryAllocation);
#endif
  return made;
}

inline void freeHostArray(void *array) {
#ifdef PINNED
  CHECK(cudaFreeHost(array));
#else
  free(array);
#endif
}

template <class T> T *deviceArray(size_t count) {
  T *made = nullptr;
  CHECK(cudaMalloc(&made, count * sizeof(T)));
  return made;
}

template <class T> void upload(T *to, const T *from, size_t count) {
  CHECK(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyHostToDevice));
}

template <class T> void download(T *to, const T *from, size_t count) {
  CHECK(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyDeviceToHost));
}

template <class T>
void uploadOn(cudaStream_t stream, T *to, const T *from, size_t count) {
  CHECK(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyHostToDevice,
                        stream));
}

template <class T>
void downloadOn(cudaStream_t stream, T *to, const T *from, size_t count) {
  CHECK(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDeviceToHost,
                        stream));
}

#endif // MEMSHIFT_TEST_BENCH_TWIN_H
