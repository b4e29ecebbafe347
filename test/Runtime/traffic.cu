// How many bytes cross the bus, and in how many copies.
//
// RUN: %sim -I %runtime_include %s -o %t
// DEFINE: %{count} = sh %S/Inputs/count-traffic.sh %t
//
// The numbers are the most bytes and the most copies. A buffer has 4000 bytes,
// and a large one 4000000.
//
// RUN: %{count} freshZeros 4000 1
// RUN: %{count} inputIsNeverDownloaded 8000 2
// RUN: %{count} residentLoop 8000 2
// RUN: %{count} probeOneElement 400 100
// RUN: %{count} patchOneElement 4008 3
// RUN: %{count} addressMovesNothing 0 0
// RUN: %{count} emptyRanges 0 0
// RUN: %{count} clampedRanges 40 2
// RUN: %{count} overwrite 0 0
// RUN: %{count} overwriteInSequence 0 0
// RUN: %{count} scanByElement 4000000 80
// RUN: %{count} scatteredProbes 400000 30
// RUN: %{count} stridedWrites 12000000 240
// RUN: %{count} stridedOverwrites 12000000 240
// RUN: %{count} edgesOfAGrid 4320000 111
// RUN: %{count} columnThenCopy 4008000 8
// RUN: %{count} everyColumn 4100000 60
// RUN: %{count} fillsMoveNothing 4 1
// RUN: %{count} copiesOnTheHost 0 0
// RUN: %{count} copiesOnTheDevice 4000 1
// RUN: %{count} copyOfMixedSource 2000 1
// RUN: %{count} manySmallFills 160000 20000

#include "Inputs/Harness.h"

#include <climits>
#include <cstdint>
#include <vector>

using namespace memshift;

constexpr int Count = 1000;
constexpr size_t Bytes = Count * sizeof(int);
constexpr int Large = 1000000;

static void freshZeros() { EXPECT(allAre(computed(Count, 5), Count, 5)); }

static void inputIsNeverDownloaded() {
  const int *Input = written(Count, 2);
  int *Sum = tracked(Count);
  accumulate(Sum, Input, Count);
  EXPECT(allAre(Input, Count, 2));
  accumulate(Sum, Input, Count);
  EXPECT(allAre(Sum, Count, 4) && allAre(Sum, Count, 4));
}

static void residentLoop() {
  int *Values = written(Count, 1);
  for (int Round = 0; Round < 50; ++Round)
    add<<<1, 32>>>(inout(Values), Count, 1);
  EXPECT(allAre(Values, Count, 51));
}

static void probeOneElement() {
  int *Values = tracked(Count);
  for (int Round = 1; Round <= 100; ++Round) {
    add<<<1, 32>>>(inout(Values), Count, 1);
    EXPECT(hostRead(Values, Round, 1)[Round] == Round);
  }
}

static void patchOneElement() {
  int *Values = computed(Count, 1);
  hostWrite(Values, 7, 1)[7] += 10;
  add<<<1, 32>>>(inout(Values), Count, 1);
  hostRead(Values);
  EXPECT(Values[6] == 2 && Values[7] == 12 && Values[8] == 2);
}

static void addressMovesNothing() {
  int *Values = written(Count, 1);
  EXPECT(address(Values) != Values);
  EXPECT(address(Values + Count) == address(Values) + Count);
  EXPECT(allAre(Values, Count, 1));
}

static void emptyRanges() {
  int *Values = computed(Count, 1);
  hostRead(Values, 0);
  hostRead(Values, -5);
  hostWrite(Values, Count, 10);
  hostWrite(Values, -10, 10);
  hostOverwrite(Values, LLONG_MAX, LLONG_MAX);
  hostOverwrite(Values, LLONG_MIN, LLONG_MAX);
  hostOverwrite(Values, 1LL << 62, 4);
  hostReadBytes(Values, 5, INT_MIN);
  add<<<1, 32>>>(inout(Values), Count, 1);
}

static void clampedRanges() {
  int *Values = computed(Count, 1);
  hostRead(Values, -3, 8);
  hostRead(Values + Count, -5, SIZE_MAX);
  hostRead(Values + 1, SIZE_MAX, 1);
  EXPECT(Values[0] == 1 && Values[4] == 1 && Values[5] == 0);
  EXPECT(Values[Count - 6] == 0 && Values[Count - 5] == 1);
}

static void overwrite() {
  int *Values = computed(Count, 1);
  std::memset(hostOverwriteBytes(Values, Bytes), 0, Bytes);
  EXPECT(allAre(Values, Count, 0));
}

static void overwriteInSequence() {
  int *Values = computed(Large, 1);
  for (int I = 0; I < Large; ++I)
    hostOverwrite(Values, I, 1)[I] = 3;
  EXPECT(allAre(Values, Large, 3));
}

static void scanByElement() {
  const int *Values = computed(Large, 1);
  for (int I = 0; I < Large; ++I)
    EXPECT(hostRead(Values, I, 1)[I] == 1);
}

static void scatteredProbes() {
  const int *Values = computed(Large, 1);
  for (int I = 0; I < Large; I += Large / 30 + 1)
    EXPECT(hostRead(Values, I, 1)[I] == 1);
}

static void expectAlternating(int *Values) {
  add<<<1, 32>>>(inout(Values), Large, 1);
  hostRead(Values);
  for (int I = 0; I < Large; ++I)
    EXPECT(Values[I] == (I % 2 ? 8 : 2));
}

static void stridedWrites() {
  int *Values = computed(Large, 1);
  for (int I = Large - 1; I >= 0; I -= 2)
    hostWrite(Values, I, 1)[I] += 6;
  expectAlternating(Values);
}

static void stridedOverwrites() {
  int *Values = computed(Large, 1);
  for (int I = 1; I < Large; I += 2)
    hostOverwrite(Values, I, 1)[I] = 7;
  expectAlternating(Values);
}

static void edgesOfAGrid() {
  int *Grid = tracked(Large);
  for (int Round = 0; Round < 10; ++Round) {
    add<<<2, 32>>>(inout(Grid), Large, 1);
    hostWrite(Grid, Count);
    hostWrite(Grid, Large - Count, Count);
    hostWriteRows(Grid, 0, 1, Bytes, Count);
    hostOverwriteRows(Grid, Large - 1, 1, -Bytes, Count);
    for (int I = 0; I < Count; ++I) {
      ++Grid[I];
      ++Grid[Large - Count + I];
      ++Grid[I * Count];
    }
    for (int I = 0; I < Count; ++I)
      Grid[I * Count + Count - 1] = -1;
  }
  hostRead(Grid);
  EXPECT(Grid[0] == 30 && Grid[1] == 20 && Grid[5 * Count] == 20 &&
         Grid[5 * Count + 1] == 10 && Grid[5 * Count - 1] == -1);
}

static void columnThenCopy() {
  int *Grid = computed(Large, 1);
  hostWriteRows(Grid, 7, 1, Bytes, Count);
  for (int I = 0; I < Count; ++I)
    Grid[I * Count + 7] += I;
  OK(fill(Grid, 0, sizeof(int)));
  add<<<2, 32>>>(inout(Grid), Large, 1);
  hostRead(Grid);
  EXPECT(Grid[0] == 1 && Grid[9 * Count + 7] == 11 && Grid[9 * Count] == 2);
}

static void everyColumn() {
  const int *Grid = computed(Large, 3);
  for (int X = 0; X < Count; ++X) {
    hostReadRows(Grid, X, 1, Bytes, Count);
    EXPECT(Grid[X] == 3 && Grid[Large - Count + X] == 3);
  }
}

static void fillsMoveNothing() {
  int *Values = computed(Count, 1);
  OK(fill(Values, 1, Bytes));
  EXPECT(allAre(Values, Count, 0x01010101));
  OK(fillAsync(Values, -1, Bytes, nonBlockingStream()));
  EXPECT(allAre(Values, Count, -1));
  OK(fill(hostWrite(Values), 2, Bytes));
  add<<<1, 32>>>(inout(Values), Count, 1);
  EXPECT(allAre(Values, 1, 0x02020203));
}

static void copiesOnTheHost() {
  std::vector<int> Outside(Count, 9);
  int *First = computed(Count, 1);
  int *Second = computed(Count, 2);
  OK(copy(First, Outside.data(), Bytes, GPU(MemcpyHostToDevice)));
  OK(copyAsync(Second, First, Bytes, GPU(MemcpyDeviceToDevice)));
  Outside.assign(Count, 0);
  OK(copy(Outside.data(), Second, Bytes, GPU(MemcpyDeviceToHost)));
  EXPECT(allAre(Outside.data(), Count, 9));
}

static void copiesOnTheDevice() {
  int *Outside = nullptr;
  OK(GPU(Malloc)(&Outside, Bytes));
  int *First = written(Count, 1);
  int *Second = written(Count, 2);
  OK(copy(Outside, computed(Count, 7), Bytes, GPU(MemcpyDefault)));
  OK(copy(First, Outside, Bytes, GPU(MemcpyDefault)));
  OK(copyAsync(Second, First, Bytes, GPU(MemcpyHostToHost)));
  accumulate(Second, First, Count);
  EXPECT(allAre(Second, Count, 14));
}

static void copyOfMixedSource() {
  int *Values = computed(Count, 1);
  const std::vector<int> Twos(Count / 4, 2);
  OK(copy(Values, Twos.data(), Bytes / 4, GPU(MemcpyDefault)));
  OK(fill(Values + Count / 4, 0, Bytes / 4));
  std::vector<int> Seen(Count, 9);
  OK(copy(Seen.data(), Values, Bytes, GPU(MemcpyDefault)));
  EXPECT(allAre(&Seen[0], Count / 4, 2) &&
         allAre(&Seen[Count / 4], Count / 4, 0) &&
         allAre(&Seen[Count / 2], Count / 2, 1));
}

static void manySmallFills() {
  const int Pairs = 20000;
  int *Values = computed(2 * Pairs, 1);
  for (int I = Pairs - 1; I >= 0; --I)
    OK(fill(Values + 2 * I, 0, sizeof(int)));
  hostRead(Values);
  for (int I = 0; I < 2 * Pairs; ++I)
    EXPECT(Values[I] == I % 2);
}

int main(int Argc, char **Argv) {
  return runScenarios(
      Argc, Argv,
      {SCENARIO(freshZeros),        SCENARIO(inputIsNeverDownloaded),
       SCENARIO(residentLoop),      SCENARIO(probeOneElement),
       SCENARIO(patchOneElement),   SCENARIO(addressMovesNothing),
       SCENARIO(emptyRanges),       SCENARIO(clampedRanges),
       SCENARIO(overwrite),         SCENARIO(overwriteInSequence),
       SCENARIO(scanByElement),     SCENARIO(scatteredProbes),
       SCENARIO(stridedWrites),     SCENARIO(stridedOverwrites),
       SCENARIO(edgesOfAGrid),      SCENARIO(columnThenCopy),
       SCENARIO(everyColumn),       SCENARIO(fillsMoveNothing),
       SCENARIO(copiesOnTheHost),   SCENARIO(copiesOnTheDevice),
       SCENARIO(copyOfMixedSource), SCENARIO(manySmallFills)});
}
