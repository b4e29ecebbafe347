// Failures that are returned, and the program's last error.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// CHECK: passed 6

#include "Inputs/Harness.h"

using namespace memshift;

constexpr int Count = 1 << 18;

/// Whether a call failed as the vendor's would, last error included.
static bool failsWith(Status Result, Status Wanted) {
  return Result == Wanted && GPU(GetLastError)() == Wanted;
}

static void tooLarge() {
  int Other = 0;
  int *Values = &Other;
  EXPECT(failsWith(allocate(&Values, size_t(1) << 50),
                   GPU(ErrorMemoryAllocation)));
  EXPECT(!Values);
}

static void invalidArguments() {
  int *Values = computed(Count, 1);
  const size_t Bytes = Count * sizeof(int);
  const Status Invalid = GPU(ErrorInvalidValue);
  EXPECT(failsWith(allocate(nullptr, 4), Invalid));
  EXPECT(failsWith(fill(Values + 1, 0, Bytes), Invalid));
  EXPECT(failsWith(copy(Values, tracked(1), 8, GPU(MemcpyDefault)), Invalid));
  EXPECT(failsWith(copyAsync(Values, nullptr, 8, GPU(MemcpyDefault)), Invalid));
  OK(fill(Values + Count, 0, 0));
  EXPECT(allAre(Values, Count, 1));
}

static void untrackedPointers() {
  int *Device = nullptr;
  int Value = 0;
  OK(GPU(Malloc)(&Device, sizeof(int)));
  OK(fill(Device, 0, sizeof(int)));
  add<<<1, 1>>>(inout(Device), 1, 7);
  OK(copy(hostWrite(&Value), Device, sizeof(int), GPU(MemcpyDeviceToHost)));
  EXPECT(Value == 7);
  OK(release(Device));
  OK(release(nullptr));
  int *Null = nullptr;
  EXPECT(!in(Null) && !inout(Null) && !address(Null) && !hostWrite(Null, 9));
}

static void failedLaunchIsSeen() {
  for (Stream Queue : {Stream(), nonBlockingStream()}) {
    int *Values = written(Count, 1);
    add<<<1, 1 << 20, 0, Queue>>>(inout(Values, Queue), Count, 1);
    EXPECT(GPU(GetLastError)() != GPU(Success));
    EXPECT(allAre(Values, Count, 1));
  }
}

static void hostAccessKeepsTheError() {
  int *Values = written(Count, 1);
  Stream Queue = nonBlockingStream();
  add<<<1, 32, 0, Queue>>>(inout(Values, Queue), Count, 1);
  EXPECT(GPU(SetDevice)(-1) == GPU(ErrorInvalidDevice));
  EXPECT(allAre(hostWrite(Values), Count, 2));
  void *Block = nullptr;
  OK(mallocHost(&Block, 4 << 20));
  freeHost(Block);
  EXPECT(GPU(GetLastError)() == GPU(ErrorInvalidDevice));
}

static void launchesWorkUnderAnError() {
  int *Values = written(Count, 1);
  Stream Queue = nonBlockingStream();
  EXPECT(GPU(SetDevice)(-1) == GPU(ErrorInvalidDevice));
  add<<<1, 32, 0, Queue>>>(inout(Values, Queue), Count, 1);
  EXPECT(allAre(Values, Count, 2));
  const Status Last = GPU(GetLastError)();
#ifdef __HIP__
  // Before HIP 7 the launch itself replaces it.
  EXPECT(Last == hipErrorInvalidDevice || Last == hipSuccess);
#else
  EXPECT(Last == cudaErrorInvalidDevice);
#endif
}

int main(int Argc, char **Argv) {
  return runScenarios(
      Argc, Argv,
      {SCENARIO(tooLarge), SCENARIO(invalidArguments),
       SCENARIO(untrackedPointers), SCENARIO(failedLaunchIsSeen),
       SCENARIO(hostAccessKeepsTheError), SCENARIO(launchesWorkUnderAnError)});
}
