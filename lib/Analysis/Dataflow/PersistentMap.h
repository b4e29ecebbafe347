//===- PersistentMap.h - A map whose copies share their parts ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_DATAFLOW_PERSISTENTMAP_H
#define MEMSHIFT_ANALYSIS_DATAFLOW_PERSISTENTMAP_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include <array>
#include <cstdint>

namespace memshift {

/// For the states of a flow, which are copied at every branch and call. To copy
/// is free, and to join or compare costs only as much as the two differ. Every
/// key has a value, at first the default one.
///
/// llvm::ImmutableMap shares too, but cannot walk two maps side by side.
template <typename Value> class PersistentMap {
public:
  const Value &lookup(unsigned Key) const {
    const Node *At = Root.get();
    for (uint64_t Path = pathTo(Key); At && Path > 1; Path /= 2)
      At = At->Children[Path % 2].get();
    return orEmpty(At).Own;
  }

  /// The reference is good until the map is next copied.
  Value &operator[](unsigned Key) {
    Node *At = &unshared(Root);
    for (uint64_t Path = pathTo(Key); Path > 1; Path /= 2)
      At = &unshared(At->Children[Path % 2]);
    return At->Own;
  }

  /// Join(Ours, Theirs) is left out where the two are equal.
  void join(const PersistentMap &Other, auto Join) {
    join(Root, Other.Root, Join);
  }

  bool operator==(const PersistentMap &Other) const {
    return areEqual(Root.get(), Other.Root.get());
  }

private:
  struct Node;
  using Link = llvm::IntrusiveRefCntPtr<Node>;
  struct Node : llvm::RefCountedBase<Node> {
    Value Own = {};
    std::array<Link, 2> Children = {nullptr, nullptr};
  };

  /// From the lowest bit up, the bits below the highest choose the children.
  static uint64_t pathTo(unsigned Key) { return uint64_t(Key) + 1; }

  static const Node &orEmpty(const Node *At) {
    static const Node Empty;
    return At ? *At : Empty;
  }

  static Node &unshared(Link &At) {
    if (!At || At.useCount() > 1)
      At = llvm::makeIntrusiveRefCnt<Node>(orEmpty(At.get()));
    return *At;
  }

  static void join(Link &Into, const Link &From, auto &Join) {
    if (Into == From)
      return;
    Node &Ours = unshared(Into);
    const Node &Theirs = orEmpty(From.get());
    if (Ours.Own != Theirs.Own)
      Join(Ours.Own, Theirs.Own);
    for (const unsigned Side : {0, 1})
      join(Ours.Children[Side], Theirs.Children[Side], Join);
    if (Ours.Children == Theirs.Children && Ours.Own == Theirs.Own)
      Into = From;
  }

  static bool areEqual(const Node *A, const Node *B) {
    const Node &Left = orEmpty(A);
    const Node &Right = orEmpty(B);
    return A == B ||
           (Left.Own == Right.Own &&
            areEqual(Left.Children[0].get(), Right.Children[0].get()) &&
            areEqual(Left.Children[1].get(), Right.Children[1].get()));
  }

  Link Root;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_DATAFLOW_PERSISTENTMAP_H
