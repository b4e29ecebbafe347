// A linked list, for the tests of deep arguments.

#ifndef MEMSHIFT_TEST_RUNTIME_STRUCTURES_H
#define MEMSHIFT_TEST_RUNTIME_STRUCTURES_H

#include "Harness.h"

struct Node {
  Node *Next;
  long long Value;
  MEMSHIFT_POINTERS(Next);
};

template <class Object> Object *made() {
  Object *Made = nullptr;
  OK(memshift::allocate(&Made, sizeof(Object)));
  return Made;
}

inline Node *push(Node *Head, long long Value) {
  Node *Added = memshift::hostWrite(made<Node>());
  *Added = Node{Head, Value};
  return Added;
}

/// The values from 0 to Count - 1.
inline Node *listOf(int Count) {
  Node *Head = nullptr;
  while (Count-- > 0)
    Head = push(Head, Count);
  return Head;
}

/// Follows the pointers of all but the last of its nodes.
static __global__ void addToList(Node *Head, int Count, int Amount) {
  for (int I = 0; I < Count; ++I) {
    Head->Value += Amount;
    if (I + 1 < Count)
      Head = Head->Next;
  }
}

static __global__ void sumList(const Node *Head, long long *Sum) {
  for (*Sum = 0; Head; Head = Head->Next)
    *Sum += Head->Value;
}

inline long long deviceSum(const Node *Head) {
  long long *Sum = made<long long>();
  sumList<<<1, 1>>>(memshift::deepIn(Head), memshift::inout(Sum));
  const long long Result = *memshift::hostRead(Sum);
  OK(memshift::release(Sum));
  return Result;
}

inline long long hostSum(const Node *Head) {
  long long Sum = 0;
  for (; Head; Head = Head->Next)
    Sum += memshift::hostRead(Head)->Value;
  return Sum;
}

#endif // MEMSHIFT_TEST_RUNTIME_STRUCTURES_H
