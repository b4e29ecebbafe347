// A buffer whose address goes where it cannot be followed stays managed, and
// the others are still converted.
//
// RUN: %compare --expect=refused --unseen=%S/Inputs/unseen.cpp %s | FileCheck %s

#include "Scenarios.h"

void unseenRead(const int *values);
void unseenKeep(int *values);
void unseenUseKept();
void unseenCall(void (*function)());
void unseenHolder(void *holder);

// CHECK: warning: 'lent' stays managed: {{.*}}unseenRead{{.*}}[unseen-code]
// CHECK-NEXT: unseenRead(lent + 1);
// CHECK: note: allocated here
void passedToUnseenCode() {
  int *lent;
  cudaMallocManaged(&lent, BYTES);
  int *other;
  cudaMallocManaged(&other, BYTES); // @converted
  ramp(other, N);
  twice<<<1, N>>>(other, lent);
  cudaDeviceSynchronize();
  unseenRead(lent + 1);
}

void keptByUnseenCode() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  unseenKeep(a);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  unseenUseKept();
}

void insideAStruct() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  struct {
    int *values;
  } holder{a};
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  unseenHolder(&holder);
}

int *exported;

void globalThatUnseenCodeCanName() {
  cudaMallocManaged(&exported, BYTES);
  bump<<<1, N>>>(exported);
  cudaDeviceSynchronize();
  unseenHolder(nullptr);
}

static int *forCallback;

void calledBackByUnseenCode() {
  cudaMallocManaged(&forCallback, BYTES);
  bump<<<1, N>>>(forCallback);
  cudaDeviceSynchronize();
  unseenCall([] { show(forCallback, N); });
}

__device__ int *stored;
__global__ void store(int *values) { stored = values; }
__global__ void useStored() { stored[threadIdx.x] += 1; }

void storedByTheDevice() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  store<<<1, 1>>>(a);
  cudaDeviceSynchronize();
  ramp(a, N);
  useStored<<<1, N>>>();
  cudaDeviceSynchronize();
  show(a, N);
}

void copiedToASymbol() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  cudaMemcpyToSymbol(stored, &a, sizeof a);
  ramp(a, N);
  useStored<<<1, N>>>();
  cudaDeviceSynchronize();
  show(a, N);
}

__global__ void fromInteger(size_t address) {
  ((int *)address)[threadIdx.x] += 1;
}

void passedAsAnInteger() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  fromInteger<<<1, N>>>((size_t)a);
  cudaDeviceSynchronize();
  show(a, N);
}

void copiedAsBytes() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  int *copy;
  for (size_t i = 0; i < sizeof a; ++i)
    ((char *)&copy)[i] = ((char *)&a)[i];
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(copy, N);
  bump<<<1, N>>>(copy);
  cudaDeviceSynchronize();
  show(a, N);
}

void copiedByMemcpy() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  size_t bits;
  int *copy;
  memcpy(&bits, &a, sizeof a);
  memcpy(&copy, &bits, sizeof a);
  bump<<<1, N>>>(copy);
  cudaDeviceSynchronize();
  show(a, N);
}

void throughAUnion() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  union {
    int *pointer;
    size_t bits;
  } pun;
  pun.pointer = a;
  fromInteger<<<1, N>>>(pun.bits);
  cudaDeviceSynchronize();
  show(a, N);
}

void throughText() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  char text[32];
  void *back;
  snprintf(text, sizeof text, "%p", (void *)a);
  sscanf(text, "%p", &back);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show((int *)back, N);
}

void thrown() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  try {
    throw a;
  } catch (int *caught) {
    bump<<<1, N>>>(caught);
    cudaDeviceSynchronize();
    show(caught, N);
  }
  show(a, N);
}

void showAll(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  while (count--)
    show(__builtin_va_arg(list, int *), N);
  __builtin_va_end(list);
}

void variadic() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  showAll(1, a);
}

// The buffer does not escape, but unseen code may set another device.
void onlyAnElementIsPassed() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @tracked
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int copy = a[3];
  unseenRead(&copy);
}

int main(int argc, char **argv) {
  SCENARIO(passedToUnseenCode);
  SCENARIO(keptByUnseenCode);
  SCENARIO(insideAStruct);
  SCENARIO(globalThatUnseenCodeCanName);
  SCENARIO(calledBackByUnseenCode);
  SCENARIO(storedByTheDevice);
  SCENARIO(copiedToASymbol);
  SCENARIO(passedAsAnInteger);
  SCENARIO(copiedAsBytes);
  SCENARIO(copiedByMemcpy);
  SCENARIO(throughAUnion);
  SCENARIO(throughText);
  SCENARIO(thrown);
  SCENARIO(variadic);
  SCENARIO(onlyAnElementIsPassed);
}
