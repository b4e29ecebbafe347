//===- ManagedRanges.h - The sizes of managed allocations -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The table by which prefetchAll finds an allocation's size. The runtime does
// not see frees, so a record may be stale. That is harmless: it only chooses
// the range of a hint, and the vendor is still asked whether that range is
// managed.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_MANAGEDRANGES_H
#define MEMSHIFT_DETAIL_MANAGEDRANGES_H

#include "Support.h"
#include "Treap.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

struct ManagedRange {
  Range Addresses;
  /// What prefetchOnce has sent, and to which device.
  Range Sent;
  int SentTo;
  ManagedRange *Lower;
  ManagedRange *Higher;

  uintptr_t start() const { return Addresses.Begin; }
};

/// No two records overlap.
struct ManagedRangeTable {
  os::Mutex Mutex;
  ManagedRange *Root;
};

/// Visible, so that the dynamic linker merges those of all shared libraries.
MEMSHIFT_VISIBLE inline ManagedRangeTable &allocationTable() {
  static ManagedRangeTable Table = {{}, nullptr};
  return Table;
}

inline ManagedRange *findOverlap(ManagedRange *Node, Range Addresses) {
  while (Node) {
    if (Addresses.End <= Node->Addresses.Begin)
      Node = Node->Lower;
    else if (Addresses.Begin >= Node->Addresses.End)
      Node = Node->Higher;
    else
      break;
  }
  return Node;
}

inline void recordAllocation(const void *Pointer, size_t Bytes) {
  const uintptr_t Start = addressOf(Pointer);
  if (!Start || !Bytes)
    return;
  const Range Addresses = {Start, Start + Bytes};
  ManagedRangeTable &Table = allocationTable();
  const Lock Guard(&Table.Mutex);
  while (const ManagedRange *Stale = findOverlap(Table.Root, Addresses))
    os::freeHeap(removeNode(Table.Root, Stale->start()));
  // Without a record, only hints are lost.
  if (auto *Added =
          static_cast<ManagedRange *>(os::allocateHeap(sizeof(ManagedRange)))) {
    *Added = ManagedRange{Addresses, Range{0, 0}, 0, nullptr, nullptr};
    insertNode(Table.Root, Added);
  }
}

/// Empty if no record holds the address.
inline Range allocationAround(const volatile void *Pointer) {
  const uintptr_t Address = addressOf(Pointer);
  ManagedRangeTable &Table = allocationTable();
  const Lock Guard(&Table.Mutex);
  const ManagedRange *Found =
      findOverlap(Table.Root, Range{Address, Address + 1});
  return Found ? Found->Addresses : Range{0, 0};
}

/// Returns false if Addresses have been sent to Device before.
inline bool noteSent(Range Addresses, int Device) {
  ManagedRangeTable &Table = allocationTable();
  const Lock Guard(&Table.Mutex);
  ManagedRange *Found = findOverlap(Table.Root, Addresses);
  if (!Found)
    return true;
  const Range Old = Found->Sent;
  const bool Adjoins = Found->SentTo == Device && Addresses.Begin <= Old.End &&
                       Old.Begin <= Addresses.End;
  Found->SentTo = Device;
  Found->Sent = Adjoins ? Range{lesser(Old.Begin, Addresses.Begin),
                                greater(Old.End, Addresses.End)}
                        : Addresses;
  return !Adjoins || Found->Sent.bytes() != Old.bytes();
}

/// Empty for a size that was negative before it became a size_t.
inline Range clampedRange(const volatile void *Pointer, size_t Bytes) {
  const uintptr_t Start = addressOf(Pointer);
  if (!Start || static_cast<ptrdiff_t>(Bytes) <= 0)
    return Range{0, 0};
  const Range Whole = allocationAround(Pointer);
  return Range{Start, Whole.isEmpty() ? Start + Bytes
                                      : lesser(Start + Bytes, Whole.End)};
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_MANAGEDRANGES_H
