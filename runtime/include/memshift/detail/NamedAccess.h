//===- NamedAccess.h - Preparing all the buffers of one name ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_NAMEDACCESS_H
#define MEMSHIFT_DETAIL_NAMEDACCESS_H

#include "HostAccess.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// Adds the start of each allocation of that name in the tree at Node, less the
/// mirrors. The registry's mutex is held.
inline void findByName(Storage *Node, uint64_t NameHash,
                       Array<uintptr_t> &Starts) {
  for (; Node; Node = Node->Higher) {
    findByName(Node->Lower, NameHash, Starts);
    for (const Allocation *Each = Node->allocationAt(0); Each;
         Each = Node->Slab ? Node->allocationAt(Each->Extent.End) : nullptr)
      if (Each->NameHash == NameHash && Each->Serial != 0 && !Node->Symbol)
        Starts.append(startOf(*Each));
  }
}

/// A need by name that has been served. It holds until the epoch changes, or
/// until something is allocated.
struct NamedAccess {
  uint64_t NameHash;
  uint64_t Epoch;
  uint64_t LastSerial;
};

inline void prepareByName(const char *Name, Access Kind) {
  constexpr size_t CacheSize = 16;
  static thread_local NamedAccess Served[2][CacheSize];
  const NamedAccess Wanted = {hashOfName(Name), currentEpoch(),
                              loadAcquire(&processState().LastSerial)};
  NamedAccess &Known =
      Served[Kind == Access::Read][Wanted.NameHash % CacheSize];
  if (Known.NameHash == Wanted.NameHash && Known.Epoch == Wanted.Epoch &&
      Known.LastSerial == Wanted.LastSerial)
    return;
  const ErrnoGuard KeptErrno;
  LocalArray<uintptr_t> Starts;
  {
    const Lock Guard(&processState().Mutex);
    findByName(processState().Arenas, Wanted.NameHash, Starts);
  }
  for (const uintptr_t Start : Starts)
    needAddresses(Start, Range{0, MaxAddress}, Kind);
  Known = Wanted;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_NAMEDACCESS_H
