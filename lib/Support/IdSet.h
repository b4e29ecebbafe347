//===- IdSet.h - A sparse set of small integers -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The interface of llvm::SparseBitVector, on a sorted array of words instead of
// a linked list. The analyses mostly combine a set of one or two members with
// one that grows with the program. Here that takes a binary search, where the
// list is walked from its start, and the small set allocates nothing.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SUPPORT_IDSET_H
#define MEMSHIFT_SUPPORT_IDSET_H

#include "llvm/ADT/SmallVector.h"
#include <bit>
#include <iterator>
#include <utility>

namespace memshift {

// NOLINTBEGIN(readability-identifier-naming)
class IdSet {
  /// The members from `64 * Index` on. No stored word is zero.
  struct Word {
    unsigned Index = 0;
    uint64_t Bits = 0;

    bool operator==(const Word &) const = default;
  };

public:
  /// Goes up in order, and stays valid if the set changes.
  class iterator {
  public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = unsigned;
    using difference_type = ptrdiff_t;
    using pointer = void;
    using reference = unsigned;

    iterator() = default;
    explicit iterator(const IdSet &Set)
        : Set(&Set), Rest(Set.empty() ? Word() : Set.Words.front()) {}

    unsigned operator*() const {
      return (Rest.Index * 64) + std::countr_zero(Rest.Bits);
    }
    iterator &operator++() {
      if ((Rest.Bits &= Rest.Bits - 1) == 0)
        Rest = Set->wordAfter(Rest.Index);
      return *this;
    }
    iterator operator++(int) { return std::exchange(*this, std::next(*this)); }
    bool operator==(const iterator &Other) const { return Rest == Other.Rest; }

  private:
    const IdSet *Set = nullptr;
    /// The members of the current word that are yet to be passed.
    Word Rest;
  };

  iterator begin() const { return iterator(*this); }
  iterator end() const { return {}; }
  bool empty() const { return Words.empty(); }
  unsigned count() const;
  /// The least member and the greatest, or -1.
  int find_first() const { return empty() ? -1 : int(*begin()); }
  int find_last() const;
  bool test(unsigned Id) const;
  bool intersects(const IdSet &Other) const;
  bool contains(const IdSet &Other) const;
  bool operator==(const IdSet &Other) const { return Words == Other.Words; }
  size_t hash() const;

  void clear() { Words.clear(); }
  void set(unsigned Id) { test_and_set(Id); }
  void reset(unsigned Id);
  /// These four give whether the set changed.
  bool test_and_set(unsigned Id);
  bool operator|=(const IdSet &Other);
  bool operator&=(const IdSet &Other);
  bool intersectWithComplement(const IdSet &Other);

  friend IdSet operator|(IdSet Left, const IdSet &Right) {
    Left |= Right;
    return Left;
  }
  friend IdSet operator-(IdSet Left, const IdSet &Right) {
    Left.intersectWithComplement(Right);
    return Left;
  }
  friend IdSet operator&(const IdSet &Left, const IdSet &Right);

private:
  /// Zero if there is none.
  Word wordAfter(unsigned Index) const;

  llvm::SmallVector<Word, 1> Words;
};
// NOLINTEND(readability-identifier-naming)

inline IdSet setOf(unsigned Member) {
  IdSet One;
  One.set(Member);
  return One;
}

} // namespace memshift

#endif // MEMSHIFT_SUPPORT_IDSET_H
