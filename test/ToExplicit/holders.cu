// Pointers that travel through host structures.
//
// RUN: %compare %s

#include "Scenarios.h"
#include <array>
#include <map>
#include <string_view>
#include <tuple>

struct Field {
  int *cells;
  int count;
};

Field makeField() {
  Field field{nullptr, N};
  cudaMallocManaged(&field.cells, BYTES);
  return field;
}
void showField(Field field) { show(field.cells, field.count); }

void copiedStruct() {
  Field first = makeField(), second;
  second = first;
  second.cells[1] = 4;
  bump<<<1, N>>>(first.cells);
  cudaDeviceSynchronize();
  showField(second);
  Field third;
  memcpy(&third, &first, sizeof first);
  bump<<<1, N>>>(third.cells);
  cudaDeviceSynchronize();
  third.cells[2] = 0;
  bump<<<1, N>>>(second.cells);
  cudaDeviceSynchronize();
  showField(first);
}

struct Node {
  Node *next;
  int *values;
};

void linkedList() {
  Node *head = nullptr;
  for (int i = 0; i < 3; ++i) {
    head = new Node{head, nullptr};
    cudaMallocManaged(&head->values, BYTES);
    head->values[i] = 7;
  }
  for (Node *at = head; at; at = at->next)
    bump<<<1, N>>>(at->values);
  cudaDeviceSynchronize();
  for (Node *at = head; at; at = at->next)
    show(at->values, N);
}

void reallocatedTable() {
  int **table = (int **)malloc(sizeof *table);
  cudaMallocManaged(table, BYTES);
  int *a = table[0];
  table = (int **)realloc(table, 9 * sizeof *table);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(table[0], N);
}

void initializerList() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  for (int *p : {a, b}) {
    p[1] = 2;
    bump<<<1, N>>>(p);
  }
  cudaDeviceSynchronize();
  show(a, N);
  show(b, N);
}

void tuplesAndArrays() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  auto [first, count] = std::make_tuple(a, N);
  std::array<int *, 2> both{a, b};
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(first, count);
  both[1][3] = 1;
  twice<<<1, 2>>>(both[0], both.back());
  cudaDeviceSynchronize();
  show(b, N);
}

void mapOfPointers() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  std::map<int, int *> byKey;
  byKey[3] = a;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(byKey[3], N);
  bump<<<1, N>>>(byKey.begin()->second);
  cudaDeviceSynchronize();
  show(a, N);
}

void stringView() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  std::string_view view((char *)a, 8);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", view[4]);
}

struct Base {
  int *data = nullptr;
  static inline int *shared;
};
struct Derived : Field, Base {};

void basesAndStaticMembers() {
  Derived object{};
  Base &base = object;
  int *Base::*member = &Base::data;
  cudaMallocManaged(&object.data, BYTES);
  cudaMallocManaged(&Base::shared, BYTES);
  ramp(base.data, N);
  twice<<<1, N>>>(object.*member, object.shared);
  cudaDeviceSynchronize();
  show(Derived::shared, N);
}

void launchThePrevious(int *values) {
  static int *kept;
  if (kept)
    bump<<<1, N>>>(kept);
  kept = values;
  cudaDeviceSynchronize();
}

void keptByAHelper() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  launchThePrevious(a);
  ramp(a, N);
  launchThePrevious(b);
  show(a, N);
  show(b, N);
}

int *current;
void launchIfCurrent(int *values) {
  if (values == current)
    bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
}

void comparedInAHelper() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  current = a;
  ramp(a, N);
  launchIfCurrent(a);
  show(a, N);
}

void descend(int *parent, int depth) {
  int *own;
  cudaMallocManaged(&own, BYTES);
  own[0] = depth;
  if (parent)
    twice<<<1, N>>>(parent, own);
  cudaDeviceSynchronize();
  if (depth)
    descend(own, depth - 1);
  show(own, N);
  cudaFree(own);
}

void oneAllocationForEachCall() { descend(nullptr, 2); }

void addressOfThePointer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  int **which = opaque(1) ? &a : &b;
  *which = b;
  ramp(b, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(b, N);
}

void alignedByHand() {
  char *raw;
  cudaMallocManaged(&raw, BYTES + 512); // @any
  int *a = (int *)(((size_t)raw + 511) & ~size_t(511));
  ramp(a, N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(copiedStruct);
  SCENARIO(linkedList);
  SCENARIO(reallocatedTable);
  SCENARIO(initializerList);
  SCENARIO(tuplesAndArrays);
  SCENARIO(mapOfPointers);
  SCENARIO(stringView);
  SCENARIO(basesAndStaticMembers);
  SCENARIO(keptByAHelper);
  SCENARIO(comparedInAHelper);
  SCENARIO(oneAllocationForEachCall);
  SCENARIO(addressOfThePointer);
  SCENARIO(alignedByHand);
}
