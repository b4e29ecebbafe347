//===- Slots.h - How modules find each other --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The executable and each shared library have a copy of the runtime, and all
// must share one registry. The dynamic linker does not see to that: a version
// script, -Bsymbolic and dlopen each keep symbols apart. So every module has a
// slot for the address of the state, which the others can find.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_SLOTS_H
#define MEMSHIFT_DETAIL_SLOTS_H

#include "Support.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// What the slots of all modules hold.
struct SlotSearch {
  /// The format that all modules must have, or 0 if any vendor will do. Its
  /// hundreds are the version, and its units the vendor.
  unsigned Format;
  ModuleSlot *FirstSlot;
  ModuleSlot Found;

  void operator()(unsigned ItsFormat, ModuleSlot &Slot) {
    if (Format ? ItsFormat != Format : ItsFormat / 100 != MEMSHIFT_VERSION)
      abortWith("share buffers between libraries",
                "they have runtimes of different releases or vendors");
    if (!FirstSlot)
      FirstSlot = &Slot;
    if (!Found.State)
      Found.State = loadAcquire(&Slot.State);
    if (!Found.Services)
      Found.Services = loadAcquire(&Slot.Services);
  }
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_SLOTS_H
