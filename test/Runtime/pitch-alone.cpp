// pitch.h needs no vendor's header, survives a program's macros, keeps
// qualifiers, and divides in 32 bits where it can. At -O0, so that the header
// and not the optimizer is seen to do it.
//
// RUN: clang++ -std=c++11 -Wall -Wextra -Wpedantic -Wconversion -Wcast-qual -Wcast-align -Werror -I %runtime_include -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not=' call ' --implicit-check-not='div i'

#include <type_traits>

// NOLINTBEGIN(readability-identifier-naming)
#define T float
#define Width 64
#define Pitch 512
#define row(Y) (Y)
#define at 1
// NOLINTEND(readability-identifier-naming)

extern "C" {
#include <memshift/pitch.h>
}

static_assert(row(at) == 1, "the program's macros did not survive");
#undef row
#undef at

template <class Element>
static constexpr bool keepsType(Element *Base = nullptr) {
  return std::is_same<decltype(memshift::row(Base, 8, 0)), Element *>::value &&
         std::is_same<decltype(memshift::at(Base, 8, 1, 0)), Element &>::value;
}
static_assert(keepsType<int>() && keepsType<const volatile int>(), "");

extern "C" {
// CHECK-LABEL: @narrow(
// CHECK: udiv i32
int narrow(const volatile int *Base, int Length, unsigned Index) {
  return memshift::at(Base, Pitch, Length, Index);
}

// CHECK-LABEL: @wide(
// CHECK: udiv i64
int wide(const int *Base, int Length, long Index) {
  return memshift::at(Base, Pitch, Length, Index);
}
}
