// What every benchmark shares: its checks, its size and its clock.

#ifndef MEMSHIFT_TEST_BENCH_BENCH_H
#define MEMSHIFT_TEST_BENCH_BENCH_H

#include <cuda_runtime.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define CHECK(call)                                                            \
  do {                                                                         \
    const cudaError_t status = (call);                                         \
    if (status != cudaSuccess) {                                               \
      fprintf(stderr, "line %d: %s\n", __LINE__, cudaGetErrorString(status));  \
      exit(1);                                                                 \
    }                                                                          \
  } while (0)

// The simulator divides sides, counts and rounds by this.
#ifndef SHRINK
#define SHRINK 1
#endif

constexpr int threads = 256;

inline int blocksFor(int count) { return (count + threads - 1) / threads; }

inline double nowMs() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

inline double startClock() {
  CHECK(cudaFree(nullptr));
  return nowMs();
}

/// Prints the result, and on standard error the time and the peak memory.
inline int report(double start, unsigned long long result) {
  const double elapsed = nowMs() - start;
  CHECK(cudaGetLastError());
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%llu\n", result);
  fprintf(stderr, "%.4f ms %ld KiB\n", elapsed, usage.ru_maxrss);
  return 0;
}

inline void fillWords(unsigned *words, int count, unsigned seed) {
  for (int i = 0; i < count; ++i)
    words[i] = (i + seed) * 2654435761u;
}

inline unsigned sumWords(const unsigned *words, int count) {
  unsigned sum = 0;
  for (int i = 0; i < count; ++i)
    sum += words[i] ^ i;
  return sum;
}

#endif // MEMSHIFT_TEST_BENCH_BENCH_H
