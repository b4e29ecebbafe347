// Arguments that are passed again and again skip most of the runtime.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// CHECK: passed 6

#include "Inputs/Harness.h"

#include <thread>

using namespace memshift;

constexpr int Count = 10;

/// A device that keeps up makes the runtime stop recording events.
static void warmUp(int *Values, Stream Queue) {
  for (int Round = 0; Round < 300; ++Round) {
    add<<<1, 32, 0, Queue>>>(inout(Values, Queue), Count, 0);
    OK(GPU(StreamSynchronize)(Queue));
  }
}

static void hostAccessesInBetween() {
  for (Stream Queue : {Stream(), nonBlockingStream()}) {
    int *Values = written(Count, 0);
    for (int Round = 1; Round <= 3; ++Round) {
      warmUp(Values, Queue);
      add<<<1, 32, 0, Queue>>>(inout(Values, Queue), Count, 1);
      EXPECT(hostRead(Values)[0] == 11 * Round - 10);
      warmUp(Values, Queue);
      hostWrite(Values)[0] += 10;
    }
  }
}

static void readThenWritten() {
  int *Input = written(Count, 1);
  int *Sum = tracked(Count);
  accumulate(Sum, Input, Count);
  accumulate(Sum, Input, Count);
  accumulate(Input, Sum, Count);
  EXPECT(allAre(Input, Count, 3));
}

static void anotherStream() {
  int *Values = tracked(Count);
  warmUp(Values, nullptr);
  Stream Queue = nonBlockingStream();
  add<<<1, 32, 0, Queue>>>(inout(Values, Queue), Count, 1);
  EXPECT(allAre(Values, Count, 1));
}

static void readInTheArguments() {
  for (Stream Queue : {Stream(), nonBlockingStream()}) {
    int *Values = written(Count, 4);
    warmUp(Values, Queue);
    int *OnDevice = nullptr;
    int Seen = 0;
    OnDevice = inout(Values, Queue),
    std::thread([&] { Seen = hostRead(Values)[0]; }).join(),
    add<<<1, 32, 0, Queue>>>(OnDevice, Count, Seen);
    EXPECT(allAre(Values, Count, 8));
  }
}

static void addressIsReused() {
  for (int Round = 1; Round <= 3; ++Round) {
    int *Values = tracked(1 << 15);
    add<<<1, 32>>>(inout(Values), Count, Round);
    EXPECT(allAre(Values, Count, Round));
    warmUp(Values, nullptr);
    OK(release(Values));
  }
}

static void captureAfterwards() {
  int *Values = tracked(Count);
  Stream Queue = nonBlockingStream();
  warmUp(Values, Queue);
  OK(GPU(StreamBeginCapture)(Queue, GPU(StreamCaptureModeGlobal)));
  add<<<1, 32, 0, Queue>>>(inout(Values, Queue), Count, 1);
  GPU(Graph_t) Source = nullptr;
  OK(GPU(StreamEndCapture)(Queue, &Source));
  GPU(GraphExec_t) Work = nullptr;
  OK(graphInstantiate(&Work, Source));
  hostWrite(Values)[0] = 5;
  OK(graphLaunch(Work, Queue));
  EXPECT(hostRead(Values)[0] == 6);
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(hostAccessesInBetween),
                       SCENARIO(readThenWritten), SCENARIO(anotherStream),
                       SCENARIO(readInTheArguments), SCENARIO(addressIsReused),
                       SCENARIO(captureAfterwards)});
}
