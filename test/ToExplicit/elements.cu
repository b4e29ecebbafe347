// A host access to one element moves one element, and a range that is moved
// ahead of its access is pure, cannot trap and stays within the buffer.
//
// RUN: %compare %s

#include "Scenarios.h"

void oneRead() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", a[17]);
}

void readEachRound() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  for (int i = 0; i < 10; ++i) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    printf("%d\n", a[i]);
  }
}

void writeEachRound() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  for (int i = 0; i < 10; ++i) {
    a[i] = 0;
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

void updateEachRound() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0; i < 10; ++i) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    *a += 2;
  }
  show(a, N);
}

void firstAndLast() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d %d\n", a[0], a[N - 1]);
}

int element(const int *values, int index) { return values[index]; }

void throughAHelper() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0; i < 10; ++i) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    printf("%d\n", element(a, i));
  }
}

void indexFromTheDevice() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  bump<<<1, N>>>(a);
  bump<<<1, N>>>(b);
  cudaDeviceSynchronize();
  printf("%d\n", a[b[a[3]]]);
  a[b[7]] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void indexHasASideEffect() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int i = 3;
  a[i++] = 0;
  a[++i] += 2;
  printf("%d\n", i);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void indexChangesInTheStatement() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int i = 3;
  printf("%d\n", (i += 50, a[i]));
  int j = 90, value = a[j];
  printf("%d\n", value);
}

void guardedDivision() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int parts = opaque(0);
  printf("%d\n", parts ? a[8 / parts] : -1);
  for (int i = 0; i < parts; ++i)
    a[8 / parts] = 0;
  show(a, N);
}

void guardedIndex() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int i = opaque(1 << 28);
  printf("%d\n", i < N ? a[i] : -1);
  i = opaque(-1);
  if (i >= 0 && a[i])
    puts("never");
}

void guardedNull() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int *index = opaque(0) ? new int(3) : nullptr;
  printf("%d\n", index ? a[*index] : a[1]);
}

void rangeLargerThanTheBuffer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int sum = 0;
  for (int i = -8; i < 2 * N; ++i)
    if (i >= 0 && i < N)
      sum += a[i];
  printf("%d\n", sum);
}

void emptyRange() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int count = opaque(-3);
  for (int i = 0; i < count; ++i)
    a[i] = 0;
  unsigned from = opaque(9);
  for (unsigned i = from; i < 4; ++i)
    a[i] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void indexWraps() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 250; i < 260; ++i)
    a[(unsigned char)i] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void indexChangedByACall() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int i = 0;
  auto next = [&] { return i += 40; };
  printf("%d\n", next() ? a[i] : 0);
}

int main(int argc, char **argv) {
  SCENARIO(oneRead);         // at most 4 bytes
  SCENARIO(readEachRound);   // at most 1064 bytes
  SCENARIO(writeEachRound);  // at most 2088 bytes
  SCENARIO(updateEachRound); // at most 1104 bytes
  SCENARIO(firstAndLast);    // at most 8 bytes
  SCENARIO(throughAHelper);  // at most 40 bytes
  SCENARIO(indexFromTheDevice);
  SCENARIO(indexHasASideEffect);
  SCENARIO(indexChangesInTheStatement);
  SCENARIO(guardedDivision);
  SCENARIO(guardedIndex);
  SCENARIO(guardedNull);
  SCENARIO(rangeLargerThanTheBuffer);
  SCENARIO(emptyRange);
  SCENARIO(indexWraps);
  SCENARIO(indexChangedByACall);
}
