// Buffers that are allocated, launched and read in different functions.
//
// RUN: %compare --spellings=default,tracked,no-runtime %s | FileCheck %s

#include "Scenarios.h"

void launch(int *values) { bump<<<1, N>>>(values); }
void launchAndWait(int *values) {
  launch(values);
  cudaDeviceSynchronize();
}

// CHECK-LABEL: void launchInHelper()
// CHECK: launchAndWait(d_a);
void launchInHelper() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  ramp(a, N);
  for (int i = 0; i < 5; ++i)
    launchAndWait(a);
  show(a, N);
  cudaFree(a);
}

void helperServesTwoBuffers() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  int *b;
  cudaMallocManaged(&b, BYTES); // @plain
  ramp(a, N);
  launchAndWait(a);
  b[3] = a[4];
  launchAndWait(b);
  show(a, N);
  show(b, N);
}

void bothSides(int *values) {
  values[0] += 2;
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  printf("%d\n", values[9]);
}

void helperUsesBothSides() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bothSides(a);
  bothSides(a);
  show(a, N);
}

int *make() {
  int *made;
  cudaMallocManaged(&made, BYTES);
  return made;
}
void makeInto(int **out) { cudaMallocManaged(out, BYTES); }
void makeByReference(int *&out) { cudaMallocManaged(&out, BYTES); }
void drop(int *values) { cudaFree(values); }

void allocatingHelpers() {
  int *a = make(), *b = make(), *c, *d;
  makeInto(&c);
  makeByReference(d);
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  twice<<<1, N>>>(b, c);
  twice<<<1, N>>>(c, d);
  cudaDeviceSynchronize();
  show(d, N);
  show(a, N);
  drop(a);
  drop(b);
  drop(c);
  drop(d);
}

void recurse(int *values, int depth) {
  if (depth == 0)
    return;
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  recurse(values, depth - 1);
  values[depth] += values[depth + 1];
}

void recursion() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  recurse(a, 4);
  show(a, N);
}

void onHost(int *values) { values[7] += 100; }
void onDevice(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
}

void functionPointers() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  void (*steps[])(int *) = {onHost, onDevice};
  for (int i = 0; i < 5; ++i)
    steps[i % 2](a);
  show(a, N);
}

struct Step {
  virtual void apply(int *values) { values[1] *= 3; }
};
struct DeviceStep : Step {
  void apply(int *values) override {
    bump<<<1, N>>>(values);
    cudaDeviceSynchronize();
  }
};

void virtualCalls() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Step host;
  DeviceStep device;
  for (int i = 0; i < 4; ++i)
    (i % 2 ? host : device).apply(a);
  show(a, N);
}

void copyThenLaunch(int *from, int *to) {
  to[0] = 9;
  twice<<<1, N>>>(from, to);
  cudaDeviceSynchronize();
  printf("%d\n", from[0]);
}

void parametersAlias() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  copyThenLaunch(a, b);
  copyThenLaunch(a, a);
  show(a, N);
  show(b, N);
}

void kernelPointer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  void (*kernel)(int *, int *) = twice;
  kernel<<<1, N>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
}

int main(int argc, char **argv) {
  SCENARIO(launchInHelper);         // at most 2048 bytes
  SCENARIO(helperServesTwoBuffers); // at most 4100 bytes
  SCENARIO(helperUsesBothSides);
  SCENARIO(allocatingHelpers); // at most 4096 bytes
  SCENARIO(recursion);
  SCENARIO(functionPointers);
  SCENARIO(virtualCalls);
  SCENARIO(parametersAlias);
  SCENARIO(kernelPointer);
}
