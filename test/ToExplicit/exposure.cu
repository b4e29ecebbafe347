// An address that stops being a pointer escapes. The same constructs with no
// address in them refuse nothing.
//
// RUN: %compare --spellings=default --expect=refused %s -- -std=c++20 \
// RUN:   | FileCheck %s

#include "Scenarios.h"
#include <coroutine>
#include <new>
#include <sstream>

static void advance(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
}

// CHECK-DAG: warning: {{.*}} it is cast to a handle [unseen-code]
void throughAHandle() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  auto *handle = reinterpret_cast<cudaArray_t>(a);
  advance(a);
  show(reinterpret_cast<int *>(handle), N);
}

void allocatedIntoAnInteger() {
  size_t address = 0;
  void *place = &address;
  cudaMallocManaged(static_cast<void **>(place), BYTES);
  advance(reinterpret_cast<int *>(address));
  show(reinterpret_cast<int *>(address), N);
}

// CHECK-DAG: warning: {{.*}} it has its address printed, and the program makes
void throughText() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  std::stringstream text;
  text << static_cast<void *>(a);
  advance(a);
  show(reinterpret_cast<int *>(strtoull(text.str().c_str(), nullptr, 16)), N);
}

struct Tagged {
  long tag;
  int *values;
};

void copiedAsWords() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Tagged from{1, a}, to{};
  *reinterpret_cast<int4 *>(&to) = *reinterpret_cast<int4 *>(&from);
  advance(a);
  show(to.values, N);
}

static void copyLongs(void *to, const void *from, int count) {
  for (int i = 0; i < count; ++i)
    static_cast<long *>(to)[i] = static_cast<const long *>(from)[i];
}

void copiedThroughVoid() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Tagged from{1, a}, to{};
  copyLongs(&to, &from, 2);
  advance(a);
  show(to.values, N);
}

struct Box {
  alignas(8) char bytes[24];
};

void insideByteStorage() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Box first;
  new (first.bytes) Tagged{1, a};
  Box second = first;
  advance(a);
  show(reinterpret_cast<Tagged *>(second.bytes)->values, N);
}

struct Labelled {
  char label[24];
  int *values;
};

struct Header {
  int kind;
};

struct Message {
  Header header;
  int *values;
};

void castsThatLoseNothing() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @converted
  Labelled first{"first", a};
  Labelled second = first;
  Message message{{2}, second.values};
  auto *header = reinterpret_cast<Header *>(&message);
  advance(reinterpret_cast<Message *>(header)->values);
  printf("%d\n", reinterpret_cast<int4 *>(message.values)->y);
}

__device__ int *remembered(int *values) {
  static int *kept;
  if (values)
    kept = values;
  return kept;
}

__global__ void useRemembered(int *values) { *remembered(values) += 2; }

void keptByTheDevice() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  useRemembered<<<1, 1>>>(a);
  cudaDeviceSynchronize();
  a[0] *= 5;
  useRemembered<<<1, 1>>>(nullptr);
  cudaDeviceSynchronize();
  show(a, N);
}

struct Task {
  struct promise_type {
    Task get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

Task showLater(const int *values) {
  show(values, N);
  co_return;
}

// CHECK-DAG: warning: {{.*}} it is used by a coroutine, which may resume anywhere
void resumedAfterALaunch() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Task task = showLater(a);
  advance(a);
  task.handle.resume();
  task.handle.destroy();
}

// CHECK-DAG: warning: {{.*}} it is allocated through a pointer to 'cudaMallocManaged'
void allocatorAsAValue() {
  cudaError_t (*allocate)(void **, size_t, unsigned) = cudaMallocManaged;
  int *a;
  allocate(reinterpret_cast<void **>(&a), BYTES, cudaMemAttachGlobal);
  advance(a);
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(throughAHandle);
  SCENARIO(allocatedIntoAnInteger);
  SCENARIO(throughText);
  SCENARIO(copiedAsWords);
  SCENARIO(copiedThroughVoid);
  SCENARIO(insideByteStorage);
  SCENARIO(castsThatLoseNothing);
  SCENARIO(keptByTheDevice);
  SCENARIO(resumedAfterALaunch);
  SCENARIO(allocatorAsAValue);
}
