//===- HostAccess.h - Readying bytes for the host ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// These calls can sit in the innermost loop. Each thread remembers a few
// windows of ready bytes, and an access within one takes no lock.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_HOSTACCESS_H
#define MEMSHIFT_DETAIL_HOSTACCESS_H

#include "Registry.h"

namespace memshift {
namespace detail {

inline WindowSet &windowsFor(ThreadState &Thread, Access Kind) {
  return Kind == Access::Read ? Thread.Readable : Thread.Writable;
}

inline void rememberWindow(WindowSet &Known, Window Added) {
  // A window that has grown replaces its earlier self.
  for (unsigned Slot = 0; Slot < Known.Used; ++Slot) {
    Window &Old = Known.Windows[Slot];
    if (Old.Pointers.Begin == Added.Pointers.Begin &&
        Old.Usable.Begin >= Added.Usable.Begin &&
        Old.Usable.End <= Added.Usable.End) {
      Old = Added;
      return;
    }
  }
  const unsigned Slot = Known.Used < WindowLimit
                            ? Known.Used++
                            : Known.NextVictim++ % WindowLimit;
  Known.Windows[Slot] = Added;
}

/// Returns the ready addresses around Wanted. They extend without end where
/// they reach an end of the parcel, because requests are clamped to it.
inline Window prepareAddresses(Lookup Place, Range Wanted, Access Kind) {
  Buffer &Owner = bufferOf(*Place.Found);
  const Range Extent = Place.Found->Extent;
  const uintptr_t Base = Owner.start();
  const uintptr_t Start = Base + Extent.Begin;
  const uintptr_t Stop = Start + Place.Found->Bytes;
  if (Wanted.End <= Start)
    return Window{Place.Pointers, {0, Start}};
  if (Wanted.Begin >= Stop)
    return Window{Place.Pointers, {Stop, MaxAddress}};
  const Range Part = {greater(Wanted.Begin, Start) - Base,
                      Wanted.End < Stop ? Wanted.End - Base : Extent.End};

  const BufferLock Guard(&Owner);
  const char *const Action = "bring a buffer to the host";
  require(Owner.limitSegments(), Action);
  require(Owner.prepareHost(Part, Kind), Action);
  // Also without a download: this may be the only wait that the program has.
  require(Owner.waitForWriters(), Action);
  const auto IsReady = [=](Contents Held) {
    return Buffer::allows(Held, Kind);
  };
  const Range Ready = Owner.Map.runAround(Part.Begin, IsReady);
  // One window then serves every parcel of a slab.
  if (Ready.bytes() == Owner.Host.Bytes)
    return Window{Owner.addresses(), {0, MaxAddress}};
  return Window{Place.Pointers,
                {Ready.Begin <= Extent.Begin ? 0 : Base + Ready.Begin,
                 Ready.End >= Extent.End ? MaxAddress : Base + Ready.End}};
}

/// Comes before a lookup, so that a change from here on closes its result too.
inline ThreadState &refreshedThreadState() {
  const uint64_t Epoch = currentEpoch();
  ThreadState &Thread = threadState();
  if (Thread.Epoch != Epoch) {
    Thread.Epoch = Epoch;
    Thread.Readable.Used = Thread.Writable.Used = 0;
    Thread.Roamed = Range{0, 0};
  }
  return Thread;
}

inline Lookup homeOfStray(uintptr_t Pointer) {
  const Lock Guard(&processState().Mutex);
  const Stray *Found = strayAt(Pointer);
  return Found ? lookUpLocked(Found->Home) : Lookup{};
}

__attribute__((noinline)) inline void openWindow(uintptr_t Pointer,
                                                 Range Wanted, Access Kind) {
  ThreadState &Thread = refreshedThreadState();
  const ErrnoGuard KeptErrno;
  // A stray may also be a true pointer into another buffer, so both are served.
  const Lookup Home = homeOfStray(Pointer);
  if (Home.Found)
    (void)prepareAddresses(Home, Wanted, Kind);
  const Lookup Place = lookUp(Pointer);
  Window Opened = Place.Found ? prepareAddresses(Place, Wanted, Kind)
                              : Window{Place.Pointers, {0, MaxAddress}};
  const Lock Guard(&processState().Mutex);
  Opened.Pointers = withoutStrays(Opened.Pointers, Pointer);
  rememberWindow(windowsFor(Thread, Kind), Opened);
}

/// Records Pointer as a stray if it lies outside the parcel of From.
inline void noteDerived(uintptr_t Pointer, uintptr_t From) {
  ThreadState &Thread = refreshedThreadState();
  if (Thread.Roamed.contains(From) && Thread.Roamed.contains(Pointer))
    return;
  const ErrnoGuard KeptErrno;
  const Lock Guard(&processState().Mutex);
  const Stray *Earlier = strayAt(From);
  const Lookup Place = lookUpLocked(Earlier ? Earlier->Home : From);
  if (!Place.Found) {
    Thread.Roamed = withoutStrays(Place.Pointers, From);
    return;
  }
  const uintptr_t Home = startOf(*Place.Found);
  Thread.Roamed = withoutStrays(Place.Pointers, Earlier ? Home : From);
  // The same address may be another buffer's stray, and must not stop this use.
  if (Place.Pointers.contains(Pointer))
    return removeStray(Pointer);
  // The last step of `row += stride` may end at the start of the next buffer.
  const Parcel *Met = lookUpLocked(Pointer).Found;
  if (Pointer < Home || !Met || startOf(*Met) != Pointer)
    addStray(Stray{Pointer, Home});
}

/// Readies the addresses Wanted, as far as they are in Pointer's buffer.
inline void needAddresses(uintptr_t Pointer, Range Wanted, Access Kind) {
  ThreadState &Thread = threadState();
  if (Thread.Epoch == currentEpoch()) {
    const WindowSet &Known = windowsFor(Thread, Kind);
    for (unsigned Slot = 0; Slot < Known.Used; ++Slot) {
      const Window &Each = Known.Windows[Slot];
      if (Pointer - Each.Pointers.Begin < Each.Pointers.bytes() &&
          Wanted.Begin >= Each.Usable.Begin && Wanted.End <= Each.Usable.End)
        return;
    }
  }
  openWindow(Pointer, Wanted, Kind);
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
  // case it was meant as a huge index, nothing is given up for it.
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
