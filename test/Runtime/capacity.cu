// More data than the device has room for. The program makes the device small
// by holding most of it, so it also runs on a GPU.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// RUN: env MEMSHIFT_CHECK=1 MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// CHECK: passed 14
//
// A sweep over twice the room moves little more than the half that does not
// fit, and a clean copy is not written back.
// RUN: sh %S/Inputs/count-traffic.sh %t sweep 14200000 216
// RUN: sh %S/Inputs/count-traffic.sh %t readingSweep 7300000 111

#include "Inputs/Harness.h"

#include <thread>
#include <vector>

using namespace memshift;

#ifndef TILE_BYTES
#define TILE_BYTES (64 << 10)
#endif
constexpr int Count = TILE_BYTES / sizeof(int);

namespace {

/// Leaves room for a number of tiles, and gives everything back at its end.
class SmallDevice {
public:
  explicit SmallDevice(int Room) {
    size_t Free = 0;
    size_t Total = 0;
    OK(cudaMemGetInfo(&Free, &Total));
    OK(cudaMalloc(&Held,
                  Free - size_t(TILE_BYTES) * Room - TILE_BYTES * 3 / 4));
  }
  ~SmallDevice() {
    for (void *Each : Buffers)
      OK(release(Each));
    OK(cudaFree(Held));
  }

  template <class Element> Element *make(size_t Elements) {
    Element *Made = nullptr;
    OK(allocate(&Made, Elements * sizeof(Element)));
    Buffers.push_back(Made);
    return Made;
  }

  int *tile(int Value, int Size = 1) {
    Buffers.push_back(written(Size * Count, Value));
    return static_cast<int *>(Buffers.back());
  }

  std::vector<int *> tiles(int Number) {
    std::vector<int *> Made;
    while (Number--)
      Made.push_back(tile(1));
    return Made;
  }

  /// Evicts all that can be.
  void press() {
    for (int *Each : tiles(6)) {
      add<<<2, 32>>>(inout(Each), Count, 1);
      EXPECT(allAre(Each, Count, 2));
    }
  }

private:
  void *Held = nullptr;
  std::vector<void *> Buffers;
};

struct Holder {
  int *Values;
  MEMSHIFT_POINTERS(Values);
};

} // namespace

static __global__ void addThrough(const Holder *From, int Amount) {
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    From->Values[I] += Amount;
}

static __global__ void attach(Holder *To, int *Values) { To->Values = Values; }

static __global__ void addBoth(int *To, const int *First, const int *Second) {
  for (int I = threadIdx.x; I < Count; I += blockDim.x)
    To[I] += First[I] + Second[I];
}

static void sweep() {
  SmallDevice Device(8);
  const std::vector<int *> Tiles = Device.tiles(16);
  for (int Pass = 0; Pass < 10; ++Pass)
    for (int *Each : Tiles)
      add<<<2, 32>>>(inout(Each), Count, 1);
  for (const int *Each : Tiles)
    EXPECT(allAre(Each, Count, 11));
}

/// The sum is used by every launch, so it stays.
static void readingSweep() {
  SmallDevice Device(9);
  const std::vector<int *> Tiles = Device.tiles(16);
  int *Sum = Device.tile(0);
  for (int Pass = 0; Pass < 10; ++Pass)
    for (const int *Each : Tiles)
      accumulate(Sum, Each, Count);
  EXPECT(allAre(Sum, Count, 160));
}

static void streamsAndCopies() {
  SmallDevice Device(3);
  const std::vector<int *> Tiles = Device.tiles(6);
  int *Outside = pinned(Count);
  for (int *Each : Tiles) {
    Stream Queue = nonBlockingStream();
    add<<<2, 32, 0, Queue>>>(inout(Each, Queue), Count, 1);
    OK(fillAsync(Each, 0, 4, Queue));
    OK(copyAsync(Each + 1, Each, 4, cudaMemcpyDefault, Queue));
  }
  for (const int *Each : Tiles) {
    OK(cudaDeviceSynchronize());
    OK(copy(Outside, Each, TILE_BYTES, cudaMemcpyDefault));
    EXPECT(allAre(Outside, 2, 0) && allAre(Outside + 2, Count - 2, 2));
  }
}

static void argumentsDoNotFit() {
  SmallDevice Device(2);
  const std::vector<int *> Tiles = Device.tiles(4);
  for (int Each = 0; Each < 2; ++Each)
    addBoth<<<1, 32>>>(inout(Tiles[Each]), in(Tiles[2]), in(Tiles[3]));
  EXPECT(allAre(Tiles[0], Count, 3) && allAre(Tiles[1], Count, 3));
}

static void largerThanDevice() {
  SmallDevice Device(2);
  int *Large = Device.tile(1, 4);
  int *Sum = Device.tile(0);
  add<<<2, 32>>>(inout(Large), 4 * Count, 1);
  EXPECT(allAre(Large, 4 * Count, 2));
  EXPECT(detail::arenaOf(*detail::findAllocation(Large)).InPlace != 0);
  // The kernel reads the very bytes that the host is about to write.
  accumulate(Sum, Large, Count, nonBlockingStream());
  *hostWrite(Large, 1) = 7;
  EXPECT(allAre(Sum, Count, 2));
  OK(fill(Large, 0, TILE_BYTES));
  add<<<2, 32>>>(inout(Large), Count, 5);
  EXPECT(allAre(Large, Count, 5));
  OK(cudaSetDevice(deviceCount() - 1));
  add<<<2, 32>>>(inout(Large), Count, 1);
  OK(cudaSetDevice(0));
  add<<<2, 32>>>(inout(Large), Count, 1);
  EXPECT(allAre(Large, Count, 7));
}

static void pointersShowLate() {
  SmallDevice Device(2);
  Holder *Large = Device.make<Holder>(2 * Count);
  int *Values = hostWrite(Large, 1)->Values = Device.tile(1);
  add<<<1, 1>>>(inout(reinterpret_cast<int *>(Large + 1)), 0, 0);
  addThrough<<<1, 32>>>(deepInout(Large), 1);
  EXPECT(allAre(Values, Count, 2) && hostRead(Large)->Values == Values);
}

/// Memory runs short in the middle of a launch whose argument hit the cache.
static void cachedArgument() {
  SmallDevice Device(2);
  int *Hot = Device.tile(1);
  for (int Round = 0; Round < 3; ++Round)
    add<<<2, 32>>>(inout(Hot), Count, 1);
  [&](int *Address) {
    Device.press();
    add<<<2, 32>>>(Address, Count, 1);
  }(inout(Hot));
  EXPECT(allAre(Hot, Count, 5));
}

static void storedPointers() {
  SmallDevice Device(3);
  Holder *Root = Device.make<Holder>(1);
  int *First = hostWrite(Root)->Values = Device.tile(1);
  addThrough<<<1, 32>>>(deepInout(Root), 1);
  Device.press();
  addThrough<<<1, 32>>>(deepInout(Root), 1);
  Device.press();
  int *Second = hostWrite(Root)->Values = Device.tile(10);
  addThrough<<<1, 32>>>(deepInout(Root), 1);
  EXPECT(allAre(First, Count, 3) && allAre(Second, Count, 11));
}

static void keptAddresses() {
  SmallDevice Device(4);
  const std::vector<int *> Tiles = Device.tiles(3);
  int *Early = address(Tiles[0]);
  struct Opaque *Descriptor = reinterpret_cast<Opaque *>(&Early);
  int *Described = kept(Tiles[1], Descriptor);
  int *FromC = static_cast<int *>(memshiftInout(Tiles[2]));
  Device.press();
  add<<<2, 32>>>(FromC, Count, 1);
  inout(Tiles[0]);
  add<<<2, 32>>>(Early, Count, 1);
  inoutKept(Descriptor);
  add<<<2, 32>>>(Described, Count, 1);
  for (const int *Each : Tiles)
    EXPECT(allAre(Each, Count, 2));
}

static void threads() {
  SmallDevice Device(4);
  const std::vector<int *> Tiles = Device.tiles(9);
  std::vector<std::thread> Workers;
  Workers.reserve(3);
  for (int First = 0; First < 3; ++First)
    Workers.emplace_back([&, First] {
      Stream Queue = nonBlockingStream();
      for (int Step = 0; Step < 12; ++Step)
        add<<<2, 32, 0, Queue>>>(inout(Tiles[First * 3 + Step % 3], Queue),
                                 Count, 1);
    });
  for (std::thread &Each : Workers)
    Each.join();
  for (const int *Each : Tiles)
    EXPECT(allAre(Each, Count, 5));
}

static void ownAllocation() {
  SmallDevice Device(4);
  const std::vector<int *> Tiles = Device.tiles(4);
  for (int *Each : Tiles)
    add<<<2, 32>>>(inout(Each), Count, 1);
  char *Own = nullptr;
  OK(mallocDevice(&Own, size_t(3) * TILE_BYTES));
  char *More = nullptr;
  EXPECT(mallocDevice(&More, size_t(3) * TILE_BYTES) == cudaGetLastError() &&
         !More);
  OK(cudaFree(Own));
  for (const int *Each : Tiles)
    EXPECT(allAre(Each, Count, 2));
}

static void lastErrorStays() {
  SmallDevice Device(2);
  EXPECT(cudaSetDevice(99) == cudaErrorInvalidDevice);
  Device.press();
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
}

static void graphs() {
  SmallDevice Device(3);
  const std::vector<int *> Tiles = Device.tiles(5);
  Device.press();
  Stream Queue = nonBlockingStream();
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Launched = nullptr;
  OK(streamBeginCapture(Queue, cudaStreamCaptureModeGlobal));
  for (int Each = 0; Each < 4; ++Each)
    add<<<2, 32, 0, Queue>>>(inout(Tiles[Each], Queue), Count, 1);
  OK(copyAsync(Tiles[4], Tiles[3], TILE_BYTES, cudaMemcpyDefault, Queue));
  OK(cudaStreamEndCapture(Queue, &Graph));
  OK(graphInstantiate(&Launched, Graph));
  for (int Round = 0; Round < 2; ++Round) {
    OK(graphLaunch(Launched, Queue));
    Device.press();
  }
  for (const int *Each : Tiles)
    EXPECT(allAre(Each, Count, 3));
}

/// It comes last, since no copy that is used afterwards is evicted.
static void kernelStoresPointer() {
  SmallDevice Device(3);
  Holder *Root = Device.make<Holder>(1);
  int *Values = Device.tile(1);
  for (int Round = 0; Round < 2; ++Round)
    add<<<2, 32>>>(inout(Values), Count, 1);
  attach<<<1, 1>>>(deepRelink(Root), inout(Values));
  Device.press();
  addThrough<<<1, 32>>>(deepInout(Root), 1);
  EXPECT(allAre(Values, Count, 4) && hostRead(Root)->Values == Values);
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(sweep), SCENARIO(readingSweep),
                       SCENARIO(streamsAndCopies), SCENARIO(argumentsDoNotFit),
                       SCENARIO(largerThanDevice), SCENARIO(pointersShowLate),
                       SCENARIO(cachedArgument), SCENARIO(storedPointers),
                       SCENARIO(keptAddresses), SCENARIO(threads),
                       SCENARIO(ownAllocation), SCENARIO(lastErrorStays),
                       SCENARIO(graphs), SCENARIO(kernelStoresPointer)});
}
