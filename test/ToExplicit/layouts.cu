// A pointer is found again whichever way leads to its place in an object. Where
// the way cannot be followed, its buffer stays managed.
//
// RUN: %compare --spellings=default %s -- -std=c++20 | FileCheck %s

#include "Scenarios.h"
#include <stddef.h>
#include <stdint.h>

static void advance(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
}

struct Named {
  virtual ~Named() = default;
  long id = 1;
};

struct Printer {
  virtual ~Printer() = default;
  virtual void print() {}
  int *bias = nullptr;
};

struct Layer : Named, Printer {};

struct Dense : Layer {
  void print() override { show(weights, N); }
  int *weights = nullptr;
};

void secondBaseOfABase() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Dense dense;
  dense.weights = a;
  Printer &printer = dense;
  advance(a);
  printer.print();
}

struct Factory {
  virtual ~Factory() = default;
  virtual Printer *get() = 0;
};

struct LayerFactory : Factory {
  Layer *get() override { return &layer; }
  Layer layer;
};

void covariantResult() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  LayerFactory own;
  own.layer.bias = a;
  Factory &factory = own;
  advance(a);
  show(factory.get()->bias, N);
}

struct View {
  void print() const { show(values, N); }
  int *values;
};

struct Frame {
  long width, height;
};

struct Panel : View, Frame {};
struct Window : Frame, View {};

void methodOfTheFirstBase() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  const Panel panel{{a}, {}};
  void (Panel::*method)() const = &View::print;
  advance(a);
  (panel.*method)();
}

void methodOfTheSecondBase() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  const Window window{{}, {a}};
  void (Window::*method)() const = &View::print;
  advance(a);
  (window.*method)();
}

struct Counted {
  int *values;
  long flags;
  int count;
};

void backFromAMember() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Counted object{a, 0, 1};
  char *start =
      reinterpret_cast<char *>(&object.count) - offsetof(Counted, count);
  advance(a);
  show(reinterpret_cast<Counted *>(start)->values, N);
}

struct Axes {
  int *operator[](int axis) const { return (&x)[axis]; }
  int *x, *y;
};

void membersAsAnArray() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  const Axes axes{nullptr, a};
  advance(a);
  show(axes[opaque(1)], N);
}

struct Header {
  size_t size;
};

struct Message : Header {
  int *values;
};

static void copyWhole(Header *to, const Header *from) {
  memcpy(to, from, from->size);
}

// CHECK-DAG: warning: {{.*}} copied as bytes, past the end of another object
void copiedByItsHeader() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  Message from{{sizeof(Message)}, a}, to{};
  copyWhole(&to, &from);
  advance(a);
  show(to.values, N);
}

struct Packet {
  View head;
  View body;
};

void pastAHeader() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Packet packet{{nullptr}, {a}};
  View *head = &packet.head;
  void *body = head + 1;
  advance(a);
  static_cast<View *>(body)->print();
}

void backToAHeader() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Packet packet{{a}, {nullptr}};
  void *body = &packet.body;
  advance(a);
  (static_cast<View *>(body) - 1)->print();
}

void storedByABuiltin() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  int *published = nullptr;
  __sync_bool_compare_and_swap(&published, nullptr, a);
  advance(a);
  show(published, N);
}

struct Shaped {
  Frame frame;
  int sizes[4];
  int *values;
};

void copiesThatStayInAMember() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  Shaped from{{1, 2}, {3}, a}, to{};
  memcpy(&to.frame, &from.frame, sizeof(Frame));
  memcpy(to.sizes, from.sizes, opaque(8));
  advance(a);
  show(from.values, to.sizes[0]);
}

union Value {
  int *pointer;
  int64_t bits;
  char text[8];
};

// CHECK-DAG: warning: {{.*}} it has its address read as an integer
void copiedByAnotherMember() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  Value from{a}, to{};
  to.bits = from.bits;
  advance(a);
  show(to.pointer, N);
}

static void copyWord(char *to, const char *from) {
  *reinterpret_cast<long *>(to) = *reinterpret_cast<const long *>(from);
}

void copiedByWords() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  View from{a}, to{};
  copyWord(reinterpret_cast<char *>(&to), reinterpret_cast<char *>(&from));
  advance(a);
  show(to.values, N);
}

// The linters read this file as C++17.
#if __cplusplus >= 202002L
struct Hooks {
  void (*report)(const int *, int);
};

static void showFirst(const int *values, int) { printf("%d\n", values[0]); }

template <Hooks Given> void report(int *values) { Given.report(values, N); }

void hookInATemplateArgument() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  advance(a);
  report<Hooks{showFirst}>(a);
}
#endif

int main(int argc, char **argv) {
  SCENARIO(secondBaseOfABase);
  SCENARIO(covariantResult);
  SCENARIO(methodOfTheFirstBase);
  SCENARIO(methodOfTheSecondBase);
  SCENARIO(backFromAMember);
  SCENARIO(membersAsAnArray);
  SCENARIO(copiedByItsHeader);
  SCENARIO(pastAHeader);
  SCENARIO(backToAHeader);
  SCENARIO(storedByABuiltin);
  SCENARIO(copiesThatStayInAMember);
  SCENARIO(copiedByAnotherMember);
  SCENARIO(copiedByWords);
#if __cplusplus >= 202002L
  SCENARIO(hookInATemplateArgument);
#endif
}
