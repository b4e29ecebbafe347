// What the hints move, and when they hold back. This reads the simulator's
// counters and allocates managed memory, so it is not for a GPU.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// RUN: env MEMSHIFT_SIM_CONCURRENT_MANAGED=0 %t exclusive | FileCheck %s
// RUN: env MEMSHIFT_SIM_FAIL=cudaMemPrefetchAsync,cudaMemAdvise %t failing | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 MEMSHIFT_SIM_FAIL=cudaStreamGetDevice %t ranges | FileCheck %s
// RUN: %sim -I %runtime_include --default-stream per-thread %s -o %t.own
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.own | FileCheck %s
// RUN: %if cuda12 %{ env CUDA_PATH=%cuda12_path %sim -I %runtime_include %s -o %t.12 %}
// RUN: %if cuda12 %{ env MEMSHIFT_SIM_DEVICES=2 %t.12 | FileCheck %s %}
// CHECK: passed

#include "../sim/runtime/Api.h"
#include "Inputs/Harness.h"

#include <thread>
#include <vector>

// Most advice has no effect in the simulator, so it is seen on its way there.
static int AdviceCalls;
static int AdvisedKind;
static int AdvisedDevice;

[[maybe_unused]] static int ordinalOf(int Device) { return Device; }
template <class Location> static int ordinalOf(Location Where) {
  return Where.type == 1 ? Where.id : GPU(CpuDeviceId);
}

template <class Location>
static GPU(Error_t) watchAdvice(const void *Pointer, size_t Bytes,
                                GPU(MemoryAdvise) Kind, Location Where) {
  ++AdviceCalls;
  AdvisedKind = Kind;
  AdvisedDevice = ordinalOf(Where);
  return GPU(MemAdvise)(Pointer, Bytes, Kind, Where);
}

// NOLINTBEGIN(readability-identifier-naming)
#define cudaMemAdvise watchAdvice
#define hipMemAdvise watchAdvice
// NOLINTEND(readability-identifier-naming)
#include <memshift/prefetch.h>

constexpr size_t Page = 4096;
constexpr int Count = 4096;
constexpr size_t Bytes = Count * sizeof(int);

static memshift::sim::Counters &Seen = memshift::sim::counters();

static void forget() {
  Seen = {};
  AdviceCalls = 0;
}

static int *recorded(size_t Size = Bytes) {
  int *Made = nullptr;
  OK(memshift::mallocManaged(&Made, Size));
  return Made;
}

static int *unrecorded(size_t Size = Bytes) {
  int *Made = nullptr;
  OK(GPU(MallocManaged)(&Made, Size));
  return Made;
}

/// The pages that a kernel finds elsewhere.
static size_t faultsOfKernel(int *Data, Stream Queue = nullptr) {
  forget();
  add<<<1, 32, 0, Queue>>>(Data, Count, 1);
  OK(GPU(StreamSynchronize)(Queue));
  return Seen.PagesFaultedToDevice;
}

static size_t faultsOfHost(const volatile int *Data) {
  forget();
  for (int I = 0; I < Count; ++I)
    (void)Data[I];
  return Seen.PagesFaultedToHost;
}

static void hintRange(const void *Data, size_t Size) {
  memshift::prefetch(Data, Size);
  memshift::prefetchToHost(Data, Size);
  memshift::adviseReadMostly(Data, Size);
  memshift::advisePreferDevice(Data, Size);
  memshift::adviseAccessedByHost(Data, Size);
}

static void hintWhole(const void *Data) {
  memshift::prefetchAll(Data);
  memshift::prefetchAllToHost(Data);
}

static bool noneGiven() { return Seen.Prefetches == 0 && AdviceCalls == 0; }

static void ranges() {
  EXPECT(memshift::canPrefetch());
  Stream Side = nonBlockingStream();
  int *Data = unrecorded();
  memshift::prefetch(Data, Page, Side);
  EXPECT(faultsOfKernel(Data, Side) == 3);
  memshift::prefetchToHost(Data + Count / 2, 2 * Page);
  EXPECT(faultsOfHost(Data) == 2);

  Data = recorded();
  memshift::prefetchAll(Data + Count - 1, Side);
  EXPECT(faultsOfKernel(Data, Side) == 0);
  memshift::prefetchAllToHost(Data + 1);
  EXPECT(faultsOfHost(Data) == 0);

  // Clamped before it is compared with the device's memory.
  memshift::prefetch(Data + Count / 4, size_t{1} << 50);
  EXPECT(Seen.BytesPrefetched == 3 * Page);
  EXPECT(faultsOfKernel(Data) == 1);
}

static void nothingToHint() {
  int *Data = recorded();
  int *Unknown = unrecorded();
  int *OnDevice = nullptr;
  OK(GPU(Malloc)(&OnDevice, Bytes));
  std::vector<int> Pageable(Count);
  forget();
  for (const int *Other : {OnDevice, pinned(Count), Pageable.data(),
                           static_cast<int *>(nullptr)}) {
    hintRange(Other, Bytes);
    hintWhole(Other);
  }
  hintRange(Data, 0);
  hintRange(Data, -4);
  hintRange(Unknown, Bytes + 1);
  hintWhole(Unknown);
  hintWhole(Data + Count);
  EXPECT(noneGiven());
}

static void tooLarge() {
  size_t Unused = 0;
  size_t Capacity = 0;
  OK(GPU(MemGetInfo)(&Unused, &Capacity));
  int *Data = recorded(Capacity + 1);
  forget();
  hintRange(Data, Capacity + 1);
  hintWhole(Data);
  EXPECT(noneGiven());
  memshift::prefetch(Data, Bytes);
  EXPECT(faultsOfKernel(Data) == 0);
  OK(GPU(Free)(Data));
}

static size_t wholeSize(const void *Inside) {
  forget();
  memshift::prefetchAll(Inside);
  return Seen.BytesPrefetched;
}

static void staleRecords() {
  int *Freed = recorded();
  OK(GPU(Free)(Freed));
  forget();
  hintWhole(Freed);
  EXPECT(noneGiven());

  // The simulator does not reuse addresses, so these records are made up.
  char *Arena = reinterpret_cast<char *>(unrecorded(8 * Page));
  for (int I = 0; I < 8; ++I)
    memshiftRecordManaged(Arena + I * Page, Page);
  memshiftRecordManaged(Arena + Page + 1, 3 * Page);
  EXPECT(wholeSize(Arena) == Page && wholeSize(Arena + 5 * Page) == Page);
  EXPECT(wholeSize(Arena + 4 * Page) == 3 * Page);
  EXPECT(wholeSize(Arena + Page) == 0 && wholeSize(Arena + 4 * Page + 1) == 0);

  memshiftRecordManaged(Arena, 9 * Page);
  forget();
  hintWhole(Arena);
  EXPECT(noneGiven());
}

static void allocatorStatus() {
  for (size_t Size : {size_t{0}, SIZE_MAX / 2, Bytes})
    for (unsigned Flags : {0U, 1U, 2U}) {
      void *Made = nullptr;
      const auto Wanted = GPU(MallocManaged)(&Made, Size, Flags);
      EXPECT(GPU(GetLastError)() == Wanted);
      EXPECT(memshift::mallocManaged(&Made, Size, Flags) == Wanted);
      EXPECT(GPU(GetLastError)() == Wanted);
    }
}

static void advice() {
  OK(GPU(SetDevice)(1));
  int *Data = recorded();
  memshift::advisePreferDevice(Data, Bytes);
  EXPECT(AdvisedKind == GPU(MemAdviseSetPreferredLocation));
  EXPECT(AdvisedDevice == 1);
  memshift::adviseAccessedByHost(Data, Bytes);
  EXPECT(AdvisedKind == GPU(MemAdviseSetAccessedBy));
  EXPECT(AdvisedDevice == GPU(CpuDeviceId));

  memshift::adviseReadMostly(Data, Bytes);
  memshift::prefetchAll(Data);
  OK(GPU(DeviceSynchronize)());
  EXPECT(faultsOfHost(Data) == 0 && faultsOfKernel(Data) == 0);
  OK(GPU(SetDevice)(0));
}

static void twoDevices() {
  int *Data = recorded();
  memshift::prefetchAll(Data);
  EXPECT(faultsOfKernel(Data) == 0);
  OK(GPU(SetDevice)(1));
  Stream Second = nonBlockingStream();
  memshift::prefetchAll(Data);
  EXPECT(faultsOfKernel(Data) == 0);
  OK(GPU(SetDevice)(0));
  EXPECT(faultsOfKernel(Data) == 4);

#if !defined(__HIP__) && CUDART_VERSION < 12080
  OK(cudaSetDevice(1));
#endif
  memshift::prefetchAll(Data, Second);
  OK(GPU(SetDevice)(1));
  EXPECT(faultsOfKernel(Data, Second) == 0);
  OK(GPU(SetDevice)(0));
}

static void waitsForNothingElse() {
  int *Data = recorded();
  faultsOfKernel(Data);
  // The simulator runs these only when something waits for them.
  int Ran = 0;
  for (Stream Queue : {Stream(), GPU(StreamPerThread), nonBlockingStream()})
    OK(GPU(StreamAddCallback)(
        Queue,
        [](Stream, GPU(Error_t), void *Runs) { ++*static_cast<int *>(Runs); },
        &Ran, 0));
  memshift::prefetchAll(recorded());
  memshift::prefetchAllToHost(Data);
  EXPECT(faultsOfHost(Data) == 0 && Ran == 0);
  OK(GPU(DeviceSynchronize)());
  EXPECT(Ran == 3);
}

static void capture() {
  int *Data = recorded();
  Stream Captured = nullptr;
  OK(GPU(StreamCreate)(&Captured));
  Stream Side = nonBlockingStream();
  OK(GPU(StreamBeginCapture)(Captured, GPU(StreamCaptureModeGlobal)));
  const auto Hints = [&] {
    forget();
    memshift::prefetch(Data, Bytes, Captured);
    memshift::prefetchAll(Data, Captured);
    EXPECT(noneGiven());
    // Only the legacy stream is tied to the capture.
    memshift::prefetchAll(Data);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    EXPECT(Seen.Prefetches == 1);
#else
    EXPECT(noneGiven());
#endif
    forget();
    memshift::prefetchAll(Data, Side);
    memshift::prefetchAllToHost(Data);
    memshift::advisePreferDevice(Data, Bytes);
    EXPECT(Seen.BytesPrefetched == 2 * Bytes && AdviceCalls == 1);
    OK(GPU(GetLastError)());

    auto Mode = GPU(StreamCaptureModeGlobal);
    OK(GPU(ThreadExchangeStreamCaptureMode)(&Mode));
    EXPECT(Mode == GPU(StreamCaptureModeGlobal));
  };
  Hints();
  std::thread(Hints).join();
  GPU(Graph_t) Graph = nullptr;
  OK(GPU(StreamEndCapture)(Captured, &Graph));
}

static void unreadError() {
  int *Data = recorded();
  EXPECT(GPU(SetDevice)(99) == GPU(ErrorInvalidDevice));
  hintRange(Data, Bytes);
  hintRange(&Data, sizeof(Data));
  hintWhole(Data);
  EXPECT(!memshift::canPrefetch());
  EXPECT(GPU(GetLastError)() == GPU(ErrorInvalidDevice));
}

static void threads() {
  constexpr int Threads = 4;
  constexpr int Rounds = 200;
  forget();
  std::vector<std::thread> All;
  All.reserve(Threads);
  for (int T = 0; T < Threads; ++T)
    All.emplace_back([T] {
      OK(GPU(SetDevice)(T % 2));
      Stream Own = nonBlockingStream();
      for (int Round = 0; Round < Rounds; ++Round) {
        int *Data = recorded();
        memshift::prefetchAll(Data + Round, Own);
        add<<<1, 32, 0, Own>>>(Data, Count, T);
        OK(GPU(StreamSynchronize)(Own));
        memshift::prefetchAllToHost(Data);
        EXPECT(Data[Round] == T);
      }
    });
  for (std::thread &Each : All)
    Each.join();
  EXPECT(Seen.BytesPrefetched == 2 * Threads * Rounds * Bytes);
  EXPECT(Seen.PagesFaultedToDevice == 0 && Seen.PagesFaultedToHost == 0);
}

static void afterReset() {
  for (int Round = 0; Round < 2; ++Round) {
    int *Data = recorded();
    faultsOfKernel(Data);
    memshift::prefetchAllToHost(Data);
    EXPECT(faultsOfHost(Data) == 0);
    OK(GPU(DeviceReset)());
  }
}

static void exclusive() {
  int *Data = recorded();
  EXPECT(!memshift::canPrefetch());
  hintRange(Data, Bytes);
  hintWhole(Data);
  EXPECT(noneGiven());
}

static void failing() {
  hintRange(recorded(), Bytes);
  EXPECT(AdviceCalls == 3 && Seen.BytesPrefetched == 0);
}

int main(int Argc, char **Argv) {
  // These need a setting of their own.
  if (Argc > 1)
    return runScenarios(
        Argc, Argv, {SCENARIO(exclusive), SCENARIO(failing), SCENARIO(ranges)});
  return runScenarios(
      Argc, Argv,
      {SCENARIO(ranges), SCENARIO(nothingToHint), SCENARIO(tooLarge),
       SCENARIO(staleRecords), SCENARIO(allocatorStatus), SCENARIO(advice),
       SCENARIO(twoDevices), SCENARIO(waitsForNothingElse), SCENARIO(capture),
       SCENARIO(unreadError), SCENARIO(threads), SCENARIO(afterReset)});
}
