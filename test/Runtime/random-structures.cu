// Changes a graph of nodes at random, on both sides, and compares with a plain
// copy. Launches follow each other, and the host never waits for them.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: %t 1 20 | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t 101 20 | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 MEMSHIFT_CHECK=1 %t 201 4 | FileCheck %s
// CHECK: all seeds agree

#include "Inputs/Harness.h"

#include <random>
#include <vector>

using namespace memshift;

namespace {
struct Vertex {
  unsigned Value;
  Vertex *Edges[2];
  MEMSHIFT_POINTERS(Edges);
};

enum class Step { Read, Write, Relink };
} // namespace

/// Follows the edges that the bits of Route choose.
static __host__ __device__ unsigned travel(Vertex *At, unsigned Route,
                                           Step Kind) {
  unsigned Sum = 0;
  for (Vertex *Start = At; At && Route; Route >>= 1) {
    Sum = Sum * 31 + At->Value;
    if (Kind != Step::Read)
      At->Value = Sum;
    if (Kind == Step::Relink && Route % 8 == 0)
      At->Edges[1] = Start;
    At = At->Edges[Route & 1];
  }
  return Sum;
}

static __global__ void travelOnDevice(Vertex *At, unsigned Route, Step Kind,
                                      unsigned *Total) {
  *Total += travel(At, Route, Kind);
}

static __global__ void join(Vertex *From, Vertex *To) { From->Edges[0] = To; }
static __global__ void bump(Vertex *Alone) { ++Alone->Value; }

namespace {
class Trial {
public:
  explicit Trial(unsigned Seed) : Random(Seed), Shadow(Count) {
    for (int Device = 0; Device < deviceCount(); ++Device) {
      OK(GPU(SetDevice)(Device));
      Streams.insert(Streams.end(),
                     {nullptr, nonBlockingStream(), nonBlockingStream()});
    }
    for (int I = 0; I < Count; ++I)
      Real.push_back(fresh());
    OK(allocate(&Total, sizeof(unsigned)));
    for (int I = 0; I < 2 * Count; ++I)
      linkOnHost(I / 2, I % 2, pick(Count));
  }

  void run() {
    for (int Round = 0; Round < 400; ++Round)
      act(pick(Count), pick(Count));
    for (int I = 0; I < Count; ++I)
      compare(I);
    EXPECT(*hostRead(Total) == ShadowTotal);
    for (Vertex *Each : Real)
      OK(release(Each));
    OK(release(Total));
  }

private:
  static constexpr int Count = 120;

  int pick(int Limit) { return static_cast<int>(Random() % Limit); }

  /// Most are small, and some too large for a slab.
  Vertex *fresh() {
    Vertex *Made = nullptr;
    OK(allocate(&Made, sizeof(Vertex) * (pick(20) ? 1 + pick(30) : 1000)));
    return Made;
  }

  void linkOnHost(int From, int Edge, int To) {
    hostOverwrite(Real[From]->Edges, Edge, 1)[Edge] = Real[To];
    Shadow[From].Edges[Edge] = &Shadow[To];
  }

  void compare(int I) {
    const Vertex &Seen = *hostRead(Real[I], 1);
    EXPECT(Seen.Value == Shadow[I].Value);
    for (int Edge = 0; Edge < 2; ++Edge) {
      const Vertex *Wanted = Shadow[I].Edges[Edge];
      EXPECT(Seen.Edges[Edge] ==
             (Wanted ? Real[Wanted - Shadow.data()] : nullptr));
    }
  }

  void replace(int I) {
    OK(release(Real[I]));
    Real[I] = fresh();
    Shadow[I] = Vertex();
    for (int Other = 0; Other < 2 * Count; ++Other)
      if (Shadow[Other / 2].Edges[Other % 2] == &Shadow[I])
        linkOnHost(Other / 2, Other % 2, I);
  }

  /// Runs Enqueue on some stream, after all earlier device work.
  template <class Function> void queue(Function Enqueue) {
    const int Chosen = pick(static_cast<int>(Streams.size()));
    OK(GPU(SetDevice)(Chosen / 3));
    if (Last)
      OK(GPU(StreamWaitEvent)(Streams[Chosen], Last, 0));
    Enqueue(Streams[Chosen]);
    OK(GPU(EventCreate)(&Last));
    OK(GPU(EventRecord)(Last, Streams[Chosen]));
  }

  void launchTravel(int I, Step Kind, Stream Queue) {
    const unsigned Route = Random();
    ShadowTotal += travel(&Shadow[I], Route, Kind);
    travelOnDevice<<<1, 1, 0, Queue>>>(
        Kind == Step::Read    ? deepIn(Real[I], Queue)
        : Kind == Step::Write ? deepInout(Real[I], Queue)
                              : deepRelink(Real[I], Queue),
        Route, Kind, inout(Total, Queue));
  }

  void act(int I, int Other) {
    switch (pick(12)) {
    case 0:
      return linkOnHost(I, pick(2), Other);
    case 1:
      hostWrite(&Real[I]->Value, 1)[0] += 5;
      Shadow[I].Value += 5;
      return;
    case 2:
      for (int Left = pick(12); Left >= 0; --Left)
        compare(pick(Count));
      return;
    case 3:
      return replace(I);
    case 4:
      Shadow[I].Edges[0] = &Shadow[Other];
      return queue([&](Stream Queue) {
        join<<<1, 1, 0, Queue>>>(deepRelink(Real[I], Queue),
                                 deepIn(Real[Other], Queue));
      });
    case 5:
      ++Shadow[I].Value;
      return queue([&](Stream Queue) {
        bump<<<1, 1, 0, Queue>>>(inout(Real[I], Queue));
      });
    case 6:
      if (I == Other)
        return;
      Shadow[I] = Shadow[Other];
      return queue([&](Stream Queue) {
        OK(copyAsync(Real[I], Real[Other], sizeof(Vertex), GPU(MemcpyDefault),
                     Queue));
      });
    case 7:
      Shadow[I].Edges[1] = nullptr;
      return queue([&](Stream Queue) {
        OK(fillAsync(&Real[I]->Edges[1], 0, sizeof(Vertex *), Queue));
      });
    default:
      return queue([&](Stream Queue) {
        launchTravel(I, static_cast<Step>(pick(3)), Queue);
      });
    }
  }

  std::mt19937 Random;
  std::vector<Vertex *> Real;
  std::vector<Vertex> Shadow;
  unsigned *Total = nullptr;
  unsigned ShadowTotal = 0;
  /// Three for each device.
  std::vector<Stream> Streams;
  GPU(Event_t) Last = nullptr;
};
} // namespace

/// The arguments are the first seed and the number of seeds.
int main(int Argc, char **Argv) {
  EXPECT(Argc == 3);
  const unsigned First = std::strtoul(Argv[1], nullptr, 10);
  const unsigned Seeds = std::strtoul(Argv[2], nullptr, 10);
  for (unsigned Seed = First; Seed < First + Seeds; ++Seed) {
    std::printf("seed %u\n", Seed);
    Trial(Seed).run();
  }
  std::puts("all seeds agree");
}
