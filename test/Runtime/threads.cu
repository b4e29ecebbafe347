// RUN: %sim -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// RUN: %sim -I %runtime_include --default-stream per-thread %s -o %t.per-thread
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.per-thread | FileCheck %s
// CHECK: passed 6

#include "Inputs/Harness.h"

#include <chrono>
#include <thread>
#include <vector>

using namespace memshift;

constexpr int Threads = 4;
constexpr int Count = 1000;
constexpr int Rounds = 100;

/// Each thread gets its number, and the devices in turn.
template <class Function> static void inThreads(Function Body) {
  std::vector<std::thread> Running(Threads);
  for (int Number = 0; Number < Threads; ++Number)
    Running[Number] = std::thread([=] {
      OK(GPU(SetDevice)(Number % deviceCount()));
      Body(Number);
      OK(GPU(GetLastError)());
    });
  for (std::thread &Each : Running)
    Each.join();
}

static void ownBuffersAndASharedInput() {
  const int *Input = written(Count, 2);
  inThreads([=](int Number) {
    for (int Round = 0; Round < Rounds; ++Round) {
      int *Sum = written(Count, Number);
      accumulate(Sum, Input, Count);
      EXPECT(allAre(Sum, Count, Number + 2) && allAre(Input, Count, 2));
      OK(release(Sum));
    }
  });
}

static void parallelHostLoop() {
  const int Large = 200000;
  int *Values = tracked(Large);
  for (int Round = 1; Round <= 3; ++Round) {
    add<<<1, 32>>>(inout(Values), Large, 1);
    inThreads([=](int Number) {
      for (int I = Number; I < Large; I += Threads)
        hostWrite(Values, I, 1)[I] += 10;
    });
    EXPECT(allAre(Values, Large, 11 * Round));
  }
}

static __global__ void addToBoth(int *First, int *Second, int Position) {
  ++First[Position];
  ++Second[Position];
}

static void kernelsShareTwoBuffers() {
  int *First = tracked(Threads);
  int *Second = tracked(Threads);
  inThreads([=](int Number) {
    for (int Round = 1; Round <= Rounds; ++Round) {
      addToBoth<<<1, 1>>>(inout(Number % 2 ? First : Second),
                          inout(Number % 2 ? Second : First), Number);
      if (Round % 10 == 0)
        EXPECT(allAre(First + Number, 1, Round));
    }
  });
  EXPECT(allAre(First, Threads, Rounds) && allAre(Second, Threads, Rounds));
}

static void anotherThreadLaunches() {
  int *Values = written(Count, 1);
  EXPECT(allAre(Values, Count, 1));
  std::thread([=] { add<<<1, 32>>>(inout(Values), Count, 1); }).join();
  EXPECT(allAre(Values, Count, 2));
}

static void streamHandleIsReused() {
  int *Values = tracked(Threads);
  // One after the other, so that the threads look alike, as their streams do.
  for (int Number = 0; Number < Threads; ++Number)
    std::thread([=] {
      Stream Own = GPU(StreamPerThread);
      add<<<1, 1, 0, Own>>>(inout(Values + Number, Own), 1, 1);
    }).join();
  EXPECT(allAre(Values, Threads, 1));
}

/// Leaves other threads time between an argument and its launch.
static int *dawdle(int *Argument) {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  return Argument;
}

static void launchesOverlap() {
  int *Values = tracked(Threads);
  inThreads(
      [=](int Number) { add<<<1, 1>>>(dawdle(inout(Values + Number)), 1, 1); });
  EXPECT(allAre(Values, Threads, 1));
}

int main(int Argc, char **Argv) {
  return runScenarios(
      Argc, Argv,
      {SCENARIO(ownBuffersAndASharedInput), SCENARIO(parallelHostLoop),
       SCENARIO(kernelsShareTwoBuffers), SCENARIO(anotherThreadLaunches),
       SCENARIO(streamHandleIsReused), SCENARIO(launchesOverlap)});
}
