// The wait after a kept copy must run before the host goes on, and the removal
// of a copy must not show.
//
// RUN: %compare --spellings=managed %s | FileCheck %s

#include "Scenarios.h"
#include <algorithm>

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

static bool failed(cudaError_t status) { return status != cudaSuccess; }

static bool succeeded(cudaError_t status) {
  if (status != cudaSuccess) {
    puts(cudaGetErrorString(status));
    return false;
  }
  return true;
}

#define LEAVE_IF(test)                                                         \
  do {                                                                         \
    if (test)                                                                  \
      return;                                                                  \
  } while (0)

static void fetchOrRetry(int *out, const int *d_in) {
  LEAVE_IF(!failed(cudaMemcpy(out, d_in, 4, cudaMemcpyDeviceToHost)));
  ++failures;
}

static void fetchOrReport(int *out, const int *d_in) {
  LEAVE_IF(!succeeded(cudaMemcpy(out, d_in, 4, cudaMemcpyDeviceToHost)));
}

void helperDecides() {
  int *d_retried, *d_reported, seen[2] = {};
  cudaMalloc(&d_retried, BYTES);  // @refused
  cudaMalloc(&d_reported, BYTES); // @separate
  cudaMemset(d_retried, 1, BYTES);
  cudaMemset(d_reported, 2, BYTES);
  fetchOrReport(&seen[0], d_reported);
  fetchOrRetry(&seen[1], d_retried);
  show(seen, 2);
}

static bool cancelled;

static void check(cudaError_t status) {
  if (status != cudaSuccess)
    throw status;
}

static void checkOrCancel(cudaError_t status) {
  check(status);
  if (cancelled)
    throw 1;
}

void helperThrows() {
  int *d_checked, *d_cancelled, seen[2] = {};
  cudaMalloc(&d_checked, BYTES);   // @separate
  cudaMalloc(&d_cancelled, BYTES); // @refused
  cudaMemset(d_checked, 1, BYTES);
  cudaMemset(d_cancelled, 2, BYTES);
  cancelled = true;
  try {
    check(cudaMemcpy(&seen[0], d_checked, 4, cudaMemcpyDeviceToHost));
    checkOrCancel(cudaMemcpy(&seen[1], d_cancelled, 4, cudaMemcpyDeviceToHost));
  } catch (int) {
    show(seen, 2);
  }
}

#define CHECK_UNLESS(stop, call)                                               \
  do {                                                                         \
    const cudaError_t status = (call);                                         \
    if (status != cudaSuccess)                                                 \
      exit(1);                                                                 \
    if (stop)                                                                  \
      throw 1;                                                                 \
  } while (0)

void checkTestsALocal() {
  int *data = (int *)calloc(BYTES, 1);
  int *d_data;
  const bool stop = opaque(1);
  cudaMalloc(&d_data, BYTES); // @refused
  try {
    CHECK_UNLESS(stop, cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice));
  } catch (int) {
    puts("stopped");
  }
  cudaFree(d_data);
  free(data);
}

#define COUNT(call)                                                            \
  do {                                                                         \
    const bool ok = (call) == cudaSuccess;                                     \
    if (ok)                                                                    \
      ++copies;                                                                \
  } while (0)

void statusOfRemovedCopy() {
  int *data = (int *)calloc(BYTES, 1);
  int *d_data, copies = 0;
  if (cudaMalloc(&d_data, BYTES) != cudaSuccess) // @merged
    exit(1);
  COUNT(cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice));
  cudaError_t last = cudaErrorInvalidValue;
  last = last == cudaSuccess
             ? cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice)
             : cudaErrorMemoryAllocation;
  int code = 4;
  code = cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice);
  if (code != cudaSuccess)
    exit(1);
  code |= 1;
  printf("%d %d %d\n", code, copies, last);
  cudaFree(d_data);
  free(data);
}

static void checkOrQuit(cudaError_t status) {
  if (status != cudaSuccess || cancelled)
    exit(0);
}

static void quitOnSuccess(cudaError_t status) {
  switch (status) {
  case cudaSuccess:
    exit(0);
  default:
    break;
  }
}

#define QUIT_IF(test) ((test) ? exit(0) : (void)0)
#define CHECK_OR_QUIT(call) QUIT_IF((call) != cudaSuccess || cancelled)
#define CHECK_OR_INJECT(call)                                                  \
  do {                                                                         \
    const cudaError_t real = (call);                                           \
    cudaError_t status = cudaErrorUnknown;                                     \
    if (!cancelled)                                                            \
      status = real;                                                           \
    if (status != cudaSuccess)                                                 \
      puts("injected");                                                        \
  } while (0)

static void quitAt(int step) {
  int *data = (int *)calloc(BYTES, 1);
  int *d_data;
  if (cudaMalloc(&d_data, BYTES) != cudaSuccess) // @merged
    exit(1);
  cancelled = true;
  CHECK_OR_INJECT(cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice));
  if (step == 0)
    checkOrQuit(cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice));
  else if (step == 1)
    CHECK_OR_QUIT(cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice));
  else
    quitOnSuccess(cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice));
  puts("went on");
  cudaFree(d_data);
  free(data);
}

void helperQuits() { quitAt(0); }
void expressionQuits() { quitAt(1); }
void switchQuits() { quitAt(2); }

#define LEAVE_ON_SUCCESS(call)                                                 \
  do {                                                                         \
    const bool ok = (call) == cudaSuccess;                                     \
    if (ok)                                                                    \
      return;                                                                  \
  } while (0)

#define LEAVE_IF_CANCELLED(call)                                               \
  do {                                                                         \
    const cudaError_t status = (call);                                         \
    if (cancelled || status != cudaSuccess)                                    \
      return;                                                                  \
  } while (0)

static int toCode(cudaError_t status) { return status ? -1 : 0; }

static void fetchThree(int *out, const int *d_a, const int *d_b,
                       const int *d_c) {
  if (toCode(cudaMemcpy(&out[0], d_a, 4, cudaMemcpyDeviceToHost)) != 0)
    return;
  LEAVE_IF_CANCELLED(cudaMemcpy(&out[1], d_b, 4, cudaMemcpyDeviceToHost));
  LEAVE_ON_SUCCESS(cudaMemcpy(&out[2], d_c, 4, cudaMemcpyDeviceToHost));
}

void testIsNotOfTheStatus() {
  int *d_coded, *d_either, *d_flagged, seen[3] = {};
  cudaMalloc(&d_coded, BYTES);   // @separate
  cudaMalloc(&d_either, BYTES);  // @refused
  cudaMalloc(&d_flagged, BYTES); // @refused
  cudaMemset(d_coded, 1, BYTES);
  cudaMemset(d_either, 2, BYTES);
  cudaMemset(d_flagged, 3, BYTES);
  fetchThree(seen, d_coded, d_either, d_flagged);
  show(seen, 3);
}

#define CHECK_FLAG(call)                                                       \
  do {                                                                         \
    const bool ok = (call) == cudaSuccess;                                     \
    if (!ok)                                                                   \
      exit(1);                                                                 \
  } while (0)

#define CHECK_BLOCK(call)                                                      \
  __extension__({                                                              \
    const cudaError_t status = (call);                                         \
    if (status != cudaSuccess)                                                 \
      exit(1);                                                                 \
  })

void checksOfOtherShapes() {
  int *flagged = (int *)calloc(BYTES, 1);
  int *blocked = (int *)calloc(BYTES, 1);
  int *d_flagged, *d_blocked;
  CHECK_BLOCK(cudaMalloc(&d_blocked, BYTES)); // @merged
  CHECK_FLAG(cudaMalloc(&d_flagged, BYTES));  // @merged
  CHECK_FLAG(cudaMemcpy(d_flagged, flagged, BYTES, cudaMemcpyHostToDevice));
  twice<<<1, N>>>(d_flagged, d_blocked);
  CHECK_BLOCK(cudaMemcpy(blocked, d_blocked, BYTES, cudaMemcpyDeviceToHost));
  show(blocked, N);
  cudaFree(d_flagged);
  cudaFree(d_blocked);
  free(flagged);
  free(blocked);
}

static cudaError_t lastStatus = cudaErrorUnknown;

#define RECORD(call) ((N > 0 && (lastStatus = (call))) ? exit(1) : (void)0)

#define SHIFT(call)                                                            \
  do {                                                                         \
    int first = (call), second = 0;                                            \
    for (int turn = 0; turn < 2; ++turn) {                                     \
      second = first;                                                          \
      first = 1;                                                               \
    }                                                                          \
    if (second)                                                                \
      puts("shifted");                                                         \
  } while (0)

#define OVERRULE(call)                                                         \
  do {                                                                         \
    bool ok = (call) == cudaSuccess;                                           \
    if (N > 0)                                                                 \
      ok = false;                                                              \
    if (!ok)                                                                   \
      puts("overruled");                                                       \
  } while (0)

#define CHECK_AND_WAIT(call)                                                   \
  do {                                                                         \
    CHECK_FLAG(call);                                                          \
    cudaDeviceSynchronize();                                                   \
  } while (0)

#define FENCE(call)                                                            \
  do {                                                                         \
    __asm__ volatile("" ::: "memory");                                         \
    CHECK_FLAG(call);                                                          \
  } while (0)

// CHECK-LABEL: void checksWithEffects()
// CHECK: FENCE(
void checksWithEffects() {
  int *data = (int *)calloc(BYTES, 1);
  int *d_data, *pinned;
  CHECK_FLAG(cudaMalloc(&d_data, BYTES)); // @merged
  RECORD(cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice));
  SHIFT(cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice));
  OVERRULE(cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice));
  FENCE(cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice));
  cudaMallocHost(&pinned, BYTES);
  ramp(pinned, N);
  bump<<<1, N>>>(pinned);
  CHECK_AND_WAIT(cudaMemcpyAsync(d_data, data, BYTES, cudaMemcpyHostToDevice));
  printf("%d %d\n", pinned[1], lastStatus);
  cudaFreeHost(pinned);
  cudaFree(d_data);
  free(data);
}

static bool isSetUp;

#define WHILE_SETTING_UP(call)                                                 \
  do {                                                                         \
    if (!isSetUp)                                                              \
      CHECK_FLAG(call);                                                        \
  } while (0)

// CHECK-LABEL: void checkMaySkipItsCall()
// CHECK-NOT: WHILE_SETTING_UP(cuda{{.*}}Synchronize
// CHECK: show(seen, 1)
void checkMaySkipItsCall() {
  int *d_data, seen[1];
  WHILE_SETTING_UP(cudaMalloc(&d_data, BYTES)); // @separate
  isSetUp = true;
  cudaMemset(d_data, 1, BYTES);
  cudaMemcpy(seen, d_data, 4, cudaMemcpyDeviceToHost);
  show(seen, 1);
}

void libraryComparesTwins() {
  int *data = (int *)calloc(BYTES, 1);
  int *d_data;
  if (cudaMalloc(&d_data, BYTES) != cudaSuccess) // @separate
    exit(1);
  cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice);
  int *blocks[] = {data, d_data};
  printf("%d\n", int(std::count(blocks, blocks + 2, data)));
  cudaFree(d_data);
  free(data);
}

#define CHECK_IDLE(call, stream)                                               \
  do {                                                                         \
    if ((call) != cudaSuccess || cudaStreamQuery(stream) != cudaSuccess)       \
      exit(1);                                                                 \
  } while (0)

// A stream that is busy is no failure of the copy.
// CHECK-LABEL: void checkQueriesAStream()
// CHECK: CHECK_IDLE(
void checkQueriesAStream() {
  int *data = (int *)calloc(BYTES, 1);
  int *d_data;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&d_data, BYTES); // @any
  CHECK_IDLE(cudaMemcpy(d_data, data, BYTES, cudaMemcpyHostToDevice), stream);
  bump<<<1, N>>>(d_data);
  cudaMemcpy(data, d_data, BYTES, cudaMemcpyDeviceToHost);
  show(data, N);
  cudaFree(d_data);
  free(data);
}

int main(int argc, char **argv) {
  SCENARIO(successSkipsTheWait);
  SCENARIO(readByAnotherName);
  SCENARIO(helperDecides);
  SCENARIO(helperThrows);
  SCENARIO(checkTestsALocal);
  SCENARIO(statusOfRemovedCopy);
  SCENARIO(helperQuits);
  SCENARIO(expressionQuits);
  SCENARIO(switchQuits);
  SCENARIO(testIsNotOfTheStatus);
  SCENARIO(checksOfOtherShapes);
  SCENARIO(checksWithEffects);
  SCENARIO(checkMaySkipItsCall);
  SCENARIO(libraryComparesTwins);
  SCENARIO(checkQueriesAStream);
}
