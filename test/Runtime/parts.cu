// Work on one part of a buffer waits for no work on another. The simulator runs
// a kernel only when something waits for it, so a kernel that has left no mark
// shows that nothing did.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: env EXPECT_LAZY_DEVICE=1 %t | FileCheck %s
// RUN: env EXPECT_LAZY_DEVICE=1 MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// CHECK: passed 9
//
// RUN: env MEMSHIFT_SIM_DEVICES=2 MEMSHIFT_SIM_STATS=%t.json %t halos
// RUN: FileCheck %s --check-prefix=HALOS < %t.json
// One element goes each way in each step but the first.
// HALOS: "bytes_between_devices": 24,

#include "Inputs/Harness.h"

using namespace memshift;

// Large enough to be pinned, so that an upload really runs later.
constexpr int Count = 1 << 18;
constexpr int Chunks = 8;
constexpr int Chunk = Count / Chunks;
constexpr int Half = Count / 2;

static __global__ void mark(int *Flag) { *Flag = 1; }

/// Work that shows whether its stream has been waited for.
static const volatile int *markOn(Stream Queue) {
  int *Flag = pinned(1);
  *Flag = 0;
  mark<<<1, 1, 0, Queue>>>(Flag);
  return Flag;
}

static bool isPending(const volatile int *Flag) {
  return *Flag == 0 || !std::getenv("EXPECT_LAZY_DEVICE");
}

static void addTo(int *Values, int First, int Length, Stream Queue = nullptr) {
  add<<<1, 32, 0, Queue>>>(inout(Values, First, Length, Queue) + First, Length,
                           1);
}

/// It is registered, as it is after its first round trip.
static int *warm(int Value) { return hostWrite(computed(Count, Value)); }

static void streamsAreIndependent() {
  int *Values = warm(1);
  const Stream Queues[] = {nonBlockingStream(), nonBlockingStream()};
  const volatile int *Stalled = markOn(Queues[0]);
  for (int Part = 0; Part < Chunks; ++Part) {
    // The host fills a chunk while the uploads of others are queued.
    hostWrite(Values, Part * Chunk, Chunk)[Part * Chunk] = 1;
    addTo(Values, Part * Chunk, Chunk, Queues[Part % 2]);
  }
  for (int Part = 1; Part < Chunks; Part += 2)
    EXPECT(allAre(Values + Part * Chunk, Chunk, 2));
  EXPECT(isPending(Stalled));
  EXPECT(allAre(Values, Count, 2));
}

static void firstChunkPrecedesTheNext() {
  int *Values = warm(1);
  Stream Queue = nonBlockingStream();
  addTo(Values, 0, Chunk, Queue);
  const volatile int *Later = markOn(Queue);
  addTo(Values, Chunk, Chunk, Queue);
  EXPECT(allAre(Values, Chunk, 2) && isPending(Later));
  EXPECT(allAre(Values + Chunk, Chunk, 2));
}

static void overlappingPartsShareAnUpload() {
  int *Values = warm(3);
  int *First = tracked(Count);
  int *Second = tracked(Count);
  const Stream Queues[] = {nonBlockingStream(), nonBlockingStream()};
  addFrom<<<1, 32, 0, Queues[0]>>>(inout(First, Queues[0]),
                                   in(Values, 0, Half, Queues[0]), Half);
  addFrom<<<1, 32, 0, Queues[1]>>>(inout(Second, Queues[1]),
                                   in(Values, Chunk, Half, Queues[1]) + Chunk,
                                   Half);
  EXPECT(allAre(Second, Half, 3));
  // The upload of this write follows the kernel that has yet to read.
  hostWrite(Values, 1)[0] = 4;
  addTo(Values, 0, 1, Queues[1]);
  EXPECT(allAre(Values, 1, 5) && allAre(First, Half, 3));
}

static void rangesAreClamped() {
  int *Values = warm(1);
  add<<<1, 32>>>(inout(Values, -5, 10), 5, 1);
  add<<<1, 32>>>(inout(Values + Count, size_t(-5), 99U) - 5, 5, 1);
  add<<<1, 32>>>(inout(Values, Count + 9, 9), 0, 1);
  add<<<1, 32>>>(inout(Values, 7, provided(false, 1)) + 5, Count - 10, 1);
  EXPECT(allAre(Values, Count, 2));
}

static void moreChunksThanEvents() {
  int *Values = warm(0);
  const Stream Queues[] = {nonBlockingStream(), nonBlockingStream(), nullptr};
  const int Rows = 256;
  const int Row = Count / Rows;
  for (int Pass = 1; Pass <= 2; ++Pass) {
    for (int Part = 0; Part < Rows; ++Part)
      addTo(Values, Part * Row, Row, Queues[Part % 3]);
    EXPECT(allAre(Values + (Rows - Pass) * Row, Row, Pass));
    EXPECT(allAre(Values, Count, Pass));
  }
}

static void cachedPartServesNoOther() {
  int *Values = warm(0);
  for (int Turn = 0; Turn < 3; ++Turn)
    addTo(Values, 0, Half);
  addTo(Values, 0, Count);
  EXPECT(allAre(Values, Half, 4) && allAre(Values + Half, Half, 1));
}

static void devicesAreIndependent() {
  int *Values = warm(1);
  const int Last = deviceCount() - 1;
  const volatile int *Stalled[2] = {};
  for (const int Slow : {0, Last}) {
    for (int Step = 0; Step < 3; ++Step)
      for (int Part = 0; Part < 2; ++Part) {
        OK(GPU(SetDevice)(Part * Last));
        if (Step == 0 && Part * Last == Slow)
          Stalled[Part] = markOn(nullptr);
        addTo(Values, Part * Half, Half);
      }
    const int Fast = Slow == 0;
    hostRead(Values, Fast * Half, Half);
    EXPECT(Last == 0 || isPending(Stalled[1 - Fast]));
    hostRead(Values);
  }
  EXPECT(allAre(Values, Count, 7));
  OK(GPU(SetDevice)(0));
}

static __global__ void smooth(int *To, const int *From, int First, int End) {
  for (int I = First + static_cast<int>(threadIdx.x); I < End; I += 32)
    To[I] = From[I > 0 ? I - 1 : I] + From[I + 1 < Count ? I + 1 : I];
}

static void halos() {
  int *From = written(Count, 1);
  int *To = tracked(Count);
  const int Last = deviceCount() - 1;
  const volatile int *Stalled = nullptr;
  for (int Step = 0; Step < 4; ++Step) {
    for (int Part = 0; Part < 2; ++Part) {
      OK(GPU(SetDevice)(Part * Last));
      if (Step == 3 && Part == 0)
        Stalled = markOn(nullptr);
      smooth<<<1, 32>>>(inout(To, Part * Half, Half),
                        in(From, Part * Half - 1, Half + 2), Part * Half,
                        Part * Half + Half);
    }
    int *const Newer = To;
    To = From;
    From = Newer;
  }
  // The second device's last step needs the first's step before, and no more.
  EXPECT(allAre(From + Half, Half, 16) && (Last == 0 || isPending(Stalled)));
  EXPECT(allAre(From, Count, 16));
  OK(GPU(SetDevice)(0));
}

static void sourceOutlivesAPeersRead() {
  int *Values = computed(Count, 1);
  int *Seen = tracked(Count);
  OK(GPU(SetDevice)(deviceCount() - 1));
  addFrom<<<1, 32>>>(inout(Seen), in(Values, 0, Half), Half);
  OK(GPU(SetDevice)(0));
  hostWrite(Values, 1)[0] = 5;
  addTo(Values, 0, Half);
  EXPECT(allAre(Values, 1, 6));
  OK(release(Values));
  EXPECT(allAre(Seen, Half, 1));
}

int main(int Argc, char **Argv) {
  return runScenarios(
      Argc, Argv,
      {SCENARIO(streamsAreIndependent), SCENARIO(firstChunkPrecedesTheNext),
       SCENARIO(overlappingPartsShareAnUpload), SCENARIO(rangesAreClamped),
       SCENARIO(moreChunksThanEvents), SCENARIO(cachedPartServesNoOther),
       SCENARIO(devicesAreIndependent), SCENARIO(halos),
       SCENARIO(sourceOutlivesAPeersRead)});
}
