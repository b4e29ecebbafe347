// System memory, and the check for it.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: env MEMSHIFT_SIM_PAGEABLE=1 MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// RUN: not %t allocates 2>&1 | FileCheck %s --check-prefix=LACKS
// RUN: not %t checkKeepsTheError 2>&1 | FileCheck %s --check-prefix=LACKS
// RUN: not env MEMSHIFT_SIM_PAGEABLE=1 MEMSHIFT_SIM_DEVICES=2 MEMSHIFT_SIM_FAIL=cudaDeviceGetAttribute:2 %t 2>&1 | FileCheck %s --check-prefix=SECOND
// RUN: env MEMSHIFT_SIM_PAGEABLE=1 MEMSHIFT_SIM_FAIL=cudaDeviceGetAttribute:2 %t allocates
// RUN: env MEMSHIFT_SIM_FAIL=cudaGetDeviceCount %t allocates

// CHECK: passed 4
// LACKS: built for machines whose kernels can use malloc memory
// LACKS-SAME: device 0 (memshift-sim) has no pageable memory access
// LACKS: --allocator=managed
// SECOND: device 1 (memshift-sim) does not say whether it can: unknown error

#include "Inputs/Harness.h"

#include <memshift/system.h>

static void allocates() {
  for (size_t Bytes : {1, 300, 1 << 20}) {
    char *Made = nullptr;
    OK(memshift::mallocSystem(&Made, Bytes));
    EXPECT(Made && reinterpret_cast<uintptr_t>(Made) % 256 == 0);
    std::free(Made);
  }
  void *Empty = &Empty;
  OK(memshift::mallocSystem(&Empty, 0));
  EXPECT(!Empty);
  OK(memshift::freeSystem(Empty));
}

static void reportsFailures() {
  void *Made = &Made;
  EXPECT(memshift::mallocSystem(&Made, SIZE_MAX / 2) ==
         GPU(ErrorMemoryAllocation));
  EXPECT(!Made && GPU(GetLastError)() == GPU(ErrorMemoryAllocation));
  EXPECT(memshift::mallocSystem(nullptr, 1) == GPU(ErrorInvalidValue));
  EXPECT(GPU(GetLastError)() == GPU(ErrorInvalidValue));
}

static void freeWaits() {
  for (int Owner = 0; Owner < deviceCount(); ++Owner) {
    OK(GPU(SetDevice)(Owner));
    int *Values = nullptr;
    OK(memshift::mallocSystem(&Values, sizeof(int)));
    *Values = 1;
    int Total = 0;
    add<<<1, 1>>>(Values, 1, 2);
    addFrom<<<1, 1>>>(&Total, Values, 1);
    OK(GPU(SetDevice)(0));
    OK(memshift::freeSystem(Values));
    int Current = -1;
    OK(GPU(GetDevice)(&Current));
    EXPECT(Total == 3 && Current == 0);
  }
}

static void checkKeepsTheError() {
  EXPECT(GPU(SetDevice)(99) == GPU(ErrorInvalidDevice));
  memshift::requireSystemMemory();
  EXPECT(GPU(GetLastError)() == GPU(ErrorInvalidDevice));
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(allocates), SCENARIO(reportsFailures),
                       SCENARIO(freeWaits), SCENARIO(checkKeepsTheError)});
}
