// A function that the language calls at a time that no statement shows counts
// as called by unseen code.
//
// RUN: %compare --expect=refused %s | FileCheck %s

#include "Scenarios.h"
#include <functional>

static int *copied, *lazy, *invoked, *deleted;

// CHECK-DAG: 'copied' stays managed: {{.*}} copies or destroys an exception
void exceptionIsCopied() {
  struct Error {
    Error() = default;
    Error(const Error &) { copied[0] = 7; }
  };
  cudaMallocManaged(&copied, BYTES);
  try {
    throw Error();
  } catch (Error) {
    bump<<<1, N>>>(copied);
  }
  cudaDeviceSynchronize();
  show(copied, N);
}

// CHECK-DAG: 'lazy' stays managed: {{.*}} initialises a thread_local variable
static int readLazy() { return lazy ? lazy[5] : 0; }
static thread_local int first = readLazy();

void initialisedAtItsFirstUse() {
  cudaMallocManaged(&lazy, BYTES);
  bump<<<1, N>>>(lazy);
  cudaDeviceSynchronize();
  printf("%d\n", first);
}

// CHECK-DAG: 'invoked' stays managed: {{.*}} initialises a thread_local
static int readInvoked() { return invoked ? invoked[5] : 0; }
static thread_local int second = std::invoke(readInvoked);

void initialisedThroughALibrary() {
  cudaMallocManaged(&invoked, BYTES);
  bump<<<1, N>>>(invoked);
  cudaDeviceSynchronize();
  for (int i = 0; i < N; ++i)
    invoked[i] = second;
  show(invoked, N);
}

// CHECK-DAG: 'deleted' stays managed: {{.*}} 'delete' of a base class
void deletedThroughItsBase() {
  struct Base {
    virtual ~Base() = default;
  };
  struct Derived : Base {
    static void *operator new(size_t bytes) { return ::operator new(bytes); }
    static void operator delete(void *memory) {
      show(deleted, N);
      ::operator delete(memory);
    }
  };
  cudaMallocManaged(&deleted, BYTES);
  const Base *object = new Derived;
  bump<<<1, N>>>(deleted);
  cudaDeviceSynchronize();
  delete object;
}

int main(int argc, char **argv) {
  SCENARIO(exceptionIsCopied);
  SCENARIO(initialisedAtItsFirstUse);
  SCENARIO(initialisedThroughALibrary);
  SCENARIO(deletedThroughItsBase);
}
