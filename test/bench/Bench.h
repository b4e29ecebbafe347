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
inline int report(double start, unsigned long long result,
                  double end = nowMs()) {
  CHECK(cudaGetLastError());
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%llu\n", result);
  fprintf(stderr, "%.4f ms %ld KiB\n", end - start, usage.ru_maxrss);
  return 0;
}

/// Times all rounds but the first, which leaves out what is done only once.
struct SteadyClock {
  double start = 0;
  double end = 0;

  void endRound() { (start == 0 ? start : end) = nowMs(); }
  int report(unsigned long long result) const {
    return ::report(start, result, end);
  }
};

inline void fillWords(unsigned *words, int count, unsigned seed) {
  for (int i = 0; i < count; ++i)
    words[i] = (i + seed) * 2654435761u;
}

inline unsigned sumWords(const unsigned *words, int count, int first = 0) {
  unsigned sum = 0;
  for (int i = 0; i < count; ++i)
    sum += words[i] ^ (first + i);
  return sum;
}

static __global__ void scramble(unsigned *words, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    words[i] = (words[i] ^ words[i] >> 13) * 2246822519u;
}

#endif // MEMSHIFT_TEST_BENCH_BENCH_H
