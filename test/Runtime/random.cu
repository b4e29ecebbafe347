// Drives the whole interface at random and compares with plain arrays. The
// program orders its own device work where it conflicts and nowhere else, and
// never waits before it touches a tracked buffer on the host.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: %t 1 12 | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t 101 12 | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 MEMSHIFT_SIM_DEVICE_BYTES=75000 %t 301 3 \
// RUN:   | FileCheck %s
// RUN: %sim -I %runtime_include --default-stream per-thread %s -o %t.per-thread
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.per-thread 201 6 | FileCheck %s
// CHECK: all seeds agree

#include "Inputs/Harness.h"

#include <algorithm>
#include <random>
#include <string>
#include <vector>

using Byte = unsigned char;

static __global__ void mix(Byte *To, const Byte *From, int Count, int Salt) {
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    To[I] = To[I] * 3 + From[I] + Salt;
}

namespace {

enum class Place { Tracked, Pinned, Device };

struct Memory {
  Place Where;
  Byte *Real;
  std::vector<Byte> Shadow;
};

struct Span {
  Memory *Of;
  int First;
  int Count;

  Byte *real() const { return Of->Real + First; }
  Byte *shadow() const { return Of->Shadow.data() + First; }
  bool overlaps(const Span &Other) const {
    return Of == Other.Of && First < Other.First + Other.Count &&
           Other.First < First + Count;
  }
};

/// Device work that may not have run yet.
struct Queued {
  Span Written;
  Span Read;
  GPU(Event_t) Done;
};

class Trial {
public:
  explicit Trial(unsigned Seed) : Seed(Seed), Random(Seed) {
    Streams.resize(std::min(deviceCount(), 2));
    for (size_t Each = 0; Each < Streams.size(); ++Each) {
      OK(GPU(SetDevice)(Each));
      Stream Blocking = nullptr;
      OK(GPU(StreamCreate)(&Blocking));
      Streams[Each] = {nullptr, GPU(StreamPerThread), Blocking,
                       nonBlockingStream(), nonBlockingStream()};
    }
    OK(GPU(SetDevice)(0));
    // The last tracked one is large enough to be pinned.
    for (const int Bytes : {40, 3000, 70001, 1 << 20})
      All.push_back(
          {Place::Tracked, allocate(Bytes), std::vector<Byte>(Bytes)});
    const int Bytes = 4000;
    All.push_back({Place::Pinned, reinterpret_cast<Byte *>(pinned(Bytes / 4)),
                   std::vector<Byte>(Bytes)});
    std::memset(All.back().Real, 0, Bytes);
    All.push_back({Place::Device, nullptr, std::vector<Byte>(Bytes)});
    OK(GPU(Malloc)(&All.back().Real, Bytes));
    OK(GPU(Memset)(All.back().Real, 0, Bytes));
    OK(GPU(DeviceSynchronize)());
  }

  void run() {
    for (Step = 0; Step < 600; ++Step) {
      act();
      if (Pending.size() > 24)
        drain();
    }
    for (Memory &Each : All)
      if (Each.Where == Place::Tracked)
        compare({&Each, 0, int(Each.Shadow.size())},
                memshift::hostRead(Each.Real));
    drain();
    for (Memory &Each : All) {
      std::vector<Byte> Seen(Each.Shadow.size());
      OK(memshift::copy(Seen.data(), Each.Real, Seen.size(),
                        GPU(MemcpyDefault)));
      compare({&Each, 0, int(Seen.size())}, Seen.data());
      if (Each.Where != Place::Pinned)
        OK(memshift::release(Each.Real));
    }
    OK(GPU(GetLastError)());
  }

private:
  static constexpr int TrackedCount = 4;

  static Byte *allocate(size_t Bytes) {
    Byte *Made = nullptr;
    OK(memshift::allocate(&Made, Bytes));
    return Made;
  }

  int below(int Limit) { return int(Random() % Limit); }
  Memory &anyTracked() { return All[below(TrackedCount)]; }
  Memory &anyMemory() { return All[below(All.size())]; }
  Stream anyQueue() { return Streams[Device][below(Streams[Device].size())]; }

  Span spanOf(Memory &Of, int Limit) {
    const int Bytes = Of.Shadow.size();
    Limit = std::min(Limit, Bytes);
    const int Count = below(4) == 0 ? Limit : 1 + below(Limit);
    // Mostly near the start, so that spans meet in the large buffers too.
    const int Room = Bytes - Count + 1;
    return {&Of, below(below(4) == 0 ? Room : std::min(Room, 5000)), Count};
  }
  Span anySpan(Memory &Of) { return spanOf(Of, below(8) ? 2000 : 1 << 20); }

  /// Two spans of one length. Fails if they overlap.
  bool pickPair(Memory &To, Memory &From, Span &Written, Span &Read) {
    Written = spanOf(To, below(8) ? 2000 : 70001);
    Read = spanOf(From, Written.Count);
    Written.Count = Read.Count;
    return !Written.overlaps(Read);
  }

  void compare(Span Part, const Byte *Seen) const {
    if (std::memcmp(Seen, Part.shadow(), Part.Count) == 0)
      return;
    std::printf("seed %u, step %d: wrong bytes\n", Seed, Step);
    std::exit(1);
  }

  void orderAfterConflicts(Span Written, Span Read, Stream Queue) {
    for (const Queued &Each : Pending)
      if (Each.Written.overlaps(Written) || Each.Written.overlaps(Read) ||
          Each.Read.overlaps(Written))
        OK(GPU(StreamWaitEvent)(Queue, Each.Done, 0));
  }

  void noteQueued(Span Written, Span Read, Stream Queue) {
    Pending.push_back({Written, Read, nullptr});
    OK(GPU(EventCreate)(&Pending.back().Done));
    OK(GPU(EventRecord)(Pending.back().Done, Queue));
  }

  void drain() {
    for (const Queued &Each : Pending) {
      OK(GPU(EventSynchronize)(Each.Done));
      OK(GPU(EventDestroy)(Each.Done));
    }
    Pending.clear();
  }

  void launch() {
    Span To, From;
    if (!pickPair(anyTracked(), anyTracked(), To, From))
      return;
    Stream Queue = anyQueue();
    const int Salt = below(256);
    orderAfterConflicts(To, From, Queue);
    // A range may be wider than what the kernel uses.
    const int Slack = below(2) ? 0 : below(3000);
    if (below(2))
      mix<<<1, 8, 0, Queue>>>(
          memshift::inout(To.real(), -Slack, To.Count + Slack, Queue),
          memshift::in(From.real(), 0, To.Count + Slack, Queue), To.Count,
          Salt + 256 * (below(8) ? 0 : *memshift::hostRead(To.real(), 1)));
    else if (below(5) == 0)
      mix<<<1, 8, 0, Queue>>>(memshift::inout(To.real(), memshift::anyStream),
                              memshift::in(From.real(), memshift::anyStream),
                              To.Count, Salt);
    else if (below(5) == 0)
      mix<<<1, 8, 0, Queue>>>(memshift::inout(To.real(), Queue),
                              memshift::in(From.real(), Queue), To.Count,
                              Salt + 256 * *memshift::hostRead(To.real(), 1));
    else
      mix<<<1, 8, 0, Queue>>>(memshift::inout(To.real(), Queue),
                              memshift::in(From.real(), Queue), To.Count, Salt);
    noteQueued(To, From, Queue);
    for (int I = 0; I < To.Count; ++I)
      To.shadow()[I] = To.shadow()[I] * 3 + From.shadow()[I] + Salt;
  }

  void touchOnHost(Span Part, int Kind) {
    // From a pointer anywhere in the buffer, or at its end.
    const int Anchor = below(Part.Of->Shadow.size() + 1);
    Byte *Pointer = Part.Of->Real + Anchor;
    if (Kind == 0)
      memshift::hostRead(Pointer, Part.First - Anchor, Part.Count);
    else if (Kind == 1)
      memshift::hostWrite(Pointer, Part.First - Anchor, Part.Count);
    else
      memshift::hostOverwrite(Pointer, Part.First - Anchor, Part.Count);
    if (Kind != 2)
      compare(Part, Part.real());
    if (Kind == 0)
      return;
    const int Salt = below(256);
    for (int I = 0; I < Part.Count; I += Kind == 1 ? 3 : 1)
      Part.real()[I] = Part.shadow()[I] = Salt + I;
  }

  void touchManyOnHost() {
    Memory &Of = anyTracked();
    for (int Left = below(120); Left > 0; --Left)
      touchOnHost(spanOf(Of, 4), below(3));
  }

  /// Asks for a rectangle, which may stick out of the buffer, and gives its
  /// rows.
  std::vector<Span> askForRows(Memory &Of, int Kind) {
    const int Pitch = (below(6) ? 512 : below(700)) * (below(8) ? 1 : -1);
    const int First = 512 * (below(12) - 2) + (below(2) ? 0 : below(512));
    const int Count = 1 + below(below(4) ? 4 : 300);
    const int Rows = below(3) ? 40 : below(150);
    if (Kind == 0)
      memshift::hostReadRows(Of.Real, First, Count, Pitch, Rows);
    else if (Kind == 1)
      memshift::hostWriteRows(Of.Real, First, Count, Pitch, Rows);
    else
      memshift::hostOverwriteRows(Of.Real, First, Count, Pitch, Rows);
    std::vector<Span> Found;
    for (int Row = 0; Row < Rows; ++Row) {
      const int Begin = std::max(First + Row * Pitch, 0);
      const int End =
          std::min(First + Row * Pitch + Count, int(Of.Shadow.size()));
      if (Begin < End)
        Found.push_back({&Of, Begin, End - Begin});
    }
    return Found;
  }

  /// As before a loop, all the needs come first, and the overwrites last.
  void touchRowsOnHost() {
    Memory &Of = anyTracked();
    std::vector<Span> Asked[3];
    for (int Kind = 0; Kind < 3; ++Kind) {
      for (int Left = below(below(8) ? 3 : 8); Left > 0; --Left)
        for (const Span &Row : askForRows(Of, Kind))
          Asked[Kind].push_back(Row);
      if (Kind < 2 && below(3) == 0)
        touchOnHost(anySpan(Of), Kind);
      for (const Span &Row : Asked[Kind])
        if (Kind < 2)
          compare(Row, Row.real());
    }
    for (int Kind = 1; Kind < 3; ++Kind)
      for (const Span &Row : Asked[Kind])
        for (int I = 0; I < Row.Count; I += Kind == 1 ? 3 : 1)
          Row.real()[I] = Row.shadow()[I] = Step + I;
  }

  void copy() {
    Span To, From;
    if (!pickPair(anyMemory(), anyMemory(), To, From))
      return;
    const bool Blocks = below(2);
    Stream Queue = Blocks ? nullptr : anyQueue();
    orderAfterConflicts(To, From, Queue);
    if (Blocks)
      OK(memshift::copy(To.real(), From.real(), To.Count, GPU(MemcpyDefault)));
    else
      OK(memshift::copyAsync(To.real(), From.real(), To.Count,
                             GPU(MemcpyDefault), Queue));
    noteQueued(To, From, Queue);
    std::memcpy(To.shadow(), From.shadow(), To.Count);
    if (To.Of->Where != Place::Pinned || (!Blocks && below(2)))
      return;
    if (!Blocks)
      OK(GPU(StreamSynchronize)(Queue));
    compare(To, To.real());
  }

  void copyWithPageable() {
    const Span Part = anySpan(anyTracked());
    std::vector<Byte> Pageable(Part.Count, below(256));
    orderAfterConflicts(Part, Part, nullptr);
    // The kinds that a program states for managed memory.
    if (below(2)) {
      OK(memshift::copy(Part.real(), Pageable.data(), Part.Count,
                        GPU(MemcpyHostToDevice)));
      std::memcpy(Part.shadow(), Pageable.data(), Part.Count);
    } else {
      OK(memshift::copy(Pageable.data(), Part.real(), Part.Count,
                        GPU(MemcpyDeviceToHost)));
      compare(Part, Pageable.data());
    }
  }

  void fill() {
    const Span Part = anySpan(anyTracked());
    const int Value = below(3) - 1;
    const bool Blocks = below(2);
    Stream Queue = Blocks ? nullptr : anyQueue();
    orderAfterConflicts(Part, Part, Queue);
    OK(Blocks ? memshift::fill(Part.real(), Value, Part.Count)
              : memshift::fillAsync(Part.real(), Value, Part.Count, Queue));
    noteQueued(Part, Part, Queue);
    std::memset(Part.shadow(), Value, Part.Count);
  }

  void replaceStream() {
    Stream &Replaced = Streams[Device].back();
    OK(GPU(StreamDestroy)(Replaced));
    Replaced = nonBlockingStream();
  }

  void replaceBuffer() {
    Memory &Replaced = anyTracked();
    OK(memshift::release(Replaced.Real));
    Replaced.Real = allocate(Replaced.Shadow.size());
    std::fill(Replaced.Shadow.begin(), Replaced.Shadow.end(), 0);
  }

  void act() {
    const int Choice = below(100);
    if (Choice < 30)
      launch();
    else if (Choice < 40)
      touchRowsOnHost();
    else if (Choice < 52)
      touchOnHost(anySpan(anyTracked()), below(3));
    else if (Choice < 55)
      touchManyOnHost();
    else if (Choice < 75)
      copy();
    else if (Choice < 80)
      copyWithPageable();
    else if (Choice < 88)
      fill();
    else if (Choice < 92)
      replaceStream();
    else if (Choice < 93)
      replaceBuffer();
    else
      OK(GPU(SetDevice)(Device = below(Streams.size())));
  }

  unsigned Seed;
  std::mt19937 Random;
  int Step = 0;
  int Device = 0;
  std::vector<std::vector<Stream>> Streams;
  std::vector<Memory> All;
  std::vector<Queued> Pending;
};

} // namespace

/// Arguments: the first seed, and how many.
int main(int Argc, char **Argv) {
  const int First = Argc > 1 ? std::stoi(Argv[1]) : 1;
  const int Count = Argc > 2 ? std::stoi(Argv[2]) : 12;
  for (int Seed = First; Seed < First + Count; ++Seed)
    Trial(Seed).run();
  std::puts("all seeds agree");
}
