// A loop that ends early may have a limit that stands for "none", and a helper
// may step a pointer back from the start of its buffer.
//
// RUN: %compare %s

#include "Scenarios.h"
#include <iterator>
#include <limits.h>

static int sumUntilLarge(const int *values, size_t most) {
  int sum = 0;
  for (size_t i = 0; i < most; ++i) {
    if (values[i] > 40)
      return sum;
    sum += values[i];
  }
  return sum;
}

void minusOneAsSize() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", sumUntilLarge(a, -1));
}

void limitIsNeverMet() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  const int most = opaque(-1);
  for (int i = 0; i != most; ++i) {
    a[i] = i;
    if (i == 20)
      break;
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void countOverflows() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  const int most = opaque(INT_MAX);
  int sum = 0;
  for (int i = 0; i < most; ++i) {
    sum += a[2 * i];
    if (i == 20)
      break;
  }
  printf("%d\n", sum);
}

static int *moved(int *values, int by) { return values + by; }

static void bumpFrom(int *values, int low) {
  bump<<<1, 8>>>(values + low);
  cudaDeviceSynchronize();
  printf("%d\n", values[low + 1]);
}

void helperStepsBack() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  bumpFrom(moved(a, -500), 500);
}

void libraryStepsBack() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES); // @refused
  cudaMallocManaged(&b, BYTES); // @refused
  bumpFrom(std::prev(a, 500), 500);
  bumpFrom(std::next(b, -500), 500);
}

void stepsBackFromInside() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int *middle = a + N / 2;
  printf("%d %d %d\n", *std::prev(a + N), *std::prev(middle),
         *moved(middle, -2));
}

static void exitAt(int i) {
  if (i == 20)
    exit(0);
}

void readsUntilExit() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  const int most = opaque(-1);
  for (int i = 0; i != most; ++i) {
    printf("%d\n", a[i]);
    exitAt(i);
  }
}

void writesUntilExit() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  const int most = opaque(-1);
  for (int i = 0; i != most; ++i) {
    a[i] = i;
    if (i == 20)
      show(a, N);
    exitAt(i);
  }
}

int main(int argc, char **argv) {
  SCENARIO(minusOneAsSize);
  SCENARIO(limitIsNeverMet);
  SCENARIO(countOverflows);
  SCENARIO(helperStepsBack);
  SCENARIO(libraryStepsBack);
  SCENARIO(stepsBackFromInside);
  SCENARIO(readsUntilExit);
  SCENARIO(writesUntilExit);
}
