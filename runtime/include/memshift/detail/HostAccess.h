//===- HostAccess.h - Preparing bytes for the host --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The slow paths behind HostCache.h.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_HOSTACCESS_H
#define MEMSHIFT_DETAIL_HOSTACCESS_H

#include "Registry.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline void addToHostAccessCache(HostAccessCache &Known,
                                 HostAccessEntry Added) {
  // A range that has grown replaces the entry that it contains.
  for (unsigned Slot = 0; Slot < Known.Used; ++Slot) {
    HostAccessEntry &Old = Known.Entries[Slot];
    if (Old.Pointers.Begin == Added.Pointers.Begin &&
        Old.Usable.Begin >= Added.Usable.Begin &&
        Old.Usable.End <= Added.Usable.End) {
      Old = Added;
      return;
    }
  }
  const unsigned Slot = Known.Used < HostAccessCacheSize
                            ? Known.Used++
                            : Known.NextVictim++ % HostAccessCacheSize;
  Known.Entries[Slot] = Added;
}

/// Makes Wanted valid on the host, and returns the valid range around it. That
/// range is unbounded where it reaches an end of the allocation, because
/// requests are clamped to the allocation.
inline HostAccessEntry prepareAddresses(Lookup Place, Range Wanted,
                                        Access Kind) {
  Arena &Owner = arenaOf(*Place.Found);
  const Range Extent = Place.Found->Extent;
  const uintptr_t Base = Owner.start();
  const uintptr_t Start = Base + Extent.Begin;
  const uintptr_t Stop = Start + Place.Found->Bytes;
  if (Wanted.End <= Start)
    return HostAccessEntry{Place.Pointers, {0, Start}};
  if (Wanted.Begin >= Stop)
    return HostAccessEntry{Place.Pointers, {Stop, MaxAddress}};
  const Range Part = {greater(Wanted.Begin, Start) - Base,
                      Wanted.End < Stop ? Wanted.End - Base : Extent.End};

  const ArenaLock Guard(&Owner, ArenaLock::ForHost);
  const char *const Action = "bring a buffer to the host";
  require(Owner.limitSegments(), Action);
  require(Owner.prepareHost(Part, Kind), Action);
  // Also without a download: this may be the only wait that the program has.
  require(Owner.waitForWriters(Part), Action);
  const auto IsReady = [=](Contents Held) { return Arena::allows(Held, Kind); };
  const Range Ready = Owner.Map.runAround(Part.Begin, IsReady);
  // One entry then serves every allocation of a slab.
  if (Ready.bytes() == Owner.Host.Bytes)
    return HostAccessEntry{Owner.addresses(), {0, MaxAddress}};
  return HostAccessEntry{
      Place.Pointers,
      {Ready.Begin <= Extent.Begin ? 0 : Base + Ready.Begin,
       Ready.End >= Extent.End ? MaxAddress : Base + Ready.End}};
}

/// Empties this thread's caches if they are out of date. Call it before a
/// lookup, so that any later change invalidates the lookup's result too.
inline void refresh(HostCache &Thread) {
  const uint64_t Epoch = currentEpoch();
  Thread.Clock = &processState().Epoch;
  if (Thread.Epoch != Epoch) {
    Thread.Epoch = Epoch;
    Thread.Readable.Used = Thread.Writable.Used = 0;
    Thread.InBounds = Range{0, 0};
  }
}

inline Lookup homeOfStray(uintptr_t Pointer) {
  const Lock Guard(&processState().Mutex);
  const Stray *Found = strayAt(Pointer);
  return Found ? lookUpLocked(Found->Home) : Lookup{};
}

inline void handleHostAccessMiss(HostCache &Thread, uintptr_t Pointer,
                                 Range Wanted, Access Kind) {
  refresh(Thread);
  const ErrnoGuard KeptErrno;
  // A stray may also be a true pointer into another buffer, so both are served.
  const Lookup Home = homeOfStray(Pointer);
  if (Home.Found)
    (void)prepareAddresses(Home, Wanted, Kind);
  const Lookup Place = lookUp(Pointer);
  HostAccessEntry Opened =
      Place.Found ? prepareAddresses(Place, Wanted, Kind)
                  : HostAccessEntry{Place.Pointers, {0, MaxAddress}};
  const Lock Guard(&processState().Mutex);
  Opened.Pointers = withoutStrays(Opened.Pointers, Pointer);
  addToHostAccessCache(Thread.of(Kind), Opened);
}

/// See noteDerived.
inline void handleDerived(HostCache &Thread, uintptr_t Pointer,
                          uintptr_t From) {
  refresh(Thread);
  const ErrnoGuard KeptErrno;
  const Lock Guard(&processState().Mutex);
  const Stray *Earlier = strayAt(From);
  const Lookup Place = lookUpLocked(Earlier ? Earlier->Home : From);
  if (!Place.Found) {
    Thread.InBounds = withoutStrays(Place.Pointers, From);
    return;
  }
  const uintptr_t Home = startOf(*Place.Found);
  Thread.InBounds = withoutStrays(Place.Pointers, Earlier ? Home : From);
  // The same address may be another buffer's stray, and must not stop this use.
  if (Place.Pointers.contains(Pointer))
    return removeStray(Pointer);
  // The last step of `row += stride` may end at the start of the next buffer.
  const Allocation *Met = lookUpLocked(Pointer).Found;
  if (Pointer < Home || !Met || startOf(*Met) != Pointer)
    addStray(Stray{Pointer, Home});
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_HOSTACCESS_H
