// A branch that is not compiled cannot be rewritten, so it must not build
// wrong.
//
// RUN: %compare %s | FileCheck %s
// RUN: not %sim -I %runtime_include -DDEBUG %t.work/default/inactive.cu -o %t \
// RUN:   2>&1 | FileCheck %s --check-prefix=STOPS
// RUN: %sim -I %runtime_include -DVERBOSE %t.work/default/inactive.cu -o %t
// RUN: sh %S/../Driver/Inputs/exits.sh 1 %memshift to-explicit --strict %s \
// RUN:   -- -I %S/../Inputs/compare | FileCheck %s --check-prefix=STRICT

#include "Scenarios.h"

// CHECK: warning: this code uses 'direct', 'passed', 'global', 'inMacro' {{.*}}-DDEBUG [inactive-branch]
// CHECK: == default inactive.cu
// STOPS: error: "memshift converted 'direct'
// STRICT-DAG: warning: 'direct' stays managed: {{.*}}[inactive-branch]
// STRICT-DAG: warning: 'passed' stays managed:
// STRICT-NOT: 'unrelated'

// CHECK-LABEL: void namesTheBuffer()
// CHECK: #ifdef DEBUG
// CHECK-NEXT: #error
void namesTheBuffer() {
  int *direct;
  cudaMallocManaged(&direct, BYTES);
  bump<<<1, N>>>(direct);
  cudaDeviceSynchronize();
#ifdef DEBUG
  printf("%d\n", direct[0]);
#endif
  bump<<<1, N>>>(direct);
  cudaDeviceSynchronize();
  show(direct, N);
}

void step(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
#if defined(DEBUG)
  values[0] = 0;
#endif
}

void namesAParameter() {
  int *passed;
  cudaMallocManaged(&passed, BYTES);
  step(passed);
  step(passed);
  show(passed, N);
}

int *global;
void dump() { show(global, N); }

void callsAFunction() {
  cudaMallocManaged(&global, BYTES);
  bump<<<1, N>>>(global);
  cudaDeviceSynchronize();
#ifdef DEBUG
  dump();
#endif
  bump<<<1, N>>>(global);
  cudaDeviceSynchronize();
  dump();
}

#ifdef DEBUG
#define PEEK(pointer) printf("%d\n", pointer[0])
#else
#define PEEK(pointer)
#endif

void macroExpandsToNothing() {
  int *inMacro;
  cudaMallocManaged(&inMacro, BYTES);
  bump<<<1, N>>>(inMacro);
  cudaDeviceSynchronize();
  PEEK(inMacro);
  bump<<<1, N>>>(inMacro);
  cudaDeviceSynchronize();
  show(inMacro, N);
}

// CHECK-LABEL: void usesNoBuffer()
// CHECK-NOT: #error
// CHECK-LABEL: int main(
void usesNoBuffer() {
  int *unrelated;
  cudaMallocManaged(&unrelated, BYTES); // @plain
  bump<<<1, N>>>(unrelated);
#ifdef VERBOSE
  puts("unrelated"); // unrelated
#endif
  cudaDeviceSynchronize();
  show(unrelated, N);
}

int main(int argc, char **argv) {
  SCENARIO(namesTheBuffer);
  SCENARIO(namesAParameter);
  SCENARIO(callsAFunction);
  SCENARIO(macroExpandsToNothing);
  SCENARIO(usesNoBuffer);
}
