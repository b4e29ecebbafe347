//===- LaunchCache.h - Arguments that are already resident ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A loop of launches passes the same allocations again and again. Each thread
// caches those that are valid on the device already, and translates their
// addresses with no lock. Any other operation on any arena invalidates the
// caches of all threads.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_LAUNCHCACHE_H
#define MEMSHIFT_DETAIL_LAUNCHCACHE_H

#include "Registry.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline const LaunchCacheEntry *findInLaunchCache(LaunchCache &Known,
                                                 uintptr_t Address,
                                                 Range Within, Work Kind,
                                                 bool IsLegacy) {
  if (Known.Epoch != launchCacheEpoch())
    return nullptr;
  const auto Serves = [&](unsigned Slot) {
    const LaunchCacheEntry &Each = Known.Entries[Slot];
    return Each.Pointers.contains(Address) && Each.Within.covers(Within) &&
           (IsLegacy ? Each.OnLegacy : Each.OnAny) >= Kind;
  };
  unsigned char &Guess =
      Known.Guesses[(Address + Within.Begin) * 0x9E3779B97F4A7C15U >> 54];
  if (Guess < Known.Used && Serves(Guess))
    return &Known.Entries[Guess];
  for (unsigned Slot = 0; Slot < Known.Used; ++Slot) {
    if (Serves(Slot)) {
      Guess = static_cast<unsigned char>(Slot);
      return &Known.Entries[Slot];
    }
  }
  return nullptr;
}

/// The offsets of an allocation that lie within those host addresses. Ranges
/// would cut up a slab's map, and may cut a pointer in two. Its arena is
/// locked.
inline Range partWithin(const Allocation &Passed, Range Within) {
  const Arena &Owner = arenaOf(Passed);
  if (Owner.Slab || Owner.PointerBearingCount != 0)
    return Passed.Extent;
  const auto OffsetOf = [&](uintptr_t Address) {
    return lesser(greater(Address, Owner.start()) - Owner.start(),
                  Passed.Extent.End);
  };
  return Range{OffsetOf(Within.Begin), OffsetOf(Within.End)};
}

/// Caches an allocation that a launch has just used, if another such launch
/// would change no record. Its arena is locked.
inline void addToLaunchCache(const Allocation &Passed, Range Within,
                             DeviceCopy &Used) {
  // A hit does not ask which device is current, so there must be only one.
  // Nor does it protect the copy from eviction.
  if (knownDeviceCount() != 1 || isChecking() || isMemoryShort())
    return;
  const Arena &Owner = arenaOf(Passed);
  const Sides Side = deviceSide(Used.Device);
  Work Limit = Work::Writing;
  const Range Part = partWithin(Passed, Within);
  Owner.Map.holdsFor(Part, [&](Contents Held) {
    if (!Held.isOnlyOn(Side))
      Limit = Held.isOn(Side) ? Work::Reading : Work::Nothing;
    return Limit != Work::Nothing;
  });
  LaunchCacheEntry Added = {
      {startOf(Passed), startOf(Passed) + Passed.Bytes},
      Part.equals(Passed.Extent) ? everything() : Within,
      Used.start() - Owner.start(),
      Passed.Serial,
      lesser(Limit, Used.coveredOnLegacy(Owner.extentOf(Part))),
      lesser(Limit, Used.coveredOnAny(Owner.extentOf(Part)))};
  if (Added.OnLegacy == Work::Nothing)
    return;
  {
    const Lock Guard(&processState().Mutex);
    Added.Pointers = withoutStrays(Added.Pointers, Added.Pointers.Begin);
  }

  Used.noteCached();
  LaunchCache &Known = threadState().Launches;
  const uint64_t Epoch = launchCacheEpoch();
  if (Known.Epoch != Epoch) {
    Known.Epoch = Epoch;
    Known.Used = 0;
  }
  unsigned Slot = 0;
  while (Slot < Known.Used &&
         (Known.Entries[Slot].Serial != Added.Serial ||
          !Known.Entries[Slot].Within.equals(Added.Within)))
    ++Slot;
  if (Slot == LaunchCacheSize)
    Slot = Known.NextVictim++ % LaunchCacheSize;
  Known.Used = greater(Known.Used, Slot + 1);
  Known.Entries[Slot] = Added;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_LAUNCHCACHE_H
