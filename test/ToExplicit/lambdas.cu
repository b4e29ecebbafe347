// A lambda for the device captures the device's pointer.
//
// RUN: %compare --spellings=default --expect=tracked %s -- --extended-lambda \
// RUN:   | FileCheck %s

#include "Scenarios.h"

// CHECK-DAG: 'member' stays managed: {{.*}}captures 'this'
// CHECK-DAG: 'both' stays managed: it is put in a lambda that runs on both sides
// CHECK-DAG: 'moved' stays managed: {{.*}}where the pointer cannot be named
// CHECK-DAG: 'chosen' stays managed: {{.*}}statement that first changes 'target'
// CHECK-DAG: 'peeked' stays managed: it is used by the host in a statement that

template <typename Body> __global__ void run(Body body) { body(threadIdx.x); }
template <typename Body> void forAll(int count, Body body) {
  run<<<1, count>>>(body);
}

// CHECK:      auto d_a = memshift::in(a);
// CHECK-NEXT: auto d_b = memshift::inout(b);
// CHECK-NEXT: run<<<1, N>>>([=] __device__(int i) { d_b[i] = d_a[i] + d_a[0]; });
// CHECK:      auto d_b_2 = memshift::inout(b);
void inTheLaunch() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  run<<<1, N>>>([=] __device__(int i) { b[i] = a[i] + a[0]; });
  forAll(N, [b] __host__ __device__(int i) { b[i] *= 2; });
  cudaDeviceSynchronize();
  show(a, N);
  show(b, N);
}

// CHECK:      auto d_a = memshift::address(a);
// CHECK:      memshift::inout(a);
// CHECK-NEXT: forAll(N, add);
void keptInAVariable() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  auto add = [=] __device__(int i) { a[i] += a[i] / 2 + i; };
  for (int round = 0; round < 3; ++round) {
    a[round] = 100;
    forAll(N, add);
    cudaDeviceSynchronize();
  }
  show(a, N);
}

// CHECK: [p = memshift::inout(a + 1)]
void initCapture() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  forAll(N - 1, [p = a + 1] __device__(int i) { p[i] = -p[i]; });
  cudaDeviceSynchronize();
  show(a, N);
}

void swappedInALoop() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  for (int round = 0; round < 5; ++round) {
    forAll(N, [=] __device__(int i) { b[i] = a[i] + round; });
    int *old = a;
    a = b;
    b = old;
  }
  cudaDeviceSynchronize();
  show(a, N);
}

struct View {
  int *data;
  __device__ int &operator()(int i) const { return data[i]; }
};

// CHECK: auto d_view = memshift::deepInout(view);
void capturedStruct() {
  View view;
  cudaMallocManaged(&view.data, BYTES);
  ramp(view.data, N);
  forAll(N, [=] __device__(int i) { view(i) += i; });
  cudaDeviceSynchronize();
  show(view.data, N);
}

// CHECK: [=] { show(a, N); }
void lambdaForTheHost() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @converted
  auto print = [=] { show(a, N); };
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  print();
}

struct Owner {
  int *data;
  void fill() {
    forAll(N, [this] __device__(int i) { data[i] = i; });
  }
};

void capturedThis() {
  Owner *owner;
  cudaMallocManaged(&owner, sizeof(Owner)); // @refused
  int *member;
  cudaMallocManaged(&member, BYTES); // @refused
  owner->data = member;
  owner->fill();
  cudaDeviceSynchronize();
  show(member, N);
}

void runOnBothSides() {
  int *both;
  cudaMallocManaged(&both, BYTES); // @refused
  auto add = [=] __host__ __device__(int i) { both[i] += i; };
  forAll(N, add);
  cudaDeviceSynchronize();
  add(3);
  show(both, N);
}

void pointerMovesOn() {
  int *moved;
  cudaMallocManaged(&moved, BYTES); // @refused
  int *at = moved;
  auto add = [=] __device__(int i) { at[i] += i; };
  at = nullptr;
  forAll(N, add);
  cudaDeviceSynchronize();
  show(moved, N);
}

template <typename Body> void runTwice(int *values, Body body) {
  for (int round = 0; round < 2; ++round) {
    forAll(N, body);
    cudaDeviceSynchronize();
    show(values, N);
  }
}

void hostLooksBetweenLaunches() {
  int *peeked;
  cudaMallocManaged(&peeked, BYTES); // @refused
  runTwice(peeked, [=] __device__(int i) { peeked[i] += i; });
}

template <typename Body> void clearAndRun(int *values, Body body) {
  cudaMemset(values, 0, BYTES);
  forAll(N, body);
}

void calleeFillsIt() {
  int *cleared;
  cudaMallocManaged(&cleared, BYTES); // @refused
  clearAndRun(cleared, [=] __device__(int i) { cleared[i] += i; });
  cudaDeviceSynchronize();
  show(cleared, N);
}

struct Span {
  int *data;
  __host__ __device__ int &operator[](int i) const { return data[i]; }
};

void accessorServesBothSides() {
  Span span;
  cudaMallocManaged(&span.data, BYTES);
  span[3] = 4;
  forAll(N, [=] __device__(int i) { span[i] += i; });
  cudaDeviceSynchronize();
  printf("%d\n", span[3]);
}

void inASwitch() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  switch (opaque(1)) {
  case 1:
    forAll(N, [=] __device__(int i) { a[i] += i; });
    break;
  default:
    forAll(N, [=] __device__(int i) { a[i] -= i; });
  }
  cudaDeviceSynchronize();
  show(a, N);
}

bool choose(int *&target, int *from) {
  target = from;
  return true;
}

void chosenInTheStatement() {
  int *chosen, *target = nullptr;
  cudaMallocManaged(&chosen, BYTES); // @refused
  choose(target, chosen), forAll(N, [=] __device__(int i) { target[i] += i; });
  cudaDeviceSynchronize();
  show(chosen, N);
}

int main(int argc, char **argv) {
  SCENARIO(inTheLaunch); // at most 2048 bytes
  SCENARIO(keptInAVariable);
  SCENARIO(initCapture);
  SCENARIO(swappedInALoop); // at most 2048 bytes
  SCENARIO(capturedStruct);
  SCENARIO(lambdaForTheHost);
  SCENARIO(capturedThis);
  SCENARIO(runOnBothSides);
  SCENARIO(pointerMovesOn);
  SCENARIO(hostLooksBetweenLaunches);
  SCENARIO(calleeFillsIt);
  SCENARIO(accessorServesBothSides);
  SCENARIO(inASwitch);
  SCENARIO(chosenInTheStatement);
}
