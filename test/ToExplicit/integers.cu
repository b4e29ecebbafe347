// A range is worked out as the source works it out, conversions included.
//
// RUN: %compare %s

#include "Scenarios.h"

static int *newerOnDevice() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @tracked
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  return a;
}

static void fillAllBut(int *values, int count) {
  for (int i = 0; i < count - 12; ++i)
    values[i] = 1;
}

void unsignedArgument() {
  int *a = newerOnDevice();
  unsigned count = opaque(1);
  fillAllBut(a, count);
  show(a, N);
}

void signedLimit() {
  int *a = newerOnDevice();
  unsigned count = opaque(1);
  for (int i = 0; i < 0 - (long)count; ++i)
    a[i] = 1;
  show(a, N);
}

void unsignedStartPastItsEnd() {
  int *a = newerOnDevice();
  size_t first = opaque(9), last = opaque(4);
  for (size_t i = first; i < last; ++i)
    a[i] = 1;
  show(a, N);
}

void negativeIndex() {
  int *middle = newerOnDevice() + 100;
  unsigned step = opaque(1);
  printf("%d\n", middle[(int)step - 12]);
}

static void addToTopBits(int *values, unsigned word) {
  for (unsigned i = 0; i < word / 0x10000000u; ++i)
    values[i] += 1;
}

void signedArgumentIsDivided() {
  int *a = newerOnDevice();
  addToTopBits(a, opaque(1) - 12);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void productWraps() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  unsigned key = opaque(1000);
  printf("%d\n", a[(key * 2654435761u) >> 28]);
}

int main(int argc, char **argv) {
  SCENARIO(unsignedArgument);
  SCENARIO(signedLimit);
  SCENARIO(unsignedStartPastItsEnd);
  SCENARIO(negativeIndex); // at most 4 bytes
  SCENARIO(signedArgumentIsDivided);
  SCENARIO(productWraps); // at most 4 bytes
}
