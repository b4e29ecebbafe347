// MEMSHIFT_CHECK and MEMSHIFT_TRACE.
//
// RUN: %sim -I %runtime_include %s -o %t
// DEFINE: %{caught} = env MEMSHIFT_CHECK=1 not --crash %t
// RUN: %{caught} staleRead 2>&1 | FileCheck %s --check-prefix=READ
// RUN: %{caught} lostWrite 2>&1 | FileCheck %s --check-prefix=WRITE
// RUN: %{caught} beyondTheRange 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: %{caught} variable 2>&1 | FileCheck %s --check-prefix=VARIABLE
// RUN: env MEMSHIFT_CHECK=0 %t staleRead 2>&1 | FileCheck %s --check-prefix=QUIET
// RUN: env MEMSHIFT_CHECK=1 not %t otherFault 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: env MEMSHIFT_TRACE=1 %t traffic 2>&1 | FileCheck %s --check-prefix=TRACE
// RUN: %t traffic 2>&1 | FileCheck %s --check-prefix=QUIET
// QUIET-NOT: memshift:
// QUIET: passed 1
// QUIET-NOT: memshift:

#include "Inputs/Harness.h"

using namespace memshift;

static void staleRead() {
  int *Values = nullptr;
  // READ: memshift: the host touched byte 8 of result ({{.*}}diagnostics.cu:[[@LINE+1]]) without a hostRead or hostWrite
  OK(allocate(&Values, 40, "result"));
  add<<<1, 32>>>(inout(Values), 10, 1);
  std::printf("%d\n", Values[2]);
}

static void lostWrite() {
  void *Values = nullptr;
  // WRITE: read 0
  // WRITE: byte 0 of input ({{.*}}diagnostics.cu:[[@LINE+1]])
  OK(allocatePooled(&Values, 40, 1, "input"));
  volatile int *Input = static_cast<int *>(hostWrite(Values));
  in(Input);
  std::printf("read %d\n", *Input);
  *Input = 1;
}

static void beyondTheRange() {
  const int *Values = computed(10000, 1);
  // RANGE: read 1
  // RANGE: byte 20000 of unnamed ({{.*}}Harness.h:{{[0-9]+}})
  std::printf("read %d\n", hostRead(Values, 1000, 100)[1050]);
  std::printf("read %d\n", Values[5000]);
}

static __device__ int Total = 3;
// VARIABLE: byte 0 of total ({{.*}}diagnostics.cu:[[@LINE+1]])
static auto &HostTotal = memshift::mirror(Total, "total");

static void variable() { std::printf("%d\n", HostTotal); }

// OTHER: memshift-sim: error: the host touched device memory
static void otherFault() { std::printf("%d\n", *address(tracked(1))); }

static void traffic() {
  for (int Round = 0; Round < 3; ++Round) {
    int *Values = nullptr;
    // TRACE: passed 1
    // TRACE-NEXT: memshift: allocations bytes up copies bytes down copies buffer
    // TRACE-NEXT: memshift: 1 0 0 0 0 total (
    // TRACE-NEXT: memshift: 3 1200 3 24 6 field ({{.*}}diagnostics.cu:[[@LINE+1]])
    OK(allocate(&Values, 400, "field"));
    add<<<1, 32>>>(inout(hostWrite(Values)), 100, 1);
    EXPECT(allAre(Values, 1, 1) && allAre(Values + 50, 1, 1));
    OK(release(Values));
  }
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(staleRead), SCENARIO(lostWrite),
                       SCENARIO(beyondTheRange), SCENARIO(variable),
                       SCENARIO(otherFault), SCENARIO(traffic)});
}
