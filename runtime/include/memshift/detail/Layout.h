//===- Layout.h - Where a type keeps its pointers ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A layout is worked out once for each type, by running its MEMSHIFT_POINTERS
// marker on raw memory and noting the addresses that it names.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_LAYOUT_H
#define MEMSHIFT_DETAIL_LAYOUT_H

#include "Support.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

struct Layout;

struct PointerField {
  size_t Offset;
  /// The layout of what it points to. A function, because types refer to each
  /// other.
  const Layout *(*Target)();
};

/// A type that holds no pointers has the null layout.
struct Layout {
  size_t Stride;
  Array<PointerField> Fields;
};

template <class Object> const Layout *layoutOf();

/// For unevaluated operands.
template <class Type> Type &&someValue();
template <class Type> Type decayed(Type);

class LayoutBuilder;

/// The friend of every marked class.
struct Marker {
  template <class Object>
  static auto visit(Object *Whole, LayoutBuilder &Builder, int)
      -> decltype(Whole->memshiftListPointers(Builder)) {
    Whole->memshiftListPointers(Builder);
  }
  template <class Object> static void visit(Object *, LayoutBuilder &, ...) {}

  /// Also takes void, functions and incomplete types.
  template <class Object>
  static auto strideOf(Object *Whole, int)
      -> decltype(Whole->memshiftListPointers(someValue<LayoutBuilder &>()),
                  size_t()) {
    return sizeof(Object);
  }
  template <class Object> static size_t strideOf(Object **, int) {
    return sizeof(Object *);
  }
  template <class Object> static size_t strideOf(Object *, ...) { return 0; }
};

/// Strips qualifiers and array bounds.
template <class Object> struct Bare {
  using Type = Object;
};
template <class Object> struct Bare<const Object> : Bare<Object> {};
template <class Object> struct Bare<volatile Object> : Bare<Object> {};
template <class Object> struct Bare<const volatile Object> : Bare<Object> {};
template <class Object> struct Bare<Object *__restrict> : Bare<Object *> {};
template <class Object, size_t Bound>
struct Bare<Object[Bound]> : Bare<Object> {};
template <class Object, size_t Bound>
struct Bare<const Object[Bound]> : Bare<Object> {};
template <class Object, size_t Bound>
struct Bare<volatile Object[Bound]> : Bare<Object> {};
template <class Object, size_t Bound>
struct Bare<const volatile Object[Bound]> : Bare<Object> {};

class LayoutBuilder {
public:
  template <class Object> static const Layout *build() {
    const size_t Stride = Marker::strideOf(static_cast<Object *>(nullptr), 0);
    if (Stride == 0)
      return nullptr;
    const size_t Alignment = 256;
    const Scratch Space(Stride + Alignment);
    LayoutBuilder Builder(
        Space.Memory + (0 - addressOf(Space.Memory)) % Alignment, Stride);
    Builder.add(reinterpret_cast<Object *>(Builder.Start));
    if (Builder.Made.Fields.itemCount() == 0)
      return nullptr;
    Layout *Kept = newZeroed<Layout>();
    *Kept = Builder.Made;
    return Kept;
  }

  /// What a marker calls.
  void list() {}
  template <class Member, class... Others>
  void list(const Member &First, const Others &...Rest) {
    using Element = typename Bare<Member>::Type;
    const Element *const Kind = nullptr;
    if (Marker::strideOf(const_cast<Element *>(Kind), 0) != 0) {
      const uintptr_t Place = addressOf(placeOf(First));
      // NOLINTNEXTLINE(bugprone-sizeof-expression)
      for (size_t Step = 0; Step < sizeof(Member); Step += sizeof(Element))
        add(reinterpret_cast<Element *>(Place + Step));
    }
    list(Rest...);
  }

private:
  LayoutBuilder(char *Memory, size_t Stride) : Start(Memory), Made() {
    Made.Stride = Stride;
  }

  template <class Object> void add(Object *Whole) {
    Marker::visit(Whole, *this, 0);
  }

  template <class Pointee> void add(Pointee **Field) {
    // A packed member can arrive as a copy.
    const size_t Offset = addressOf(Field) - addressOf(Start);
    if (Offset >= Made.Stride || (Offset | Made.Stride) % sizeof(void *) != 0)
      abortWith("follow a pointer member", "it is packed or a reference");
    Made.Fields.append(
        PointerField{Offset, layoutOf<typename Bare<Pointee>::Type>});
  }

  char *Start;
  Layout Made;
};

/// Object is bare.
template <class Object> const Layout *layoutOf() {
  static const Layout *const Made = LayoutBuilder::build<Object>();
  return Made;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_LAYOUT_H
