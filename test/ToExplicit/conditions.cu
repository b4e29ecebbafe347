// Host accesses in conditions, short-circuit operands and launch arguments.
//
// RUN: %compare --spellings=default,tracked,no-runtime %s

#include "Scenarios.h"

void whileCondition() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  while (a[0] < 5) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  printf("%d\n", a[1]);
}

void doWhileWithContinue() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int rounds = 0;
  do {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    if (++rounds % 2)
      continue;
    a[5] = 0;
  } while (a[0] < 5 && rounds < 20);
  printf("%d\n", rounds);
  show(a, N);
}

void allPartsOfAFor() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = a[1]; i < 40 - a[0]; i += a[2], a[3] = i) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

__global__ void lower(int *values, int *changed) {
  if (values[threadIdx.x] > 760) {
    --values[threadIdx.x];
    *changed = 1;
  }
}

void convergenceFlag() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  int *changed;
  cudaMallocManaged(&changed, sizeof(int)); // @plain
  ramp(a, N);
  do {
    *changed = 0;
    lower<<<1, N>>>(a, changed);
    cudaDeviceSynchronize();
  } while (*changed);
  show(a, N);
}

bool advance(int *values) {
  bump<<<1, N>>>(values);
  return cudaDeviceSynchronize() == cudaSuccess;
}

void launchInAShortCircuit() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  if (advance(a) && a[0] == 2 && advance(a) && a[0] == 3)
    puts("in order");
  if (opaque(1) || advance(a))
    a[1] += 1;
  printf("%d\n", advance(a) ? a[1] : 0);
}

void waitInTheCondition() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int rounds = 0;
  bump<<<1, N>>>(a);
  while (cudaDeviceSynchronize() == cudaSuccess && a[0] < 4 && ++rounds < 9)
    bump<<<1, N>>>(a);
  printf("%d\n", rounds);
}

void elseIfAndSwitch() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  if (opaque(0))
    puts("never");
  else if (a[3] == 4)
    puts("four");
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  switch (a[0]) {
  case 2:
    puts("two");
    break;
  default:
    puts("other");
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  if (int value = a[9]; value > 0)
    printf("%d\n", value);
}

__global__ void add(int *values, int amount) { values[threadIdx.x] += amount; }

void readInTheArguments() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  add<<<a[0], a[63]>>>(a, a[9]);
  cudaDeviceSynchronize();
  add<<<1, 8>>>(a + a[100], a[1]);
  cudaDeviceSynchronize();
  show(a, N);
}

void writeInTheArguments() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  ramp(a, N);
  add<<<1, N>>>(a, a[2]++);
  cudaDeviceSynchronize();
  add<<<1, N>>>(a, a[5] = 7);
  cudaDeviceSynchronize();
  show(a, N);
}

int poke(int *values) { return values[6] += 10; }

void callInTheArguments() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  add<<<1, N>>>(a, poke(a));
  cudaDeviceSynchronize();
  show(a, N);
}

void commaOperator() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  (a[0] = 4, bump<<<1, N>>>(a), cudaDeviceSynchronize(), a[1] += a[0]);
  show(a, N);
}

void unevaluated() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  bump<<<1, N>>>(a);
  decltype(+a[0]) size = sizeof a[0];
  printf("%d\n", size);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(whileCondition); // at most 100 bytes
  SCENARIO(doWhileWithContinue);
  SCENARIO(allPartsOfAFor);
  SCENARIO(convergenceFlag); // at most 2200 bytes
  SCENARIO(launchInAShortCircuit);
  SCENARIO(waitInTheCondition);
  SCENARIO(elseIfAndSwitch);
  SCENARIO(readInTheArguments);
  SCENARIO(writeInTheArguments);
  SCENARIO(callInTheArguments);
  SCENARIO(commaOperator);
  SCENARIO(unevaluated); // at most 1024 bytes
}
