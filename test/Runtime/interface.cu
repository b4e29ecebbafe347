// The types that the interface takes and returns, among a program's macros.
//
// RUN: %sim -std=c++11 -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// CHECK: 42 2

#include <cstdio>
#include <type_traits>

using namespace std;

#define N 100
#define T float
#define I 1
#define Status int
#define Success 0
#define None 0
#define CHECK(Call) Call
#define Size 4
#define size 4
#define count 4
#define min(A, B) ((A) < (B) ? (A) : (B))
#define max(A, B) ((A) < (B) ? (B) : (A))
#define check(Call) Call

extern "C" {
#include <memshift/runtime.h>
}

static_assert(is_same<Status, int>::value, "the program's macros survive");

struct Opaque;
namespace {
enum Length { Two = 2 };
} // namespace

template <class Element>
static __global__ void scale(Element *To, const Element *From) {
  *To = *From * 2;
}

static __host__ __device__ int firstOf(const int *Values) {
  return *memshift::hostRead(Values, 1);
}

static __global__ void increment(int *Value) { *Value = firstOf(Value) + 1; }

template <class Pointer> static bool passesThrough(Pointer Given) {
  static_assert(
      is_same<decltype(memshift::in(Given)), Pointer>::value &&
          is_same<decltype(memshift::inout(Given, memshift::anyStream)),
                  Pointer>::value &&
          is_same<decltype(memshift::address(Given)), Pointer>::value &&
          is_same<decltype(memshift::hostWrite(Given)), Pointer>::value,
      "the type is kept");
  // NOLINTBEGIN(modernize-use-nullptr)
  return memshift::in(Given, 0) == Given &&
         memshift::in(Given, NULL) == Given &&
         memshift::inout(Given, nullptr) == Given &&
         memshift::inout(Given, memshift::anyStream) == Given &&
         memshift::hostRead(Given) == Given &&
         memshift::hostWriteBytes(Given, 'a', 1UL) == Given;
  // NOLINTEND(modernize-use-nullptr)
}

template <class Pointer> static bool allocates() {
  Pointer Plain = nullptr;
  Pointer Tracked = nullptr;
  const bool Worked =
      memshift::mallocHost(&Plain, 8) == cudaSuccess &&
      memshift::allocate(&Tracked, 8, cudaMemAttachHost) == cudaSuccess &&
      passesThrough(Plain) && memshift::address(Tracked) != Tracked;
  memshift::freeHost(Plain);
  return Worked;
}

int main() {
  if (!allocates<void *>() || !allocates<const void *>() ||
      !allocates<const volatile int *>() || !allocates<Opaque *>() ||
      !allocates<float (*)[2]>())
    return 1;

  int *__restrict__ Values = nullptr;
  if (memshift::allocate(reinterpret_cast<void **>(const_cast<int **>(&Values)),
                         8) != cudaSuccess)
    return 1;
  memshift::hostOverwrite(Values, true, 1U)[1] = 20;
  scale<<<1, 1>>>(memshift::inout(Values), memshift::in(Values + 1));
  increment<<<1, 1>>>(memshift::inout(Values));
  increment<<<1, 1>>>(static_cast<int *>(memshiftInout(Values)));

  int Local[] = {1, 2};
  printf("%d %d\n", firstOf(Values), memshift::hostRead(Local, Two)[1]);
}
