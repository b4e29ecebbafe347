//===- Shortcuts.h - Arguments that are already resident --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A loop of launches passes the same buffers again and again. Each thread
// remembers those for which there is nothing left to do, and passes them with
// no lock. Whatever else touches any buffer closes all shortcuts.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_SHORTCUTS_H
#define MEMSHIFT_DETAIL_SHORTCUTS_H

#include "Registry.h"

namespace memshift {
namespace detail {

inline const Shortcut *findShortcut(ShortcutSet &Known, uintptr_t Address) {
  if (Known.Epoch != shortcutEpoch())
    return nullptr;
  const auto Serves = [&](unsigned Slot) {
    return Known.Shortcuts[Slot].Pointers.contains(Address);
  };
  unsigned char &Guess = Known.Guesses[Address * 0x9E3779B97F4A7C15U >> 54];
  if (Guess < Known.Used && Serves(Guess))
    return &Known.Shortcuts[Guess];
  for (unsigned Slot = 0; Slot < Known.Used; ++Slot) {
    if (Serves(Slot)) {
      Guess = static_cast<unsigned char>(Slot);
      return &Known.Shortcuts[Slot];
    }
  }
  return nullptr;
}

/// Adds a shortcut for a parcel that has just been used, if it is fit for one.
/// Its buffer is locked.
inline void rememberShortcut(const Parcel &Passed, const DeviceCopy &Used) {
  // With one device, no call need ask which is current.
  if (knownDeviceCount() != 1 || isChecking())
    return;
  const Buffer &Owner = bufferOf(Passed);
  const Sides Side = deviceSide(Used.Device);
  Work Limit = Work::Writing;
  Owner.Map.holdsFor(Passed.Extent, [&](Contents Held) {
    if (!Held.isOnlyOn(Side))
      Limit = Held.isOn(Side) ? Work::Reading : Work::Nothing;
    return Limit != Work::Nothing;
  });
  Shortcut Added = {{startOf(Passed), startOf(Passed) + Passed.Bytes},
                    Used.start() - Owner.start(),
                    Passed.Serial,
                    lesser(Limit, Used.coveredOnLegacy()),
                    lesser(Limit, Used.coveredOnAny())};
  if (Added.OnLegacy == Work::Nothing)
    return;
  {
    const Lock Guard(&processState().Mutex);
    Added.Pointers = withoutStrays(Added.Pointers, Added.Pointers.Begin);
  }

  ShortcutSet &Known = threadState().Resident;
  const uint64_t Epoch = shortcutEpoch();
  if (Known.Epoch != Epoch) {
    Known.Epoch = Epoch;
    Known.Used = 0;
  }
  unsigned Slot = 0;
  while (Slot < Known.Used && Known.Shortcuts[Slot].Serial != Added.Serial)
    ++Slot;
  if (Slot == ShortcutLimit)
    Slot = Known.NextVictim++ % ShortcutLimit;
  Known.Used = greater(Known.Used, Slot + 1);
  Known.Shortcuts[Slot] = Added;
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_SHORTCUTS_H
