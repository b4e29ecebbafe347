// New text must not clash with the user's names, or reuse a check that does not
// fit.
//
// RUN: %compare --spellings=default,tracked,no-runtime %s

#define T float
#define check(call) (call)
#define bytes 12
#define pointer 13
#define in(low, value, high) ((low) <= (value) && (value) < (high))
#define min(x, y) ((x) < (y) ? (x) : (y))

#include "Scenarios.h"

extern "C" {
#include <ctype.h>
}

int checkCopy, mallocHostCopy;

void deviceNameIsTaken() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  int *d_a;
  cudaMalloc(&d_a, BYTES);
  ramp(a, N);
  bump<<<1, N>>>(a);
  twice<<<1, N>>>(a, d_a);
  twice<<<1, 9>>>(d_a, a);
  cudaDeviceSynchronize();
  show(a, N);
}

void localsHideLibraryNames() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  size_t free, total;
  cudaMemGetInfo(&free, &total);
  int memshift = 1;
  ramp(a, N - memshift);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  cudaFree(a);
}

void inputOfASwap() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  for (int i = 0; i < 3; ++i) {
    twice<<<1, N>>>(a, b);
    int *old = a;
    a = b;
    b = old;
  }
  cudaDeviceSynchronize();
  show(a, N);
}

#define RETRY(call) while ((call) != cudaSuccess || again++ < 1)

void macroRepeatsItsArgument() {
  int again = 0, *a;
  RETRY(cudaMallocManaged(&a, BYTES));
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void tally(cudaError_t) {
  static int calls;
  printf("call %d\n", ++calls);
}

void functionIsNoCheck() {
  int *a;
  tally(cudaMallocManaged(&a, BYTES));
  ramp(a, N);
  bump<<<1, N>>>(a);
  tally(cudaDeviceSynchronize());
  show(a, N);
  tally(cudaFree(a));
}

#define AND_LAST_ERROR(call)                                                   \
  do {                                                                         \
    (call);                                                                    \
    if (cudaGetLastError() != cudaSuccess)                                     \
      puts("failed");                                                          \
  } while (0)

void checkEatsTheLastError() {
  int *a;
  AND_LAST_ERROR(cudaMallocManaged(&a, BYTES));
  ramp(a, N);
  bump<<<1, 4096>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", cudaGetLastError() != cudaSuccess);
}

int main(int argc, char **argv) {
  SCENARIO(deviceNameIsTaken);
  SCENARIO(localsHideLibraryNames);
  SCENARIO(inputOfASwap);
  SCENARIO(macroRepeatsItsArgument);
  SCENARIO(functionIsNoCheck);
  SCENARIO(checkEatsTheLastError);
}
