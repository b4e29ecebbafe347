// Source order is not execution order.
//
// RUN: %compare --spellings=default,tracked,no-runtime %s -- -DELEMENTS=256

#include "Scenarios.h"

void backwardGoto() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int round = 0;
again:
  a[round] += 7;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  if (++round < 3)
    goto again;
  show(a, N);
}

void gotoOverALaunch() {
  for (int skip = 0; skip < 2; ++skip) {
    int *a;
    cudaMallocManaged(&a, BYTES);
    ramp(a, N);
    if (skip)
      goto report;
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  report:
    show(a, N);
    cudaFree(a);
  }
}

void cleanUpLabel() {
  for (int fail = 0; fail < 2; ++fail) {
    int *a = nullptr;
    if (fail)
      goto done;
    cudaMallocManaged(&a, BYTES);
    ramp(a, N);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
  done:
    printf("%d\n", cudaFree(a));
  }
}

void gotoIntoALoop() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int i = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  if (opaque(1))
    goto middle;
  for (; i < 5; ++i) {
    a[i] = 0;
  middle:
    a[i + 9] += 1;
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void fallThrough() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0; i < 6; ++i)
    switch (i % 4) {
    case 0:
      a[i] += 9;
      [[fallthrough]];
    case 1:
      bump<<<1, N>>>(a);
      cudaDeviceSynchronize();
      [[fallthrough]];
    case 2:
      show(a, N);
      break;
    default:
      a[0] = 0;
    }
  show(a, N);
}

void declaredInASwitch() {
  switch (opaque(1)) {
  case 1:
    int *a;
    cudaMallocManaged(&a, BYTES);
    ramp(a, N);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
    break;
  case 2:
    puts("never");
  }
}

void continueAndBreak() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0;; ++i) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    if (i == 1)
      continue;
    if (i == 4)
      break;
    a[i] = 0;
    if (i == 2)
      continue;
    show(a, N);
  }
  show(a, N);
}

void maybeLaunch(int *values, bool skip) {
  if (skip)
    return;
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
}

void earlyReturn() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  maybeLaunch(a, true);
  a[0] += 1;
  maybeLaunch(a, false);
  a[1] += 1;
  maybeLaunch(a, true);
  show(a, N);
}

void eitherSide() {
  for (int onGpu = 0; onGpu < 2; ++onGpu) {
    int *a;
    cudaMallocManaged(&a, BYTES);
    if (onGpu)
      bump<<<1, N>>>(a);
    else
      ramp(a, N);
    cudaDeviceSynchronize();
    if (onGpu)
      a[3] = 0;
    else
      bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
    cudaFree(a);
  }
}

void unbracedBodies() {
  int *a = nullptr;
  if (opaque(1))
    cudaMallocManaged(&a, BYTES);
  else
    puts("never");
  for (int i = 0; i < 4; ++i)
    if (i % 2)
      if (i > 1)
        a[i] += 3;
      else
        show(a, N);
    else
      bump<<<1, N>>>(a), cudaDeviceSynchronize();
  show(a, N);
  if (opaque(0))
    cudaFree(a);
  else
    show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(backwardGoto);
  SCENARIO(gotoOverALaunch);
  SCENARIO(cleanUpLabel);
  SCENARIO(gotoIntoALoop);
  SCENARIO(fallThrough);
  SCENARIO(declaredInASwitch);
  SCENARIO(continueAndBreak);
  SCENARIO(earlyReturn);
  SCENARIO(eitherSide);
  SCENARIO(unbracedBodies);
}
