// Pointers into a buffer, and other views of its bytes.
//
// RUN: %compare %s | FileCheck %s

#include "Scenarios.h"

// CHECK-LABEL: void inTheArgument()
// CHECK: bump<<<1, 64>>>(d_a + 64);
// CHECK: bump<<<1, 64>>>(&d_a[192]);
void inTheArgument() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  ramp(a, N);
  bump<<<1, 64>>>(a + 64);
  bump<<<1, 64>>>(&a[192]);
  cudaDeviceSynchronize();
  show(a, N);
}

void namedHalves() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *low = a, *high = a + N / 2;
  ramp(low, N / 2);
  twice<<<1, N / 2>>>(low, high);
  cudaDeviceSynchronize();
  high[3] += low[3];
  bump<<<1, N / 2>>>(high);
  cudaDeviceSynchronize();
  show(a, N);
}

void walkingPointer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  for (int *row = a; row != a + N; row += 64) {
    row[0] = 0;
    bump<<<1, 64>>>(row);
    cudaDeviceSynchronize();
    row[1] += row[2];
  }
  show(a, N);
}

void movedAndMovedBack() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  a += 8;
  bump<<<1, 8>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", a[-1] + a[1]);
  a -= 8;
  show(a, N);
  cudaFree(a);
}

__global__ void clearRange(int *begin, int *end) {
  for (; begin != end; ++begin)
    *begin = -1;
}

void pastTheEnd() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  int *end = a + N;
  clearRange<<<1, 1>>>(end - 10, end);
  cudaDeviceSynchronize();
  show(a, N);
  printf("%d\n", (int)(end - a));
}

__global__ void fromOne(int *values) { values[threadIdx.x + 1] += 5; }

void beforeTheStart() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  ramp(a, N);
  int *oneBased = a - 1;
  oneBased[1] = 4;
  fromOne<<<1, N>>>(oneBased);
  cudaDeviceSynchronize();
  printf("%d\n", oneBased[N]);
  show(a, N);
}

void beforeTheStartInTheArgument() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  ramp(a, N);
  fromOne<<<1, N>>>(a - 1);
  cudaDeviceSynchronize();
  show(a, N);
}

void oneBasedOnTheHost() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  int *oneBased = a - 1;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int i = 1; i <= N; ++i)
    oneBased[i] += i;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

struct Bounded {
  int *values;
  Bounded(int low, int high) {
    cudaMallocManaged(&values, (high - low) * sizeof(int)); // @refused
    values -= low;
  }
};

void lowerBoundInAField() {
  Bounded b(1000, 1000 + N);
  b.values[1000] = 4;
  bump<<<1, N>>>(b.values + 1000);
  cudaDeviceSynchronize();
  printf("%d\n", b.values[1003]);
}

int *originOf(int *interior, int low) {
  int shift = -low;
  return interior + shift;
}

void lowerBoundFromAHelper() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  struct {
    int *values;
  } view{originOf(a + 2, 5000)};
  view.values[5000] = 9;
  bump<<<1, 8>>>(view.values + 5000);
  cudaDeviceSynchronize();
  printf("%d\n", view.values[5000]);
}

void lowerBoundFromTheInterior() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  int *shifted = a + 64;
  shifted -= opaque(3000);
  shifted[3000] = 9;
  bump<<<1, 8>>>(shifted + 3000);
  cudaDeviceSynchronize();
  printf("%d\n", shifted[3000]);
}

void oneBasedChoice() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES); // @any
  cudaMallocManaged(&b, BYTES); // @any
  twice<<<1, N>>>(b, a);
  cudaDeviceSynchronize();
  int *oneBased = (N > 0 ? a : b) - 1;
  for (int i = 1; i <= N; ++i)
    oneBased[i] += i;
  twice<<<1, N>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
}

int windowAt(const int *values, int at, int radius) {
  const int *window = values + at - radius;
  return window[0] + window[2 * radius];
}

void stepsBackThatStayInside() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int *top = a;
  for (int i = 0; i < 4; ++i)
    *top++ += i;
  while (top != a)
    printf("%d\n", *--top);
  const int width = opaque(16), y = opaque(2);
  int *row = a + y * width, *above = row - width;
  printf("%d %d\n", above[1], windowAt(a, 9, 2));
}

void otherTypes() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  ((char *)a)[5] = 1;
  printf("%llx\n", reinterpret_cast<long long *>(a)[3]);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void voidPointer() {
  void *raw;
  cudaMallocManaged(&raw, BYTES);
  ramp((int *)raw, N);
  bump<<<1, N>>>(static_cast<int *>(raw));
  cudaDeviceSynchronize();
  show((int *)raw, N);
  cudaFree(raw);
}

void rows() {
  int (*matrix)[16];
  cudaMallocManaged(&matrix, BYTES);
  bump<<<1, N>>>(matrix[0]);
  cudaDeviceSynchronize();
  for (int i = 0; i < 16; ++i)
    matrix[i][i] = 0;
  bump<<<1, 16>>>(matrix[3]);
  cudaDeviceSynchronize();
  show(&matrix[0][0], N);
}

struct Record {
  int key;
  int payload[3];
};

void fieldsOfElements() {
  Record *records;
  cudaMallocManaged(&records, BYTES);
  bump<<<1, N>>>(&records->key);
  cudaDeviceSynchronize();
  for (int i = 0; i < N / 4; ++i)
    records[i].key = i;
  bump<<<1, 3>>>(records[5].payload);
  cudaDeviceSynchronize();
  Record copy = records[5];
  printf("%d\n", copy.payload[2]);
  show((int *)records, N);
}

int main(int argc, char **argv) {
  SCENARIO(inTheArgument); // at most 2048 bytes
  SCENARIO(namedHalves);
  SCENARIO(walkingPointer);
  SCENARIO(movedAndMovedBack);
  SCENARIO(pastTheEnd);
  SCENARIO(beforeTheStart);
  SCENARIO(beforeTheStartInTheArgument);
  SCENARIO(oneBasedOnTheHost);
  SCENARIO(lowerBoundInAField);
  SCENARIO(lowerBoundFromAHelper);
  SCENARIO(lowerBoundFromTheInterior);
  SCENARIO(oneBasedChoice);
  SCENARIO(stepsBackThatStayInside);
  SCENARIO(otherTypes);
  SCENARIO(voidPointer);
  SCENARIO(rows);
  SCENARIO(fieldsOfElements);
}
