// Twins merge only on a proof that holds on every path and every turn.
//
// RUN: %compare --spellings=managed-bare-no-runtime %s | FileCheck %s

#include "Scenarios.h"

static int first(const int *d_values) {
  int value;
  cudaMemcpy(&value, d_values, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

// The element that came back on the last turn is not this turn's.
void rangeOfLastTurn() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  for (int i = 0; i < 3; ++i) {
    printf("%d\n", values[i]);
    bump<<<1, N>>>(d_values);
    cudaMemcpy(values + i, d_values + i, sizeof(int), cudaMemcpyDeviceToHost);
  }
}

void sizeChangesBeforeAHandler() {
  int count = N / 2, *d_values;
  int *values = (int *)malloc(count * sizeof(int));
  ramp(values, count);
  try {
    count = N;
    throw 1;
  } catch (int) {
    cudaMalloc(&d_values, count * sizeof(int)); // @separate
    cudaMemset(d_values, 0, count * sizeof(int));
    cudaMemcpy(d_values, values, 64, cudaMemcpyHostToDevice);
    bump<<<1, count>>>(d_values);
    printf("%d\n", first(d_values));
  }
}

void breakSkipsTheSize() {
  int count = N, *d_values;
  int *values = (int *)malloc(64);
  do {
    if (opaque(1))
      break;
    count = 16;
  } while (0);
  cudaMalloc(&d_values, count * sizeof(int)); // @separate
  cudaMemset(d_values, 0, count * sizeof(int));
  bump<<<1, count>>>(d_values);
  cudaMemcpy(values, d_values, 64, cudaMemcpyDeviceToHost);
  show(values, 16);
}

void castNarrows() {
  const size_t tagged = (size_t(opaque(1)) << 32) + 4;
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  cudaMemcpy(d_values + unsigned(tagged) / 0x10000000 % 3,
             values + tagged / 0x10000000 % 3, 4, cudaMemcpyHostToDevice);
  printf("%d\n", first(d_values));
}

// The loop fills all of a block whose size went through an int.
void narrowSizeIsCovered() {
  const int size = BYTES;
  int *values = (int *)malloc(size), *d_values;
  cudaMalloc(&d_values, size);
  for (int trial = 0; trial < 2; ++trial) {
    ramp(values, N);
    cudaMemcpy(d_values, values, size, cudaMemcpyHostToDevice);
    bump<<<1, N>>>(d_values);
  }
  printf("%d\n", first(d_values));
}

void sourceIsAChoice() {
  int defaults[Capacity] = {7};
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, opaque(0) ? values : defaults, BYTES,
             cudaMemcpyHostToDevice);
  printf("%d\n", first(d_values));
}

static void fetch(int *to, const int *from, size_t bytes) {
  cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost);
}

static void descend(int *from, int depth) {
  int local[4];
  if (depth > 0)
    descend(from, depth - 1);
  fetch(local, from, sizeof local);
  printf("%d\n", local[3]);
}

// The helper's copy is needed in a call that the flow does not enter.
void helperInRecursion() {
  int *values = (int *)malloc(BYTES), *d_values, *d_other;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMalloc(&d_other, BYTES);  // @separate
  cudaMemset(d_values, 1, BYTES);
  cudaMemset(d_other, 2, BYTES);
  fetch(values, d_values, BYTES);
  show(values, N);
  descend(d_other, 2);
}

struct DeviceGuard {
  int *owned;
  ~DeviceGuard() { cudaFree(owned); }
};

static int fillOnDevice(int *values) {
  int *d_values;
  cudaMalloc(&d_values, BYTES);
  const DeviceGuard guard{d_values};
  cudaMemset(d_values, 1, BYTES);
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  return 0;
}

void returnRunsADestructor() {
  int *values = (int *)malloc(BYTES);
  fillOnDevice(values);
  show(values, N);
}

static int *table, *d_table;

static void openDevice() {
  cudaMalloc(&d_table, BYTES); // @separate
  cudaMemset(d_table, 1, BYTES);
}

void deviceLivesAgainAlone() {
  table = (int *)malloc(BYTES);
  openDevice();
  cudaMemcpy(table, d_table, BYTES, cudaMemcpyDeviceToHost);
  show(table, N);
  cudaFree(d_table);
  free(table);
  openDevice();
  printf("%d\n", first(d_table));
  cudaFree(d_table);
}

// CHECK-LABEL: void sizeComesBackFirst
// CHECK: cudaMemcpy(&count,
// CHECK-NEXT: Synchronize
void sizeComesBackFirst() {
  int count = 0, items[8] = {}, *d_items;
  cudaMalloc(&d_items, BYTES); // @separate
  cudaMemset(d_items, 0, BYTES);
  bump<<<1, N>>>(d_items);
  cudaMemcpy(&count, d_items + 5, sizeof count, cudaMemcpyDeviceToHost);
  cudaMemcpy(items, d_items, count * sizeof(int), cudaMemcpyDeviceToHost);
  show(items, 8);
}

#define WAIT_IF(condition)                                                     \
  do {                                                                         \
    if (condition)                                                             \
      cudaDeviceSynchronize();                                                 \
  } while (0)

void waitUnderACondition() {
  int last = 0, *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMemset(d_values, 1, BYTES);
  cudaMemcpy(&last, d_values, sizeof last, cudaMemcpyDeviceToHost);
  WAIT_IF(opaque(0));
  printf("%d\n", last);
}

// CHECK-LABEL: void copyAwaitsAnEvent
// CHECK: cudaEventRecord(stop);
// CHECK-NEXT: Synchronize
void copyAwaitsAnEvent() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES);
  cudaEvent_t stop;
  cudaEventCreate(&stop);
  cudaMemset(d_values, 1, BYTES);
  cudaDeviceSynchronize();
  cudaEventRecord(stop);
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  printf("%d\n", int(cudaEventQuery(stop)));
  show(values, N);
}

// CHECK-LABEL: void timerWaitsByItself
// CHECK: cudaEventRecord(start);
// CHECK-NEXT: bump
void timerWaitsByItself() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  ramp(values, N);
  cudaEventRecord(start);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float time;
  printf("%d %d\n", int(cudaEventElapsedTime(&time, start, stop)),
         first(d_values));
}

static __device__ void trace(int value) { ::printf("kernel %d\n", value); }
__global__ void report(const int *values) { trace(values[1]); }

void kernelPrintsInAHelper() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  report<<<1, 1>>>(d_values);
  printf("host %d\n", values[0]);
  cudaDeviceSynchronize();
}

void fillAfterAKernelThatPrints() {
  int *d_values, *d_next;
  cudaMalloc(&d_values, BYTES); // @separate
  cudaMalloc(&d_next, BYTES);   // @refused
  cudaMemset(d_values, 0, BYTES);
  report<<<1, 1>>>(d_values);
  cudaMemset(d_next, 0, BYTES);
  puts("host");
  cudaDeviceSynchronize();
}

void earlierEventIsAwaited() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  ramp(values, N);
  cudaEventRecord(start);
  cudaEventRecord(stop);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  cudaEventSynchronize(start);
  float time;
  printf("%d\n", int(cudaEventElapsedTime(&time, start, stop)));
}

static void iterate(int *d_state, int *snapshot) {
  bump<<<1, N>>>(d_state);
  if (snapshot)
    cudaMemcpy(snapshot, d_state, BYTES, cudaMemcpyDeviceToHost);
}

void hostParameterIsOptional() {
  int *state = (int *)malloc(BYTES), *d_state;
  cudaMalloc(&d_state, BYTES);
  cudaMemset(d_state, 0, BYTES);
  iterate(d_state, nullptr);
  iterate(d_state, state);
  cudaMemcpy(state, d_state, BYTES, cudaMemcpyDeviceToHost);
  show(state, N);
}

static void skip(int *&cursor) { cursor += 2; }

struct Reader {
  int *cursor;
  int *d_all;
  void open() {
    cursor = (int *)malloc(BYTES);
    cudaMalloc(&d_all, BYTES);
    ramp(cursor, N);
    cudaMemcpy(d_all, cursor, BYTES, cudaMemcpyHostToDevice);
  }
};

void memberMovesThroughAReference() {
  Reader reader;
  reader.open();
  skip(reader.cursor);
  printf("%d %d\n", *reader.cursor, first(reader.d_all));
}

struct Extent {
  int first, count;
};

void pairIsCopiedWhole() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  Extent wanted, few = {0, 9};
  wanted.count = N;
  wanted = few;
  cudaMemcpy(values, d_values, wanted.count * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(values, N);
}

void pairIsCopiedAsBytes() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  Extent wanted, few = {0, 9};
  wanted.count = N;
  memcpy(&wanted, &few, sizeof few);
  cudaMemcpy(values, d_values, wanted.count * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(values, N);
}

void sizeIsALowByte() {
  int *values = (int *)malloc(BYTES), *d_values, count = N;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  cudaMemcpy(values, d_values, *(unsigned char *)&count * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(values, N);
}

void caseSkipsTheNullStream() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES);
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  cudaStream_t idle, busy;
  cudaStreamCreate(&idle);
  cudaStreamCreate(&busy);
  bump<<<1, N, 0, busy>>>(d_values);
  switch (opaque(1)) {
  case 0:
    idle = 0;
  case 1:
    cudaStreamSynchronize(idle);
    cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
    show(values, N);
  }
  cudaDeviceSynchronize();
}

void eventIsRecordedAgain() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES);
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  cudaStream_t idle, busy;
  cudaStreamCreate(&idle);
  cudaStreamCreate(&busy);
  cudaEvent_t done, spare;
  cudaEventCreate(&done);
  cudaEventCreate(&spare);
  const cudaEvent_t chosen = opaque(1) ? done : spare;
  bump<<<1, N, 0, busy>>>(d_values);
  cudaEventRecord(done, busy);
  cudaEventRecord(chosen, idle);
  cudaEventSynchronize(done);
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  show(values, N);
}

struct Download {
  Download(int *to, const int *from, int count, int) {
    cudaMemcpy(to, from, count * sizeof(int), cudaMemcpyDeviceToHost);
  }
};

void laterOperandChangesTheSize() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  int count = 16;
  Download{values, d_values, count, count = N};
  show(values, N);
}

void sizeIsInAUnion() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  union {
    int whole;
    unsigned char low;
  } count;
  count.whole = N;
  cudaMemcpy(values, d_values, count.low * sizeof(int), cudaMemcpyDeviceToHost);
  show(values, N);
}

struct Reporter {
  const int *values;
  ~Reporter() { show(values, N); }
};

struct Unfinished {
  Reporter reporter;
  explicit Unfinished(const int *values) : reporter{values} {
    if (opaque(1))
      throw 1;
  }
};

void constructorUnwindsAMember() {
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  cudaDeviceSynchronize();
  try {
    Unfinished *made = new Unfinished(values);
    cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
    delete made;
  } catch (int) {
  }
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  show(values, N);
}

static void showWhetherEmpty(int hostCount, int count) {
  int *values = (int *)malloc(hostCount * sizeof(int)), *d_values;
  ramp(values, hostCount);
  cudaMalloc(&d_values, count * sizeof(int)); // @separate
  puts(d_values ? "some" : "none");
  cudaMemcpy(d_values, values, count * sizeof(int), cudaMemcpyHostToDevice);
  show(values, hostCount);
  cudaFree(d_values);
  free(values);
}

// The device's pointer is null, and that of its larger twin is not.
void smallerTwinIsEmpty() { showWhetherEmpty(N, atoi("0")); }

static int *renewed;
static void renewValues() {
  free(renewed);
  renewed = (int *)malloc(BYTES);
}

// The twin that came first gets a new block while the other lives.
void firstTwinIsRenewed() {
  renewValues();
  int *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(renewed, N);
  cudaMemcpy(d_values, renewed, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  renewValues();
  cudaMemcpy(renewed, d_values, BYTES, cudaMemcpyDeviceToHost);
  show(renewed, N);
}

// Each turn frees the blocks of the last, and so has two of each.
void lastTurnIsKept() {
  struct {
    int *values, *d_values;
  } last;
  memset(&last, 0, sizeof last);
  for (int turn = 0; turn < 3; ++turn) {
    int *values = (int *)malloc(BYTES), *d_values;
    cudaMalloc(&d_values, BYTES); // @separate
    ramp(values, N);
    cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
    if (turn > 0)
      cudaMemcpy(d_values, last.values, BYTES, cudaMemcpyHostToDevice);
    bump<<<1, N>>>(d_values);
    cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
    show(values, N);
    free(last.values);
    cudaFree(last.d_values);
    last.values = values;
    last.d_values = d_values;
  }
}

// The same frees do no harm if only the newest blocks are used.
void onlyNewestIsUsed() {
  static int *values, *d_values;
  for (int turn = 0; turn < 3; ++turn) {
    free(values);
    cudaFree(d_values);
    values = (int *)malloc(BYTES);
    cudaMalloc(&d_values, BYTES); // @merged
    ramp(values, N);
    cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
    bump<<<1, N>>>(d_values);
    cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
    show(values, N);
  }
}

static void advance(int *mirror, int *d_state) {
  puts(mirror ? "mirrored" : "alone");
  bump<<<1, N>>>(d_state);
}

// No assignment shows that the host's parameter is null at first.
void hostParameterStartsAsZeros() {
  struct {
    int *mirror;
  } options;
  memset(&options, 0, sizeof options);
  int *state = (int *)malloc(BYTES), *d_state;
  cudaMalloc(&d_state, BYTES); // @merged
  cudaMemset(d_state, 0, BYTES);
  advance(options.mirror, d_state);
  options.mirror = state;
  advance(options.mirror, d_state);
  cudaMemcpy(state, d_state, BYTES, cudaMemcpyDeviceToHost);
  show(state, N);
}

static void report(int *mirror, int *d_state) {
  puts(mirror ? "mirrored" : "alone");
  bump<<<1, N>>>(d_state);
}

void lonePointerIsCleared() {
  int *state = (int *)malloc(BYTES), *d_state;
  cudaMalloc(&d_state, BYTES); // @merged
  cudaMemset(d_state, 0, BYTES);
  int *mirror = state;
  report(mirror, d_state);
  memset(&mirror, 0, sizeof mirror);
  report(mirror, d_state);
  cudaMemcpy(state, d_state, BYTES, cudaMemcpyDeviceToHost);
  show(state, N);
}

void oneTwinIsCleared() {
  int *state = (int *)malloc(BYTES), *d_state;
  cudaMalloc(&d_state, BYTES); // @merged
  ramp(state, N);
  cudaMemcpy(d_state, state, BYTES, cudaMemcpyHostToDevice);
  int *result = state;
  memset(&state, 0, sizeof state);
  bump<<<1, N>>>(d_state);
  cudaMemcpy(result, d_state, BYTES, cudaMemcpyDeviceToHost);
  show(result, N);
}

int main(int argc, char **argv) {
  SCENARIO(rangeOfLastTurn);
  SCENARIO(sizeChangesBeforeAHandler);
  SCENARIO(breakSkipsTheSize);
  SCENARIO(castNarrows);
  SCENARIO(narrowSizeIsCovered);
  SCENARIO(sourceIsAChoice);
  SCENARIO(helperInRecursion);
  SCENARIO(returnRunsADestructor);
  SCENARIO(deviceLivesAgainAlone);
  SCENARIO(sizeComesBackFirst);
  SCENARIO(waitUnderACondition);
  SCENARIO(copyAwaitsAnEvent);
  SCENARIO(timerWaitsByItself);
  SCENARIO(kernelPrintsInAHelper);
  SCENARIO(fillAfterAKernelThatPrints);
  SCENARIO(earlierEventIsAwaited);
  SCENARIO(hostParameterIsOptional);
  SCENARIO(memberMovesThroughAReference);
  SCENARIO(pairIsCopiedWhole);
  SCENARIO(pairIsCopiedAsBytes);
  SCENARIO(sizeIsALowByte);
  SCENARIO(caseSkipsTheNullStream);
  SCENARIO(eventIsRecordedAgain);
  SCENARIO(laterOperandChangesTheSize);
  SCENARIO(sizeIsInAUnion);
  SCENARIO(constructorUnwindsAMember);
  SCENARIO(smallerTwinIsEmpty);
  SCENARIO(firstTwinIsRenewed);
  SCENARIO(lastTurnIsKept);
  SCENARIO(onlyNewestIsUsed);
  SCENARIO(hostParameterStartsAsZeros);
  SCENARIO(lonePointerIsCleared);
  SCENARIO(oneTwinIsCleared);
}
