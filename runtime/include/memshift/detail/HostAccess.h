//===- HostAccess.h - Preparing bytes for the host --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// These calls can sit in the innermost loop. Each thread caches a few ranges
// that are valid on the host, and an access within one takes no lock.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_HOSTACCESS_H
#define MEMSHIFT_DETAIL_HOSTACCESS_H

#include "Registry.h"

namespace memshift {
namespace detail {

inline HostAccessCache &hostAccessCache(ThreadState &Thread, Access Kind) {
  return Kind == Access::Read ? Thread.Readable : Thread.Writable;
}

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

  const ArenaLock Guard(&Owner);
  const char *const Action = "bring a buffer to the host";
  require(Owner.limitSegments(), Action);
  require(Owner.prepareHost(Part, Kind), Action);
  // Also without a download: this may be the only wait that the program has.
  require(Owner.waitForWriters(), Action);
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
inline ThreadState &refreshedThreadState() {
  const uint64_t Epoch = currentEpoch();
  ThreadState &Thread = threadState();
  if (Thread.Epoch != Epoch) {
    Thread.Epoch = Epoch;
    Thread.Readable.Used = Thread.Writable.Used = 0;
    Thread.InBounds = Range{0, 0};
  }
  return Thread;
}

inline Lookup homeOfStray(uintptr_t Pointer) {
  const Lock Guard(&processState().Mutex);
  const Stray *Found = strayAt(Pointer);
  return Found ? lookUpLocked(Found->Home) : Lookup{};
}

__attribute__((noinline)) inline void
handleHostAccessMiss(uintptr_t Pointer, Range Wanted, Access Kind) {
  ThreadState &Thread = refreshedThreadState();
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
  addToHostAccessCache(hostAccessCache(Thread, Kind), Opened);
}

/// Records Pointer as a stray if it lies outside the allocation of From.
inline void noteDerived(uintptr_t Pointer, uintptr_t From) {
  ThreadState &Thread = refreshedThreadState();
  if (Thread.InBounds.contains(From) && Thread.InBounds.contains(Pointer))
    return;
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

/// Makes Wanted valid on the host, as far as it lies in Pointer's allocation.
inline void needAddresses(uintptr_t Pointer, Range Wanted, Access Kind) {
  ThreadState &Thread = threadState();
  if (Thread.Epoch == currentEpoch()) {
    const HostAccessCache &Known = hostAccessCache(Thread, Kind);
    for (unsigned Slot = 0; Slot < Known.Used; ++Slot) {
      const HostAccessEntry &Each = Known.Entries[Slot];
      if (Pointer - Each.Pointers.Begin < Each.Pointers.bytes() &&
          Wanted.Begin >= Each.Usable.Begin && Wanted.End <= Each.Usable.End)
        return;
    }
  }
  handleHostAccessMiss(Pointer, Wanted, Kind);
}

/// Holds any integer argument times any element size.
__extension__ using WideInteger = __int128;

inline uintptr_t clampToAddress(WideInteger Address) {
  if (Address < 0)
    return 0;
  return Address > MaxAddress ? MaxAddress : static_cast<uintptr_t>(Address);
}

inline void needElements(uintptr_t Pointer, size_t ElementBytes,
                         WideInteger First, WideInteger Elements, Access Kind) {
  // As in pointer arithmetic, size_t(-1) is the element before the pointer. In
  // case it was meant as a huge index, the old contents are not discarded.
  if (First > __INT64_MAX__) {
    First = static_cast<int64_t>(First);
    if (Kind == Access::Overwrite)
      Kind = Access::Write;
  }
  if (Elements <= 0)
    return;
  const WideInteger Begin = Pointer + First * ElementBytes;
  const WideInteger End = Begin + Elements * ElementBytes;
  needAddresses(Pointer, Range{clampToAddress(Begin), clampToAddress(End)},
                Kind);
}

// A function that both sides call may hold a host access, which does nothing on
// the device.

template <Access Kind, class Element>
MEMSHIFT_HOST_DEVICE inline Element *needWhole(Element *Pointer) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  needAddresses(addressOf(Pointer), Range{0, MaxAddress}, Kind);
#endif
  return Pointer;
}

template <Access Kind, class Element, class Offset, class Length>
MEMSHIFT_HOST_DEVICE inline Element *
needPart(Element *Pointer, size_t ElementBytes, Offset First, Length Elements) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  needElements(addressOf(Pointer), ElementBytes,
               static_cast<WideInteger>(First),
               static_cast<WideInteger>(Elements), Kind);
#else
  (void)ElementBytes;
  (void)First;
  (void)Elements;
#endif
  return Pointer;
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_HOSTACCESS_H
