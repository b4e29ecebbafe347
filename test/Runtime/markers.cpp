// What MEMSHIFT_POINTERS lists, in a program that has no CUDA.
//
// RUN: clang++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: clang++ -std=c++20 -Wall -Wextra -Werror -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: clang -std=c99 -Wall -Wextra -Werror -I %runtime_include -xc -fsyntax-only %s
// RUN: clang -std=c11 -Wall -Wextra -Wpedantic -Werror -I %runtime_include -xc -fsyntax-only %s

#include <memshift/pointers.h>

// NOLINTBEGIN(misc-use-internal-linkage, misc-redundant-expression)
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
typedef struct {
  int Count;
  float *Position;
  const char *Names[2][2];
  MEMSHIFT_POINTERS(Count, Position, Names);
} FromC;

#ifdef __cplusplus

#include <cstdio>
#include <type_traits>

static_assert(sizeof(FromC) == 48 && std::is_standard_layout<FromC>::value &&
                  std::is_trivially_copyable<FromC>::value,
              "the marker changes nothing");
static_assert(FromC{3, nullptr, {}}.Count == 3, "it is still an aggregate");

struct Opaque;
struct Later;

namespace {
class Private {
  long Before = 0;
  Private *Next = nullptr;
  MEMSHIFT_POINTERS(Before, Next);
};

template <class Element, int Length> struct Generic {
  Element Values[Length];
  MEMSHIFT_POINTERS(Values);
};

struct Derived : FromC, private Generic<int *, 1> {
  Private Members[2];
  MEMSHIFT_POINTERS(static_cast<FromC &>(*this),
                    static_cast<Generic<int *, 1> &>(*this), Members);
};

struct Inherits : Private {
  int Extra;
};

struct Qualified {
  int *const Fixed;
  volatile Private *volatile Changing;
  float *__restrict__ Alone;
  const float *const __restrict__ Both;
  void (*Function)();
  Opaque *Unknown;
  Later *Forward;
  void **Table;
  Private (*Rows)[3];
  int Bits : 3;
  MEMSHIFT_POINTERS(Fixed, Changing, Alone, Both, Function, Unknown, Forward,
                    Table, Rows, Bits);
};
} // namespace

struct Later {
  int *Values;
  MEMSHIFT_POINTERS(Values);
};

/// Prints the stride, then each offset with the stride of its target.
template <class Object> static void show(const char *Name) {
  const memshift::detail::Layout *Shape = memshift::detail::layoutOf<Object>();
  std::printf("%s %zu:", Name, Shape ? Shape->Stride : 0);
  for (size_t I = 0; Shape && I < Shape->Fields.itemCount(); ++I) {
    const memshift::detail::Layout *Target = Shape->Fields[I].Target();
    std::printf(" %zu>%zu", Shape->Fields[I].Offset,
                Target ? Target->Stride : 0);
  }
  std::puts("");
}

int main() {
  struct Local {
    char Tag;
    FromC *Other;
    MEMSHIFT_POINTERS(Other);
  };
  // CHECK: FromC 48: 8>0 16>0 24>0 32>0 40>0
  show<FromC>("FromC");
  // CHECK: Private 16: 8>16
  show<Private>("Private");
  // CHECK: numbers 0:
  show<Generic<double, 2>>("numbers");
  // CHECK: Derived 88: 8>0 16>0 24>0 32>0 40>0 48>0 64>16 80>16
  show<Derived>("Derived");
  // CHECK: Inherits 24: 8>16
  show<Inherits>("Inherits");
  // CHECK: Qualified 80: 0>0 8>16 16>0 24>0 32>0 40>0 48>8 56>8 64>16
  show<Qualified>("Qualified");
  // CHECK: Local 16: 8>48
  show<Local>("Local");
}

#endif
// NOLINTEND(bugprone-derived-method-shadowing-base-method)
// NOLINTEND(misc-use-internal-linkage, misc-redundant-expression)
