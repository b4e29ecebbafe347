// A write needs no download only if it replaces every byte before it reads any.
//
// RUN: %compare %s

#include "Scenarios.h"
#include <algorithm>
#include <sstream>

// Each scenario starts with newer bytes on the device, and ends by using them.
#define TO_DEVICE(pointer)                                                     \
  bump<<<1, N>>>((int *)(pointer)), cudaDeviceSynchronize()

void wholeMatrix() {
  int *a, rows = opaque(16), columns = opaque(16);
  cudaMallocManaged(&a, rows * columns * sizeof(int));
  TO_DEVICE(a);
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j)
      a[i * columns + j] = i;
  TO_DEVICE(a);
  show(a, N);
}

void rowsOverlap() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int width = opaque(8);
  TO_DEVICE(a);
  for (int i = 0; i < 16; ++i)
    for (int j = 0; j < 16; ++j)
      a[i * width + j] = 0;
  TO_DEVICE(a);
  show(a, N);
}

void bothCountsAreNegative() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int rows = opaque(-16), columns = opaque(-16);
  TO_DEVICE(a);
  for (int i = 0; i < rows; ++i)
    for (int j = 0; j < columns; ++j)
      a[i * columns + j] = 0;
  TO_DEVICE(a);
  show(a, N);
}

void innerLoopIsEmpty() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  for (int i = 0; i < N; ++i)
    for (int j = 0; j < opaque(0); ++j)
      a[i] = j;
  TO_DEVICE(a);
  show(a, N);
}

void reverseInto(int *to, const int *from) {
  for (int i = 0; i < N; ++i)
    to[i] = from[N - 1 - i];
}

void sourceMayBeTheTarget() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  TO_DEVICE(a);
  reverseInto(b, a);
  TO_DEVICE(a);
  reverseInto(a, a);
  TO_DEVICE(a);
  show(a, N);
  show(b, N);
}

void overlappingMove() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  memmove(a, a + 1, BYTES - 4);
  TO_DEVICE(a);
  std::copy(a + 2, a + N, a);
  TO_DEVICE(a);
  show(a, N);
}

int previous(const int *values, int i) { return values[(i + 1) % N]; }

void valueReadsThroughACall() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  for (int i = 0; i < N; ++i)
    a[i] = previous(a, i);
  TO_DEVICE(a);
  show(a, N);
}

int inTurn(const int *values) {
  static int turn;
  return values[turn++ % 32];
}

void calleeReadsTheTarget() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  a[0] = inTurn(a) + 1;
  TO_DEVICE(a);
  show(a, N);
}

struct Sum {
  int value;
  void operator=(int more) { value += more; }
};

void assignmentAccumulates() {
  Sum *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  for (int i = 0; i < N; ++i)
    a[i] = 2;
  TO_DEVICE(a);
  std::fill(a, a + N, 3);
  TO_DEVICE(a);
  show((int *)a, N);
}

union Word {
  int whole;
  char low;
};

void narrowerMember() {
  Word *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  TO_DEVICE(a);
  for (int i = 0; i < N; ++i)
    a[i].low = 1;
  TO_DEVICE(a);
  for (int i = 0; i < N; ++i)
    *(char *)(a + i) = 2;
  TO_DEVICE(a);
  show((int *)a, N);
}

void inputRunsOut() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  std::istringstream input("1 2");
  for (int i = 0; i < N; ++i)
    input >> a[i];
  TO_DEVICE(a);
  show(a, N);
}

void pointerMovesInTheLoop() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  int *p = a;
  for (int i = 0; i < N / 2; ++i) {
    p[i] = 0;
    ++p;
  }
  TO_DEVICE(a);
  show(a, N);
}

void counterChangedThroughAReference() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  auto skip = [](int &i) { i += 2; };
  for (int i = 0; i < N; ++i) {
    a[i] = 0;
    skip(i);
  }
  TO_DEVICE(a);
  show(a, N);
}

void rampUpTo(int *values, int count, int stop) {
  for (int i = 0; i < count; ++i) {
    if (i == stop)
      return;
    values[i] = i;
  }
}

void helperReturnsEarly() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  rampUpTo(a, N, 5);
  TO_DEVICE(a);
  show(a, N);
}

void clearFew(int *values, unsigned char count) {
  for (int i = 0; i < count; ++i)
    values[i] = 0;
}
void clearHalf(int *values, int count) {
  count /= 2;
  memset(values, 0, count * sizeof(int));
}

void helperChangesTheCount() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  clearFew(a, N + opaque(4));
  TO_DEVICE(a);
  show(a, N);
  TO_DEVICE(a);
  clearHalf(a, N);
  TO_DEVICE(a);
  show(a, N);
}

void secondCondition() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int stop = opaque(7);
  TO_DEVICE(a);
  for (int i = 0; i < N && i != stop; ++i)
    a[i] = 0;
  TO_DEVICE(a);
  show(a, N);
}

void boundIsInTheBuffer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  for (int i = 0; i < a[20]; ++i)
    a[i] = 0;
  TO_DEVICE(a);
  show(a, N);
}

void conditionalTarget() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  TO_DEVICE(a);
  TO_DEVICE(b);
  for (int i = 0; i < N; ++i)
    (i % 2 ? a : b)[i] = 0;
  int *either = opaque(1) ? a : b;
  TO_DEVICE(b);
  ramp(either, N);
  TO_DEVICE(a);
  show(a, N);
  show(b, N);
}

void mixedSignedness() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  TO_DEVICE(a);
  size_t count = N;
  int from = opaque(-1);
  for (int i = from; size_t(i) < count; ++i)
    a[i + 1] = 0;
  TO_DEVICE(a);
  show(a, N);
}

void copyFromNull() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  int *source = opaque(0) ? (int *)malloc(BYTES) : nullptr;
  printf("%d\n", cudaMemcpy(a, source, BYTES, cudaMemcpyHostToDevice));
  TO_DEVICE(a);
  show(a, N);
}

void copyFromTooLittle() {
  int *a, *source;
  cudaMallocManaged(&a, BYTES);
  cudaMalloc(&source, 16);
  ramp(a, N);
  printf("%d\n", cudaMemcpy(a, source, BYTES, cudaMemcpyDeviceToDevice));
  TO_DEVICE(a);
  show(a, N);
}

void copyOfNoKind() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  int source[Capacity] = {};
  printf("%d\n", cudaMemcpy(a, source, BYTES, cudaMemcpyKind(opaque(7))));
  TO_DEVICE(a);
  show(a, N);
}

void fillOfTooMuch() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  printf("%d\n", cudaMemset(a, 0, 4096 * BYTES));
  TO_DEVICE(a);
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(wholeMatrix); // at most 3072 bytes
  SCENARIO(rowsOverlap);
  SCENARIO(bothCountsAreNegative);
  SCENARIO(innerLoopIsEmpty);
  SCENARIO(sourceMayBeTheTarget);
  SCENARIO(overlappingMove);
  SCENARIO(valueReadsThroughACall);
  SCENARIO(calleeReadsTheTarget);
  SCENARIO(assignmentAccumulates);
  SCENARIO(narrowerMember);
  SCENARIO(inputRunsOut);
  SCENARIO(pointerMovesInTheLoop);
  SCENARIO(counterChangedThroughAReference);
  SCENARIO(helperReturnsEarly);
  SCENARIO(helperChangesTheCount);
  SCENARIO(secondCondition);
  SCENARIO(boundIsInTheBuffer);
  SCENARIO(conditionalTarget);
  SCENARIO(mixedSignedness);
  SCENARIO(copyFromNull);
  SCENARIO(copyFromTooLittle);
  SCENARIO(copyOfNoKind);
  SCENARIO(fillOfTooMuch);
}
