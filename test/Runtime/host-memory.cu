// RUN: %sim -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// RUN: env MEMSHIFT_SIM_FAIL=cudaHostRegister %t plainBlocks | FileCheck %s --check-prefix=ONE
// CHECK: passed 7
// CHECK: freed after main
// ONE: passed 1

#include "Inputs/Harness.h"

#include <cstdint>
#include <vector>
#ifdef _WIN32
#include <windows.h>

#include <psapi.h>
#else
#include <sys/mman.h>
#endif

using namespace memshift;

constexpr size_t Large = 5 << 20;

static bool isPinned(const void *Pointer) {
  cudaPointerAttributes Facts;
  OK(cudaPointerGetAttributes(&Facts, Pointer));
  return Facts.type == cudaMemoryTypeHost;
}

static bool overlap(const void *Pointer, const void *Block, size_t Bytes) {
  return reinterpret_cast<uintptr_t>(Pointer) -
             reinterpret_cast<uintptr_t>(Block) <
         Bytes;
}

static bool isCommitted(void *Start, size_t Bytes) {
  // No system has smaller pages.
  std::vector<unsigned char> Pages(Bytes / 4096);
#ifdef _WIN32
  for (size_t Each = 0; Each < Pages.size(); ++Each) {
    PSAPI_WORKING_SET_EX_INFORMATION Facts = {};
    Facts.VirtualAddress = static_cast<char *>(Start) + Each * 4096;
    EXPECT(QueryWorkingSetEx(GetCurrentProcess(), &Facts, sizeof(Facts)));
    Pages[Each] = Facts.VirtualAttributes.Valid;
  }
#else
  EXPECT(mincore(Start, Bytes, Pages.data()) == 0);
#endif
  for (const unsigned char Page : Pages)
    if (Page & 1)
      return true;
  return false;
}

static void plainBlocks() {
  for (const size_t Bytes : {size_t(1), size_t(256), size_t(70000), Large}) {
    for (int Round = 0; Round < 2; ++Round) {
      char *Block = nullptr;
      OK(mallocHost(&Block, Bytes));
      EXPECT(reinterpret_cast<uintptr_t>(Block) % 256 == 0);
      EXPECT(std::memcmp(Block, std::vector<char>(Bytes).data(), Bytes) == 0);
      std::memset(Block, 1, Bytes);
      freeHost(Block);
    }
  }
  freeHost(nullptr);
}

static void largeBlocksArePinned() {
  void *Block = nullptr;
  OK(mallocHost(&Block, Large));
  EXPECT(reinterpret_cast<uintptr_t>(Block) % (2 << 20) == 0);
  EXPECT(isPinned(Block));
  freeHost(Block);
  // A block of another size takes its place.
  void *Other = nullptr;
  OK(mallocHost(&Other, Large + (4 << 20)));
  EXPECT(!isPinned(Block) || overlap(Block, Other, Large + (4 << 20)));
  freeHost(Other);
}

static void blocksAreReused() {
  const size_t Bytes = (40 << 20) + 4;
  char *First = nullptr;
  OK(mallocHost(&First, Bytes));
  EXPECT(isPinned(First));
  std::memset(First, 1, Bytes);
  int *Device = nullptr;
  OK(cudaMalloc(&Device, sizeof(int)));
  OK(cudaMemcpyAsync(Device, First, sizeof(int), cudaMemcpyHostToDevice));
  freeHost(First);

  char *Second = nullptr;
  OK(allocate(&Second, Bytes));
  EXPECT(Second == First && isPinned(Second));
  EXPECT(std::memcmp(Second, std::vector<char>(Bytes).data(), Bytes) == 0);
  int Copied = 0;
  OK(cudaMemcpy(&Copied, Device, sizeof(int), cudaMemcpyDeviceToHost));
  EXPECT(Copied == 0x01010101);
  OK(release(Second));
}

static void plainFailure() {
  int Other = 0;
  int *Block = &Other;
  EXPECT(mallocHost(&Block, SIZE_MAX) == cudaErrorMemoryAllocation && !Block);
  EXPECT(mallocHost(&Block, SIZE_MAX / 4) == cudaErrorMemoryAllocation);
  EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);
  EXPECT(mallocHost(&Block, 0) == cudaSuccess && !Block);
}

static void trackedPagesAreLazy() {
  const int Count = Large / sizeof(int);
  int *Values = computed(Count, 1);
  OK(fill(Values, 0, Large));
  add<<<1, 32>>>(inout(Values), Count, 2);
  OK(cudaDeviceSynchronize());
  EXPECT(!isCommitted(Values, Large));
  EXPECT(allAre(Values, 1, 2) && !isPinned(Values));
  EXPECT(allAre(Values, Count, 2) && isPinned(Values));
  OK(release(Values));
}

static void freeAfterReset() {
  void *First = nullptr;
  void *Second = nullptr;
  OK(mallocHost(&First, Large));
  OK(mallocHost(&Second, Large));
  OK(cudaDeviceReset());
  freeHost(First);
  OK(cudaGetLastError());
  EXPECT(cudaSetDevice(-1) == cudaErrorInvalidDevice);
  freeHost(Second);
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
}

namespace {
// Constructed before the vendor's runtime starts, so destroyed after it ends.
struct Survivor {
  void *Plain = nullptr;
  int *Tracked = nullptr;

  ~Survivor() {
    if (!Plain)
      return;
    EXPECT(allAre(Tracked, 1, 1));
    (void)release(Tracked);
    freeHost(Plain);
    std::puts("freed after main");
  }
} Global;
} // namespace

static void freeAfterMain() {
  OK(mallocHost(&Global.Plain, Large));
  Global.Tracked = written(1000, 1);
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(plainBlocks), SCENARIO(largeBlocksArePinned),
                       SCENARIO(blocksAreReused), SCENARIO(plainFailure),
                       SCENARIO(trackedPagesAreLazy), SCENARIO(freeAfterReset),
                       SCENARIO(freeAfterMain)});
}
