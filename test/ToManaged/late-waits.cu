// The wait after a kept copy must run before the host goes on.
//
// RUN: %compare --spellings=managed %s

#include "Scenarios.h"

static int failures;

#define RETURN_STATUS(call)                                                    \
  do {                                                                         \
    const cudaError_t status = (call);                                         \
    if (status != cudaSuccess)                                                 \
      ++failures;                                                              \
    return status;                                                             \
  } while (0)

static cudaError_t fetchByMacro(int *out, const int *d_in) {
  RETURN_STATUS(cudaMemcpy(out, d_in, 4, cudaMemcpyDeviceToHost));
}

static bool fetchOrFallThrough(int *out, const int *d_in) {
  if (out != nullptr && !cudaMemcpy(out, d_in, 4, cudaMemcpyDeviceToHost))
    return true;
  return false;
}

static bool fetchOrLeave(int *out, const int *d_in) {
  if (!out || cudaMemcpy(out, d_in, 4, cudaMemcpyDeviceToHost) != cudaSuccess)
    return false;
  return true;
}

void successSkipsTheWait() {
  int *d_macro, *d_early, *d_late, seen[3] = {};
  cudaMalloc(&d_macro, BYTES); // @refused
  cudaMalloc(&d_early, BYTES); // @refused
  cudaMalloc(&d_late, BYTES);  // @separate
  cudaMemset(d_macro, 1, BYTES);
  cudaMemset(d_early, 2, BYTES);
  cudaMemset(d_late, 3, BYTES);
  fetchOrLeave(&seen[0], d_late);
  fetchByMacro(&seen[1], d_macro);
  fetchOrFallThrough(&seen[2], d_early);
  show(seen, 3);
}

void readByAnotherName() {
  int *d_count, count = 0, *into = &count;
  cudaMalloc(&d_count, BYTES); // @refused
  cudaMemset(d_count, 1, BYTES);
  int got = cudaMemcpy(into, d_count, 4, cudaMemcpyDeviceToHost) ? -1 : count;
  printf("%d\n", got);
}

int main(int argc, char **argv) {
  SCENARIO(successSkipsTheWait);
  SCENARIO(readByAnotherName);
}
