// Failures that end the program. Only the simulator can cause most of them.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: not %t failedCheck 2>&1 | FileCheck %s
// RUN: env MEMSHIFT_SIM_FAIL=cudaMemcpyAsync not --crash %t download 2>&1 | FileCheck %s --check-prefix=DOWNLOAD
// RUN: env MEMSHIFT_SIM_FAIL=cudaMemcpyAsync not --crash %t upload 2>&1 | FileCheck %s --check-prefix=UPLOAD
// RUN: env MEMSHIFT_SIM_DEVICES=2 MEMSHIFT_SIM_FAIL=cudaMalloc,cudaHostAlloc not --crash %t secondDevice 2>&1 | FileCheck %s --check-prefix=SECOND
// RUN: %t coincidence
// RUN: %t oneBased

#include "Inputs/Harness.h"

using namespace memshift;

static void failedCheck() {
  // CHECK: fatal.cu:[[@LINE+1]]: error: {{.+}}
  check(cudaErrorInvalidValue);
}

// DOWNLOAD: memshift: cannot bring a buffer to the host: {{.+}}
static void download() { hostRead(computed(10, 1)); }

// UPLOAD: memshift: cannot bring a buffer to the device: {{.+}}
static void upload() { accumulate(tracked(10), written(10, 1), 10); }

// SECOND: memshift: cannot allocate a buffer's device copy: {{.+}}
static void secondDevice() {
  int *Values = tracked(10);
  OK(cudaSetDevice(1));
  add<<<1, 1>>>(inout(Values), 10, 1);
}

// An offset that overshoots into another buffer does not stop that buffer's
// use.
static void coincidence() {
  int *Home = tracked(10);
  int *Other = written(10, 1);
  (void)derived(Other + 2, Home);
  add<<<1, 1>>>(inout(derived(Other + 2, Other)), 8, 1);
  EXPECT(allAre(hostRead(Other) + 2, 8, 2));
}

// The host reaches a buffer through a pointer that lies before it.
static void oneBased() {
  int *Values = computed(10, 3);
  const int *FromOne = derived(Values - 1, Values);
  hostRead(FromOne, 1, 10);
  EXPECT(allAre(Values, 10, 3));
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(failedCheck), SCENARIO(download),
                       SCENARIO(upload), SCENARIO(secondDevice),
                       SCENARIO(coincidence), SCENARIO(oneBased)});
}
