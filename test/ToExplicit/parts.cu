// When parts of a buffer are newer on each side, a copy keeps the newer bytes.
//
// RUN: %compare --spellings=default,tracked,no-runtime %s

#include "Scenarios.h"

void writeOneThenReadAll() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  a[5] = -1;
  show(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void indexMovesBeforeTheLaunch() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int i = opaque(3);
  for (int round = 0; round < 4; ++round) {
    a[i] = -1;
    i += 9;
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

void twoIndicesMayBeEqual() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int i = opaque(3), j = opaque(3);
  for (int round = 0; round < 4; ++round) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    a[i] = -1;
    printf("%d\n", a[j]);
    a[j] += 5, a[i] += a[j];
  }
  show(a, N);
}

void writeInACondition() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int round = 0; round < 4; ++round) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    if ((a[1] -= 3) < 0)
      continue;
    a[2] = 0;
  }
  show(a, N);
}

void setOrThrow(int &element, int round) {
  element = -1;
  if (round == 1)
    throw round;
}

void writeThenThrow() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int round = 0; round < 4; ++round) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    try {
      setOrThrow(a[7], round);
    } catch (int) {
    }
  }
  show(a, N);
}

int setAndReturn(int *values) { return values[4] = -2; }

void writeInAReturn() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int round = 0; round < 4; ++round) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    if (setAndReturn(a) && round == 2)
      break;
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

struct Cell {
  short low, high;
};

void oneFieldOfOneElement() {
  Cell *a;
  cudaMallocManaged(&a, BYTES);
  for (int round = 0; round < 4; ++round) {
    bump<<<1, N>>>((int *)a);
    cudaDeviceSynchronize();
    a[round].high = 3;
  }
  show((int *)a, N);
}

void indexIsOverwritten() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int round = 0; round < 4; ++round) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    int i = a[0];
    i = a[i] = 20;
    printf("%d\n", i);
    a[a[0] % 2] = 7;
  }
  show(a, N);
}

void prefixOfUnknownLength() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int count = opaque(-2); count < 4; ++count) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, count);
    ramp(a, count);
  }
  show(a, N);
}

void searchStopsEarly() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int round = 0; round < 3; ++round) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    for (int i = 0; i < opaque(2) * N; ++i)
      if (a[i] > 9) {
        printf("%d\n", i);
        break;
      }
  }
}

int checkedAt(const int *values, int i) {
  if (i >= N) {
    puts("out of range");
    exit(0);
  }
  return values[i];
}

void exitGuardsTheIndex() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0;; i += 100) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    printf("%d\n", checkedAt(a, i));
  }
}

void fillAfterAPartialWrite() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  a[9] = -1;
  cudaMemset(a, 0, 16);
  cudaDeviceSynchronize();
  printf("%d %d\n", a[9], a[1]);
  int copy;
  a[30] = 6;
  cudaMemcpy(&copy, a + 30, sizeof copy, cudaMemcpyDeviceToHost);
  printf("%d\n", copy);
  show(a, N);
}

void twoPointersIntoOneBuffer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *tail = a + 128;
  for (int round = 0; round < 3; ++round) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    tail[round] = 0;
    printf("%d\n", a[128] + tail[-1]);
  }
  show(a, N);
}

// Blocks this large are registered, so their copies run beside the host.
void largeBuffer() {
  const int count = opaque(1 << 20);
  int *a;
  cudaMallocManaged(&a, count * sizeof(int));
  for (int round = 0; round < 2; ++round) {
    ramp(a, count);
    bump<<<1, N>>>(a + count - N);
    cudaDeviceSynchronize();
    a[count - 1] += 1;
    show(a, count);
  }
  cudaFree(a);
}

int atOrThrow(const int *values, int i) {
  if (i >= N)
    throw i;
  return values[i];
}

void throwGuardsTheIndex() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0; i < 400; i += 100) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    try {
      printf("%d\n", atOrThrow(a, i));
    } catch (int) {
      puts("out of range");
    }
  }
}

int main(int argc, char **argv) {
  SCENARIO(writeOneThenReadAll);
  SCENARIO(indexMovesBeforeTheLaunch);
  SCENARIO(twoIndicesMayBeEqual);
  SCENARIO(writeInACondition);
  SCENARIO(writeThenThrow);
  SCENARIO(writeInAReturn);
  SCENARIO(oneFieldOfOneElement);
  SCENARIO(indexIsOverwritten);
  SCENARIO(prefixOfUnknownLength);
  SCENARIO(searchStopsEarly);
  SCENARIO(exitGuardsTheIndex);
  SCENARIO(fillAfterAPartialWrite);
  SCENARIO(twoPointersIntoOneBuffer);
  SCENARIO(largeBuffer);
  SCENARIO(throwGuardsTheIndex);
}
