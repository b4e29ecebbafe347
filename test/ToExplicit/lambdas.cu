// A lambda keeps the host's pointers, and is translated at each launch.
//
// RUN: %compare --spellings=default --expect=tracked %s -- --extended-lambda \
// RUN:   | FileCheck %s

#include "Scenarios.h"

// CHECK: 'declared' stays managed: {{.*}}no declaration can be put before

template <typename Body> __global__ void run(Body body) { body(threadIdx.x); }
// CHECK: run<<<1, count>>>(memshift::deepInout(body));
template <typename Body> void forAll(int count, Body body) {
  run<<<1, count>>>(body);
}

// CHECK:      auto &c_a = memshift::captureIn(a);
// CHECK-NEXT: auto &c_b = memshift::captureInout(b);
// CHECK-NEXT: (memshift::deepInout([=] __device__(int i) { auto &a = memshift::captured(c_a);
// CHECK:      forAll(N, [c_b_2] __host__ __device__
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

// CHECK: [c_p = memshift::captureInout(a + 1)]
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
  cudaMallocManaged(&owner, sizeof(Owner));
  int *member;
  cudaMallocManaged(&member, BYTES);
  owner->data = member;
  owner->fill();
  cudaDeviceSynchronize();
  show(member, N);
}

void runOnBothSides() {
  int *both;
  cudaMallocManaged(&both, BYTES);
  auto add = [=] __host__ __device__(int i) { both[i] += i; };
  forAll(N, add);
  cudaDeviceSynchronize();
  add(3);
  show(both, N);
}

void pointerMovesOn() {
  int *moved;
  cudaMallocManaged(&moved, BYTES);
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
  cudaMallocManaged(&peeked, BYTES);
  runTwice(peeked, [=] __device__(int i) { peeked[i] += i; });
}

template <typename Body> void clearAndRun(int *values, Body body) {
  cudaMemset(values, 0, BYTES);
  forAll(N, body);
}

void calleeFillsIt() {
  int *cleared;
  cudaMallocManaged(&cleared, BYTES);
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
  cudaMallocManaged(&chosen, BYTES);
  choose(target, chosen), forAll(N, [=] __device__(int i) { target[i] += i; });
  cudaDeviceSynchronize();
  show(chosen, N);
}

struct Field {
  Span cells;
  int gain;
  __host__ __device__ int scaled(int i) const { return gain * cells[i]; }
  // CHECK:      auto &c_self = memshift::captureInout(*this);
  // CHECK-NEXT: [=] __host__ __device__
  // CHECK:      self->cells[i] += self->scaled(i) + self->gain;
  void grow() {
    forAll(N, [=, *this] __host__ __device__(int i) {
      cells[i] += scaled(i) + this->gain;
    });
  }
};

void copyOfThis() {
  Field field{{}, 3};
  cudaMallocManaged(&field.cells.data, BYTES);
  ramp(field.cells.data, N);
  field.grow();
  cudaDeviceSynchronize();
  show(field.cells.data, N);
}

template <typename... Bodies> void forEach(bool onDevice, Bodies... bodies) {
  if (onDevice)
    (forAll(N, bodies), ...);
  else
    for (int i = 0; i < N; ++i)
      (bodies(i), ...);
  cudaDeviceSynchronize();
}

void helperChoosesTheSide() {
  Span from, to;
  cudaMallocManaged(&from.data, BYTES);
  cudaMallocManaged(&to.data, BYTES);
  for (int round = 0; round < 4; ++round)
    forEach(
        round % 2, [=] __host__ __device__(int i) { from[i] += i; },
        [=] __host__ __device__(int i) { to[i] += from[i]; });
  show(to.data, N);
}

struct Add {
  int *to;
  __host__ __device__ void operator()(int i) const { to[i] += i; }
};
struct Negate {
  explicit Negate(int *values) : values(values) {}
  __host__ __device__ void operator()(int i) const { values[i] *= -1; }
  int *values;
};

void functorsOnEitherSide() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int round = 0; round < 3; ++round) {
    forEach(round % 2, Add{a});
    forEach(round == 0, Negate(a));
  }
  show(a, N);
}

struct Counted {
  explicit Counted(int *copies) : copies(copies) {}
  __host__ __device__ Counted(const Counted &other)
      : data(other.data), copies(other.copies) {
#ifndef __CUDA_ARCH__
    ++*copies;
#endif
  }
  int *data = nullptr;
  int *copies;
};

void noCopyIsAdded() {
  int copies = 0;
  Counted counted(&copies);
  cudaMallocManaged(&counted.data, BYTES);
  auto add = [=] __device__(int i) { counted.data[i] += i; };
  printf("%d\n", copies);
  forAll(N, add);
  cudaDeviceSynchronize();
  show(counted.data, N);
}

#define FOR_ALL(i, ...) forAll(N, [=] __device__(int i) { __VA_ARGS__ })

// CHECK: FOR_ALL(i, memshift::captured(c_a)[i] += i;);
void writtenByAMacro() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  FOR_ALL(i, a[i] += i;);
  cudaDeviceSynchronize();
  show(a, N);
}

void declaredInTheStatement() {
  int *declared;
  cudaMallocManaged(&declared, BYTES); // @refused
  if (int *at = declared; forAll(N, [=] __device__(int i) { ++at[i]; }), at)
    cudaDeviceSynchronize();
  show(declared, N);
}

struct Tally {
  int *hits, step;
  void count() {
    forAll(N, [=, *this] __host__ __device__(int i) {
      ++hits[i];
#ifdef __CUDA_ARCH__
      hits[i] += step;
#endif
    });
  }
};

void memberThatOnlyTheDeviceNames() {
  Tally tally{nullptr, 3};
  cudaMallocManaged(&tally.hits, BYTES); // @refused
  tally.count();
  cudaDeviceSynchronize();
  show(tally.hits, N);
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
  SCENARIO(copyOfThis);
  SCENARIO(helperChoosesTheSide);
  SCENARIO(functorsOnEitherSide);
  SCENARIO(noCopyIsAdded);
  SCENARIO(writtenByAMacro);
  SCENARIO(declaredInTheStatement);
  SCENARIO(memberThatOnlyTheDeviceNames);
}
