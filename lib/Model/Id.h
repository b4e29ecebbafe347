//===- Id.h - Indices into the lists of a program ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_ID_H
#define MEMSHIFT_MODEL_ID_H

#include "llvm/ADT/DenseMapInfo.h"
#include <concepts>

namespace memshift {

/// The value of any index that refers to nothing.
inline constexpr struct NoIdType {
  constexpr operator unsigned() const { return ~0U; }
} NoId;

/// An index into the program's list of T. It converts to and from integers, so
/// that it can subscript a vector or sit in a bit set, but not to an index into
/// another list. The linker and the verifier find it by its type.
template <typename T> class IdOf {
public:
  constexpr IdOf() = default;
  constexpr IdOf(NoIdType None) : Index(None) {}
  constexpr IdOf(std::integral auto Index) : Index(Index) {}
  template <typename Other> IdOf(IdOf<Other>) = delete;

  constexpr operator unsigned() const { return Index; }
  constexpr IdOf &operator++() {
    ++Index;
    return *this;
  }

private:
  unsigned Index = 0;
};

template <typename T, typename Other>
  requires(!std::same_as<T, Other>)
bool operator==(IdOf<T>, IdOf<Other>) = delete;

using FileId = IdOf<struct SourceFile>;
using VariableId = IdOf<struct Variable>;
using SymbolId = IdOf<struct Symbol>;
using FunctionId = IdOf<struct Function>;
/// A type that holds no pointer has NoId. An array has the type of its
/// elements.
using TypeId = IdOf<struct DataType>;
using EntityId = IdOf<struct Entity>;

} // namespace memshift

template <typename T> struct llvm::DenseMapInfo<memshift::IdOf<T>> {
  using Id = memshift::IdOf<T>;
  static Id getEmptyKey() { return DenseMapInfo<unsigned>::getEmptyKey(); }
  static Id getTombstoneKey() {
    return DenseMapInfo<unsigned>::getTombstoneKey();
  }
  static unsigned getHashValue(Id Key) {
    return DenseMapInfo<unsigned>::getHashValue(Key);
  }
  static bool isEqual(Id A, Id B) { return A == B; }
};

#endif // MEMSHIFT_MODEL_ID_H
