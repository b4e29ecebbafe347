// A loop's head may say less than it seems to, in this build or another.
//
// RUN: %compare %s
// RUN: %sim -I %S/../Inputs/compare -DSTEP=2 -DAGAIN=1 -DPART=200 %s -o %t.original
// RUN: %t.original settings > %t.expected
// RUN: for spelling in default tracked; do \
// RUN:   %sim -I %runtime_include -DSTEP=2 -DAGAIN=1 -DPART=200 \
// RUN:     %t.work/$spelling/loop-heads.cu -o %t.other && \
// RUN:   %t.other settings | diff %t.expected - || exit 1; \
// RUN: done

#include "Scenarios.h"

#define DEFAULT_PART 4
#ifndef STEP
#define STEP 1
#endif
#ifndef AGAIN
#define AGAIN 0
#endif
#ifndef PART
#define PART DEFAULT_PART
#endif

void settings() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; i += STEP)
    a[i] = 1;
  int rounds = 0;
  do {
    show(a, N);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    if (++rounds == 3)
      break;
  } while (AGAIN);
  for (int i = 0; i < PART; ++i)
    printf("%d\n", a[i]);
}

static void skipHeader(int &i) { i += 100; }

void counterMovesInTheHead() {
  int *a, i;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (i = 0, skipHeader(i); i < N; ++i)
    a[i] = 1;
  show(a, N);
}

void numbersFromThePreprocessor() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 0; i < 3; ++i)
    a[i + __COUNTER__] += 7;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N - __COUNTER__);
}

void stepNeverRuns() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  const int outside = opaque(-100000), turns = opaque(0);
  for (int turn = 0; turn < turns; turn += a[outside]) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(settings);
  SCENARIO(counterMovesInTheHead);
  SCENARIO(numbersFromThePreprocessor);
  SCENARIO(stepNeverRuns);
}
