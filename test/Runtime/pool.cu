// Device memory from the stream-ordered pool.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// CHECK: passed 5
//
// The memory is the pool's, or the allocator's where there is no pool.
// RUN: env MEMSHIFT_SIM_FAIL=cudaMalloc %t anyStreamMayUseIt
// RUN: env MEMSHIFT_SIM_FAIL=cudaMallocAsync %t anyStreamMayUseIt

#include "Inputs/Harness.h"

using namespace memshift;

constexpr int Count = 1 << 14;

static int *pooled(size_t Elements) {
  int *Made = nullptr;
  OK(allocatePooled(&Made, Elements * sizeof(int)));
  return Made;
}

static void anyStreamMayUseIt() {
  Stream Queue = nonBlockingStream();
  for (int Round = 1; Round <= 3; ++Round) {
    int *Values = pooled(Count);
    add<<<2, 32, 0, Queue>>>(inout(Values, Queue), Count, Round);
    EXPECT(allAre(Values, Count, Round));
    OK(release(Values));
  }
}

static void releaseWaits() {
  int *Outside = pinned(1);
  int *Values = hostWrite(pooled(1));
  *Outside = 0;
  *Values = 5;
  Stream Queue = nonBlockingStream();
  addFrom<<<1, 1, 0, Queue>>>(Outside, in(Values, Queue), 1);
  OK(release(Values));
  EXPECT(*Outside == 5);
}

static void memoryComesBack() {
  size_t Free = 0;
  size_t Total = 0;
  OK(GPU(MemGetInfo)(&Free, &Total));
  for (int Round = 0; Round < 20; ++Round)
    OK(release(pooled(Free / 8 / sizeof(int))));
}

static void tooLarge() {
  int *Values = nullptr;
  EXPECT(allocatePooled(&Values, size_t(1) << 50) ==
         GPU(ErrorMemoryAllocation));
  EXPECT(GPU(GetLastError)() == GPU(ErrorMemoryAllocation) && !Values);
}

static void everyDevice() {
  int *Values = pooled(Count);
  for (int Round = 0; Round < 4; ++Round) {
    OK(GPU(SetDevice)(Round % deviceCount()));
    add<<<2, 32>>>(inout(Values), Count, 1);
  }
  EXPECT(allAre(Values, Count, 4));
  OK(release(Values));
  OK(GPU(SetDevice)(0));
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(anyStreamMayUseIt), SCENARIO(releaseWaits),
                       SCENARIO(memoryComesBack), SCENARIO(tooLarge),
                       SCENARIO(everyDevice)});
}
