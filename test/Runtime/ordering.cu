// Streams, devices and lifetimes. The simulator runs work as late as it may, so
// a missing wait gives wrong values.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: env EXPECT_LAZY_DEVICE=1 %t | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// CHECK: passed 16

#include "Inputs/Harness.h"

#include <vector>

using namespace memshift;

// Large enough to be pinned, so that an upload really runs later.
constexpr int Count = 1 << 18;
constexpr size_t Bytes = Count * sizeof(int);

static void uploadPrecedesOtherStreams() {
  const int *Input = written(Count, 3);
  int *First = tracked(Count);
  int *Second = tracked(Count);
  accumulate(First, Input, Count);
  accumulate(Second, Input, Count, nonBlockingStream());
  EXPECT(allAre(Second, Count, 3) && allAre(First, Count, 3));
}

static void uploadFollowsEarlierReaders() {
  for (Stream Reader : {Stream(), nonBlockingStream()}) {
    int *Input = written(Count, 3);
    int *First = tracked(Count);
    int *Second = tracked(Count);
    accumulate(First, Input, Count, Reader);
    hostWrite(Input, 1)[0] = 4;
    accumulate(Second, Input, Count, nonBlockingStream());
    EXPECT(allAre(Second, 1, 4) && allAre(First, Count, 3));
  }
}

static void streamsShareABuffer() {
  int *Values = written(Count, 1);
  // More than the runtime keeps events for.
  const int Parts = 128;
  const int Each = Count / Parts;
  for (int Part = 0; Part < Parts; ++Part) {
    Stream Queue = nonBlockingStream();
    add<<<1, 32, 0, Queue>>>(inout(Values + Part * Each, Queue), Each, 1);
  }
  EXPECT(allAre(Values, Count, 2));
}

static void streamsAreDestroyed() {
  int *Values = tracked(Count);
  for (int Part = 0; Part < 4; ++Part) {
    Stream Queue = nonBlockingStream();
    add<<<1, 32, 0, Queue>>>(inout(Values + Part * Count / 4, Queue), Count / 4,
                             1);
    OK(GPU(StreamDestroy)(Queue));
  }
  EXPECT(allAre(Values, Count, 1));
}

static void streamIsUnknown() {
  int *Values = written(Count, 1);
  add<<<1, 32, 0, nonBlockingStream()>>>(inout(Values, anyStream), Count, 1);
  EXPECT(allAre(Values, Count, 2));
}

static void argumentReadsOnTheHost() {
  int *Values = computed(Count, 5);
  // Braces fix the order that a launch leaves open.
  struct Launch {
    Launch(int *To, int Amount) { add<<<1, 32>>>(To, Count, Amount); }
  };
  Launch{inout(Values), *hostRead(Values)};
  EXPECT(allAre(Values, Count, 10));
}

static void expressionFreesItsBuffer() {
  int *Values = tracked(Count);
  const bool Freed = inout(Values) && release(Values) == GPU(Success);
  EXPECT(Freed && address(Values) == Values);
}

/// Adds 1 to the flag, after enough work that a GPU is still busy on return.
static void raiseLater(int *Flag, Stream Queue) {
  int *Scratch = nullptr;
  OK(GPU(Malloc)(&Scratch, Bytes));
  add<<<1, 1, 0, Queue>>>(Scratch, Count, 0);
  add<<<1, 1, 0, Queue>>>(Flag, 1, 1);
}

static void blockingCallsStillWait() {
  int *Flag = pinned(1);
  int *Values = tracked(Count);
  const int Source = 1;
  *Flag = 0;
  Stream Blocking = nullptr;
  OK(GPU(StreamCreate)(&Blocking));
  raiseLater(Flag, Blocking);
  OK(copy(Values, &Source, sizeof(int), GPU(MemcpyHostToDevice)));
  EXPECT(*Flag == 1);
  raiseLater(Flag, nullptr);
  OK(fill(Values, 0, Bytes));
  EXPECT(*Flag == 2);
  raiseLater(Flag, nonBlockingStream());
  OK(release(Values));
  EXPECT(*Flag == 3);
}

static void streamsAreNotSerialized() {
  const int *Input = written(Count, 1);
  int *Values = tracked(Count);
  int *Flag = pinned(1);
  *Flag = 0;
  Stream Slow = nonBlockingStream();
  Stream Quick = nonBlockingStream();
  accumulate(Values, Input, 1, Slow);
  raiseLater(Flag, Slow);
  accumulate(Values + 1, Input, 1, Slow);
  OK(fillAsync(Values + 2, 0, sizeof(int), Quick));
  accumulate(Values + 2, Input, 1, Quick);
  OK(GPU(StreamSynchronize)(Quick));
  // A GPU may have got round to it, but the simulator runs only what it must.
  if (std::getenv("EXPECT_LAZY_DEVICE"))
    EXPECT(*Flag == 0);
  EXPECT(allAre(Values, 3, 1));
}

static void streamOfAnotherDevice() {
  int *Values = written(Count, 1);
  int *Staging = pinned(Count);
  OK(GPU(SetDevice)(deviceCount() - 1));
  Stream Queue = nonBlockingStream();
  OK(GPU(SetDevice)(0));
  OK(fillAsync(Values, 0, Bytes, Queue));
  OK(GPU(StreamSynchronize)(Queue));
  add<<<1, 32>>>(inout(Values), Count, 3);
  OK(GPU(DeviceSynchronize)());
  OK(copyAsync(Staging, Values, Bytes, GPU(MemcpyDefault), Queue));
  OK(copyAsync(Values, Staging, Bytes, GPU(MemcpyDefault), Queue));
  EXPECT(allAre(Values, Count, 3));
}

static void asyncCopiesKeepStreamOrder() {
  int *Staging = pinned(Count);
  std::memset(Staging, 0, Bytes);
  int *Values = tracked(Count);
  Stream Queue = nonBlockingStream();
  add<<<1, 32, 0, Queue>>>(Staging, Count, 6);
  OK(copyAsync(Values, Staging, Bytes, GPU(MemcpyHostToDevice), Queue));
  OK(copyAsync(Staging, written(Count, 8), Bytes, GPU(MemcpyDeviceToHost),
               Queue));
  OK(GPU(StreamSynchronize)(Queue));
  EXPECT(allAre(Values, Count, 6) && allAre(Staging, Count, 8));
}

static void manyBuffers() {
  std::vector<int *> All(500);
  for (int I = 0; I < 500; ++I)
    All[I] = computed(64, I);
  for (int I = 0; I < 500; I += 3)
    OK(release(All[I]));
  for (int I = 0; I < 500; ++I) {
    if (I % 3 == 0)
      EXPECT(address(All[I]) == All[I]);
    else
      EXPECT(hostRead(All[I] + 64)[-64] == I);
  }
  // Blocks that are used again hold zeros on both sides.
  EXPECT(allAre(tracked(64), 64, 0) && allAre(computed(64, 1), 64, 1));
}

static void deviceIsChosenLater() {
  int *Values = written(Count, 1);
  for (int Round = 1; Round <= 4; ++Round) {
    OK(GPU(SetDevice)(Round % deviceCount()));
    add<<<1, 32>>>(inout(Values), Count, 1);
  }
  OK(GPU(SetDevice)(deviceCount() - 1));
  EXPECT(allAre(Values, Count, 5));
  int Current = -1;
  OK(GPU(GetDevice)(&Current));
  EXPECT(Current == deviceCount() - 1);
  OK(GPU(SetDevice)(0));
}

static void peerCopyPrecedesUploads() {
  int *Values = computed(Count, 1);
  OK(GPU(SetDevice)(deviceCount() - 1));
  int *Seen = tracked(Count);
  accumulate(Seen, Values, Count);
  OK(GPU(SetDevice)(0));
  hostOverwrite(Values, 1)[0] = 5;
  add<<<1, 32>>>(inout(Values), Count, 1);
  EXPECT(allAre(Values, 1, 6) && allAre(Seen, Count, 1));
}

static void resetOfAnotherDevice() {
  if (deviceCount() < 2)
    return;
  int *Values = written(Count, 1);
  OK(GPU(SetDevice)(1));
  add<<<1, 32>>>(inout(Values), Count, 1);
  OK(deviceReset());
  add<<<1, 32>>>(inout(Values), Count, 1);
  EXPECT(allAre(Values, Count, 3));
  OK(GPU(SetDevice)(0));
}

static void resetForgets() {
  int *Before = written(Count, 1);
  Stream Queue = nonBlockingStream();
  accumulate(Before, computed(Count, 0), Count, nullptr);
  EXPECT(allAre(Before, 1, 1));
  add<<<1, 32, 0, Queue>>>(inout(Before, Queue), Count, 1);
  EXPECT(allAre(Before, 1, 2));
  OK(deviceReset());
  EXPECT(address(Before) == Before);
  const int *After = computed(Count, 4);
  EXPECT(allAre(After, 1, 4) && allAre(After, Count, 4));
}

int main(int Argc, char **Argv) {
  return runScenarios(
      Argc, Argv,
      {SCENARIO(uploadPrecedesOtherStreams),
       SCENARIO(uploadFollowsEarlierReaders), SCENARIO(streamsShareABuffer),
       SCENARIO(streamsAreDestroyed), SCENARIO(streamIsUnknown),
       SCENARIO(argumentReadsOnTheHost), SCENARIO(expressionFreesItsBuffer),
       SCENARIO(blockingCallsStillWait), SCENARIO(asyncCopiesKeepStreamOrder),
       SCENARIO(streamsAreNotSerialized), SCENARIO(streamOfAnotherDevice),
       SCENARIO(manyBuffers), SCENARIO(deviceIsChosenLater),
       SCENARIO(peerCopyPrecedesUploads), SCENARIO(resetOfAnotherDevice),
       SCENARIO(resetForgets)});
}
