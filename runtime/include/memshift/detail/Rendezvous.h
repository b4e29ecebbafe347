//===- Rendezvous.h - One state for all of a process ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The first module to need the state makes it, and the others find it in the
// slots of Slots.h.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_RENDEZVOUS_H
#define MEMSHIFT_DETAIL_RENDEZVOUS_H

#include "Platform.h"
#include "Slots.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// Finds the state, or makes it of zeros, and fills this module's slot. It is
/// on the heap, so that it outlives a library that is unloaded.
MEMSHIFT_NOINLINE MEMSHIFT_HIDDEN inline void *joinSharedState(size_t Bytes) {
#ifdef MEMSHIFT_AMD
  constexpr unsigned Format = MEMSHIFT_VERSION * 100 + 2;
#else
  constexpr unsigned Format = MEMSHIFT_VERSION * 100 + 1;
#endif
  os::announceSlot<Format>();
  SlotSearch Search = {Format, nullptr, {nullptr, nullptr}};
  os::forEachSlot(Search);
  if (!Search.FirstSlot)
    abortWith("share buffers between libraries", os::NoSlotCause);
  void *State = Search.Found.State;
  if (!State) {
    void *Made = requireMemory<void>(os::allocateZeroed(1, Bytes));
    if (compareExchange(&Search.FirstSlot->State, State, Made))
      State = Made;
    else
      os::freeHeap(Made);
  }
  storeRelease(&os::ownSlot().State, State);
  return State;
}

inline void *sharedState(size_t Bytes) {
  void *Known = loadAcquire(&os::ownSlot().State);
  return Known ? Known : joinSharedState(Bytes);
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_RENDEZVOUS_H
