// What the programs that use libraries share. Their arrays are filled by
// kernels and their scalars by the host, so the other side's copy is stale.
#pragma once

#include <math.h>
#include <stdio.h>

inline int failures = 0;

inline void expect(bool holds, int line) {
  if (!holds) {
    printf("line %d: wrong result\n", line);
    ++failures;
  }
}

#define EXPECT(condition) expect(condition, __LINE__)
#define EXPECT_NEAR(value, wanted) EXPECT(fabs((value) - (wanted)) < 1e-3)
// Every library's status for success is 0.
#define OK(call) EXPECT((call) == 0)

// values[i] = first + i * step, on the device.
template <typename T> __global__ void ramp(T *values, T first, T step) {
  values[threadIdx.x] = first + (T(threadIdx.x) * step);
}

inline int finish() {
  OK(cudaDeviceSynchronize());
  printf("%d wrong results\n", failures);
  return failures != 0;
}
