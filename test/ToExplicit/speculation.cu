// A need or a copy that is moved, narrowed or left out has a proof for it.
//
// RUN: %compare %s | FileCheck %s

#include "Scenarios.h"
#include <stddef.h>
#include <stdexcept>
#include <string>

constexpr long Nowhere = 1L << 40;

void makeRows(int **rows) {
  for (int row = 0; row < 2; ++row) {
    cudaMallocManaged(&rows[row], BYTES); // @tracked
    bump<<<1, N>>>(rows[row]);
  }
  cudaDeviceSynchronize();
}

// CHECK-LABEL: == default speculation.cu
// CHECK-LABEL: long sumOfRow(
// CHECK:      if (count > 0) memshift::hostRead(rows[row], count);
// CHECK-NEXT: for (int i = 0; i < count; ++i)
long sumOfRow(int **rows, long row, int count) {
  long sum = 0;
  for (int i = 0; i < count; ++i)
    sum += rows[row][i];
  return sum;
}

void loopMakesNoTurn() {
  int *rows[2];
  makeRows(rows);
  printf("%ld\n", sumOfRow(rows, Nowhere, opaque(0)));
  printf("%ld\n", sumOfRow(rows, 1, N));
}

void indexIsTested() {
  int *rows[2];
  makeRows(rows);
  for (long row = 1; row <= Nowhere; row += Nowhere - 1) {
    long sum = 0;
    for (int i = 0; i < N; ++i)
      if (row < 2)
        sum += rows[row][i];
    printf("%ld %d\n", sum, row < 2 ? rows[row][3] : 0);
  }
}

struct Holder {
  int *values;
};
struct Optional {
  bool isSet;
  Holder *holder;
};

void printIfSet(const Optional &optional) {
  for (int i = 0; i < N; ++i)
    if (optional.isSet && i % 100 == 0)
      printf("%d\n", optional.holder->values[i]);
}

void pointerIsNotValid() {
  Holder holder;
  cudaMallocManaged(&holder.values, BYTES);
  bump<<<1, N>>>(holder.values);
  cudaDeviceSynchronize();
  printIfSet({false, &holder + Nowhere});
  printIfSet({true, &holder});
}

void offsetIsTested() {
  Holder holder;
  cudaMallocManaged(&holder.values, BYTES);
  bump<<<1, N>>>(holder.values);
  cudaDeviceSynchronize();
  const int starts[] = {0, opaque(8)};
  const long which = opaque(1) * Nowhere;
  long sum = holder.values[1];
  bump<<<1, N>>>(holder.values);
  cudaDeviceSynchronize();
  for (int i = 0; i < 100; ++i)
    if (which < 2)
      sum += holder.values[starts[which] + i];
  printf("%ld\n", sum);
}

int fillOnTheDevice(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  return 16;
}

void launchInAnotherArgument() {
  int *a, copy[16];
  cudaMallocManaged(&a, BYTES); // @any
  memcpy(copy, a, fillOnTheDevice(a) * sizeof(int));
  show(copy, 16);
}

void launchInTheTarget() {
  int2 *pairs, kept[17];
  cudaMallocManaged(&pairs, BYTES); // @any
  kept[fillOnTheDevice(&pairs->x)] = pairs[1];
  printf("%d\n", kept[16].y);
}

void loopThrows() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  try {
    fillOnTheDevice(a);
    for (int i = 0; i < N; ++i) {
      if (a[i] == 40)
        throw i;
      a[i] = 0;
    }
  } catch (int) {
    show(a, N);
  }
}

void libraryThrows() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  fillOnTheDevice(a);
  const std::string word = "few";
  try {
    for (int i = 0; i < N; ++i)
      a[i] = (unsigned char)word.at(i);
  } catch (const std::out_of_range &) {
    puts("cut short");
  }
  show(a, N);
}

struct Message {
  int length;
  int body[8192];
};

void recordIsAllocatedInPart() {
  Message *message;
  cudaMallocManaged(&message, offsetof(Message, body) + BYTES);
  bump<<<1, N>>>(&message->length);
  cudaDeviceSynchronize();
  printf("%d\n", message->length);
}

struct Padded {
  long key;
  int value;
  Padded(long key, int value) : key(key), value(value) {}
};
struct Packed : Padded {
  int extra;
};

void clear(Padded &base) { base = Padded(0, 0); }

void memberInTailPadding() {
  Packed *records;
  cudaMallocManaged(&records, BYTES);
  fillOnTheDevice((int *)records);
  clear(records[2]);
  printf("%d %d\n", records[2].value, records[2].extra);
}

__managed__ int tally; // @tracked

template <bool Counts> __global__ void step() {
  if constexpr (Counts)
    ++tally;
}

template <bool Counts> void runStep() {
  step<Counts><<<1, 1>>>();
  cudaDeviceSynchronize();
}

void launchTextIsShared() {
  tally = 1;
  runStep<false>();
  tally += 10;
  runStep<true>();
  printf("%d\n", tally);
}

int main(int argc, char **argv) {
  SCENARIO(loopMakesNoTurn);
  SCENARIO(indexIsTested);
  SCENARIO(pointerIsNotValid);
  SCENARIO(offsetIsTested);
  SCENARIO(launchInAnotherArgument);
  SCENARIO(launchInTheTarget);
  SCENARIO(loopThrows);
  SCENARIO(libraryThrows);
  SCENARIO(recordIsAllocatedInPart);
  SCENARIO(memberInTailPadding);
  SCENARIO(launchTextIsShared);
}
