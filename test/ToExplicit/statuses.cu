// Check macros and tested statuses, also when an allocation or a copy fails.
//
// RUN: %compare --spellings=default,tracked,no-runtime %s | FileCheck %s
//
// The original would have gone on where the device is full, so it gets no
// status.
// RUN: for run in default/tested default/assigned no-runtime/nullTest; do \
// RUN:   ! env MEMSHIFT_SIM_FAIL=cudaMalloc $(dirname %t.work/$run)/bin/simulated \
// RUN:     $(basename $run) 2>&1 || exit 1; \
// RUN: done | FileCheck %s --check-prefix=FULL
// FULL-COUNT-3: out of device memory; {{.*}} --style=tracked
//
// A failed copy is never silent, even where the program checks nothing.
// RUN: for spelling in default tracked no-runtime; do \
// RUN:   ! env MEMSHIFT_SIM_FAIL=cudaMemcpy,cudaMemcpyAsync \
// RUN:     %t.work/$spelling/bin/simulated unchecked 2>&1 || exit 1; \
// RUN: done | FileCheck %s --check-prefix=COPY
// COPY-COUNT-3: {{cudaErrorUnknown|unknown error}}

#include "Scenarios.h"

#define MUST(call)                                                             \
  do {                                                                         \
    cudaError_t status = (call);                                               \
    if (status != cudaSuccess) {                                               \
      printf("%s\n", cudaGetErrorName(status));                                \
      exit(3);                                                                 \
    }                                                                          \
  } while (0)

void verify(cudaError_t status) {
  if (status != cudaSuccess)
    exit(4);
}

// CHECK-LABEL: void macro()
// CHECK: MUST(memshift::mallocHost(&a, BYTES));
// CHECK-NEXT: MUST(memshift::checkRoom(cudaMalloc(&d_a, BYTES)));
// CHECK: MUST(cudaMemcpy(d_a, a, BYTES, cudaMemcpyHostToDevice));
// CHECK: MUST(cudaFree(d_a));
void macro() {
  int *a;
  MUST(cudaMallocManaged(&a, BYTES)); // @plain
  ramp(a, N);
  bump<<<1, N>>>(a);
  MUST(cudaGetLastError());
  MUST(cudaDeviceSynchronize());
  show(a, N);
  MUST(cudaFree(a));
}

// CHECK-LABEL: void function()
// CHECK: verify(cudaMemcpy(d_a, a, BYTES, cudaMemcpyHostToDevice));
void function() {
  int *a;
  verify(cudaMallocManaged(&a, BYTES)); // @plain
  ramp(a, N);
  bump<<<1, N>>>(a);
  verify(cudaDeviceSynchronize());
  show(a, N);
  verify(cudaFree(a));
}

void tested() {
  int *a;
  if (cudaMallocManaged(&a, BYTES) != cudaSuccess) {
    puts("no memory");
    return;
  }
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", cudaFree(a));
}

void assigned() {
  int *a, *b;
  cudaError_t status = cudaMallocManaged(&a, BYTES);
  if (status == cudaSuccess)
    status = cudaMallocManaged(&b, BYTES);
  if (status != cudaSuccess) {
    puts("no memory");
    return;
  }
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
  status = cudaFree(a);
  printf("%d\n", status);
}

void nullTest() {
  int *a = nullptr;
  cudaMallocManaged(&a, BYTES);
  if (!a) {
    puts("no memory");
    return;
  }
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void unchecked() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void lastErrorSurvives() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  bump<<<1, N>>>(a);
  bump<<<1, 4096>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  a[0] = 1;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
  cudaFree(a);
  printf("%d\n", cudaGetLastError() != cudaSuccess);
  printf("%d\n", cudaGetLastError());
}

cudaError_t compute(int *result) {
#define TRY(call)                                                              \
  if (cudaError_t status = (call))                                             \
  return status
  int *a;
  TRY(cudaMallocManaged(&a, BYTES));
  ramp(a, N);
  bump<<<1, N>>>(a);
  TRY(cudaDeviceSynchronize());
  *result = a[8];
  return cudaFree(a);
}

void returned() {
  int result = 0;
  printf("%d\n", compute(&result));
  printf("%d\n", result);
}

void freeOfNull() {
  int *a = nullptr;
  if (opaque(0)) {
    cudaMallocManaged(&a, BYTES);
    a[0] = 1;
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
  }
  printf("%d\n", cudaFree(a));
}

void tooLarge() {
  int *a = nullptr;
  if (cudaMallocManaged(&a, size_t(1) << 50) != cudaSuccess) {
    printf("%d %d\n", a == nullptr, cudaGetLastError() != cudaSuccess);
    return;
  }
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

static void leaksOnReturn() {
  int *a;
  printf("%d\n", cudaMallocManaged(&a, BYTES)); // @plain
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  ramp(a, 8);
  if (opaque(1))
    return show(a, N);
  cudaFree(a);
}

void allocatedAgain() {
  leaksOnReturn();
  leaksOnReturn();
}

int main(int argc, char **argv) {
  SCENARIO(macro);
  SCENARIO(function);
  SCENARIO(tested);
  SCENARIO(assigned);
  SCENARIO(nullTest);
  SCENARIO(unchecked);
  SCENARIO(lastErrorSurvives);
  SCENARIO(returned);
  SCENARIO(freeOfNull);
  SCENARIO(tooLarge);
  SCENARIO(allocatedAgain);
}
