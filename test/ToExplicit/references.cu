// Accesses through references and lambdas that were made earlier.
//
// RUN: %compare %s

#include "Scenarios.h"
#include <functional>

void referenceToAnElement() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int &third = a[3];
  for (int i = 0; i < 3; ++i) {
    third += 10;
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    printf("%d\n", third);
  }
}

void referenceToThePointer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *&alias = a;
  ramp(alias, N);
  bump<<<1, N>>>(alias);
  cudaDeviceSynchronize();
  alias[0] = 0;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(alias, N);
}

void rangeFor() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int (&all)[Capacity] = *reinterpret_cast<int (*)[Capacity]>(a);
  bump<<<1, N>>>(all);
  cudaDeviceSynchronize();
  for (int &value : all)
    value *= 2;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

struct Pair {
  int first, second;
  int sum() const { return first + second; }
  void clear() { first = 0; }
};

void bindingsAndMethods() {
  Pair *pairs;
  cudaMallocManaged(&pairs, BYTES);
  auto &[first, second] = pairs[2];
  bump<<<1, N>>>((int *)pairs);
  cudaDeviceSynchronize();
  printf("%d %d\n", first, pairs[7].sum());
  second = 0;
  pairs[9].clear();
  pairs[10] = pairs[11];
  pairs[12].*(&Pair::second) = 3;
  bump<<<1, N>>>((int *)pairs);
  cudaDeviceSynchronize();
  show((int *)pairs, N);
}

struct View {
  int *data;
  int &operator[](int i) { return data[i]; }
  operator int *() { return data; }
};

void returnedReference() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  View view{a};
  view[1] = 5;
  int &kept = view[2];
  bump<<<1, N>>>(view);
  cudaDeviceSynchronize();
  kept += view[1];
  bump<<<1, N>>>(view.data);
  cudaDeviceSynchronize();
  show(a, N);
}

void launchThenRead(int *values, const int &element) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  printf("%d\n", element);
}

void referenceParameter() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  launchThenRead(a, a[4]);
  launchThenRead(a, a[4]);
}

void capturesByReference() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  auto read = [&](int i) { return a[i]; };
  auto launch = [&] {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  };
  launch();
  a[1] = read(8);
  launch();
  printf("%d\n", read(1));
}

void capturesByValue() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  auto launch = [a] {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  };
  auto clear = [=](auto i) { a[i] = 0; };
  ramp(a, N);
  launch();
  clear(3);
  launch();
  auto early = [value = a[3]] { return value; };
  launch();
  printf("%d\n", early());
  show(a, N);
}

// The capture and the variable that it hides both need an acquire.
void captureHidesItsSource() {
  int **a, *row;
  cudaMallocManaged(&a, sizeof(int *));
  cudaMallocManaged(&row, BYTES);
  *a = row;
  bump<<<1, N>>>(row);
  cudaDeviceSynchronize();
  auto print = [a = *a] {
    for (int i = 0; i < N; ++i)
      printf("%d\n", a[i]);
  };
  print();
}

template <typename Body> void repeat(int times, Body body) {
  for (int i = 0; i < times; ++i)
    body(i);
}

void lambdaAsAnArgument() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  repeat(3, [&](int i) {
    a[i] += 9;
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  });
  show(a, N);
}

void typeErased() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  std::function<void()> report = [=] { show(a, N); };
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  report();
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  report();
}

struct Counts {
  unsigned low : 4, high : 28;
};

void bitFields() {
  Counts *counts;
  cudaMallocManaged(&counts, BYTES);
  bump<<<1, N>>>((int *)counts);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; ++i)
    counts[i].low = 1;
  bump<<<1, N>>>((int *)counts);
  cudaDeviceSynchronize();
  show((int *)counts, N);
}

int main(int argc, char **argv) {
  SCENARIO(referenceToAnElement);
  SCENARIO(referenceToThePointer);
  SCENARIO(rangeFor);
  SCENARIO(bindingsAndMethods);
  SCENARIO(returnedReference);
  SCENARIO(referenceParameter);
  SCENARIO(capturesByReference);
  SCENARIO(capturesByValue);
  SCENARIO(captureHidesItsSource);
  SCENARIO(lambdaAsAnArgument);
  SCENARIO(typeErased);
  SCENARIO(bitFields);
}
