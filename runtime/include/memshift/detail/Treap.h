//===- Treap.h - A search tree by address -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A treap is a search tree by address, and a heap by a hash of the address,
// which keeps it shallow in whatever order its nodes come and go. A node has
// start(), Lower and Higher.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_TREAP_H
#define MEMSHIFT_DETAIL_TREAP_H

#include "Os.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

template <class Node> uint64_t priorityOf(const Node &Entry) {
  uint64_t Hash = Entry.start() * 0x9E3779B97F4A7C15U;
  Hash ^= Hash >> 32;
  return Hash * 0xD6E8FEB86659FD93U;
}

template <class Node> void insertNode(Node *&Root, Node *Added) {
  Node **Link = &Root;
  while (*Link && priorityOf(**Link) > priorityOf(*Added))
    Link =
        Added->start() < (*Link)->start() ? &(*Link)->Lower : &(*Link)->Higher;

  // Share out the subtree that Added replaces between its two sides.
  Node *Rest = *Link;
  *Link = Added;
  Node **Lower = &Added->Lower;
  Node **Higher = &Added->Higher;
  while (Rest) {
    if (Rest->start() < Added->start()) {
      *Lower = Rest;
      Lower = &Rest->Higher;
      Rest = Rest->Higher;
    } else {
      *Higher = Rest;
      Higher = &Rest->Lower;
      Rest = Rest->Lower;
    }
  }
  *Lower = *Higher = nullptr;
}

/// Removes and returns the node that begins at Start, if there is one.
template <class Node> Node *removeNode(Node *&Root, uintptr_t Start) {
  Node **Link = &Root;
  while (*Link && (*Link)->start() != Start)
    Link = Start < (*Link)->start() ? &(*Link)->Lower : &(*Link)->Higher;
  Node *Removed = *Link;
  if (!Removed)
    return nullptr;

  Node *Lower = Removed->Lower;
  Node *Higher = Removed->Higher;
  while (Lower && Higher) {
    if (priorityOf(*Lower) > priorityOf(*Higher)) {
      *Link = Lower;
      Link = &Lower->Higher;
      Lower = Lower->Higher;
    } else {
      *Link = Higher;
      Link = &Higher->Lower;
      Higher = Higher->Lower;
    }
  }
  *Link = Lower ? Lower : Higher;
  return Removed;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_TREAP_H
