//===- Fields.h - Visits all that a part of the model holds -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The cache, the linker and the verifier take structs apart with these, and
// name no member. So a new member is stored, relocated and checked with no
// change to them, and one of a type that they cannot take apart does not
// compile.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_FIELDS_H
#define MEMSHIFT_MODEL_FIELDS_H

#include "Model/Program.h"
#include "Support/Members.h"
#include <ranges>

namespace memshift {

template <typename T>
concept Struct = std::is_aggregate_v<T> || requires(T Pair) { Pair.second; };
template <typename T>
concept Container = !Struct<T> && std::ranges::sized_range<T>;

/// What has no parts. An expression belongs to its pool, and not to the
/// structs that point to it.
template <typename T>
concept Leaf = std::is_scalar_v<T> || std::convertible_to<T, unsigned> ||
               std::same_as<std::remove_const_t<T>, std::string>;

/// Visits the members of a struct, the items of a container, or the value of an
/// optional or a variant. Visit may change a key, but not make two keys equal.
template <typename T> void forEachPart(T &Whole, auto Visit) {
  if constexpr (Struct<T>) {
    forEachMember(Whole, Visit);
  } else if constexpr (requires { Whole.extract(Whole.begin()); }) {
    for (T Old = std::exchange(Whole, {}); !Old.empty();) {
      auto Node = Old.extract(Old.begin());
      if constexpr (requires { Node.key(); }) {
        Visit(Node.key());
        Visit(Node.mapped());
      } else {
        Visit(Node.value());
      }
      Whole.insert(Whole.end(), std::move(Node));
    }
  } else if constexpr (Container<T>) {
    for (auto &Item : Whole)
      Visit(Item);
  } else if constexpr (requires { Whole.index(); }) {
    std::visit(Visit, Whole);
  } else if constexpr (requires { Whole->nodes(); }) {
    Visit(Whole->nodes());
  } else if (Whole.has_value()) {
    Visit(*Whole);
  }
}

/// Visits the outermost values in Whole whose types Visit accepts.
template <typename T> void forEachField(T &Whole, const auto &Visit) {
  if constexpr (requires { Visit(Whole); })
    Visit(Whole);
  else if constexpr (!Leaf<T>)
    forEachPart(Whole, [&](auto &Part) { forEachField(Part, Visit); });
}

} // namespace memshift

#endif // MEMSHIFT_MODEL_FIELDS_H
