//===- HostCache.h - The fast path of a host access -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// These calls can sit in the innermost loop. Each thread caches a few ranges
// that are valid on the host, and an access within one takes no lock.
//
// Nothing here needs the vendor's header or library. The slow paths do, so they
// are called through a table, which a module that makes a buffer publishes.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_HOSTCACHE_H
#define MEMSHIFT_DETAIL_HOSTCACHE_H

#include "Qualifiers.h"
#include "Slots.h"
#include "Strided.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

enum class Access { Read, Write, Overwrite };

/// For a range that holds more than the host will write.
inline Access keepingOldBytes(Access Kind) {
  return Kind == Access::Overwrite ? Access::Write : Kind;
}

/// An access through a pointer in Pointers needs no work if all its bytes are
/// in Usable.
struct HostAccessEntry {
  Range Pointers;
  Range Usable;
};

constexpr unsigned HostAccessCacheSize = 8;

struct HostAccessCache {
  HostAccessEntry Entries[HostAccessCacheSize];
  unsigned Used;
  unsigned NextVictim;
};

struct HostCache {
  /// The process's epoch, or null before the first miss.
  const uint64_t *Clock;
  uint64_t Epoch;
  HostAccessCache Readable;
  HostAccessCache Writable;
  /// A pointer that is derived within this range is no stray, and needs no
  /// lookup.
  Range InBounds;

  bool isCurrent() const { return Clock && Epoch == loadAcquire(Clock); }
  HostAccessCache &of(Access Kind) {
    return Kind == Access::Read ? Readable : Writable;
  }
};

/// A shared library may have its own copy. The epoch invalidates every copy.
MEMSHIFT_VISIBLE inline HostCache &hostCache() {
  static thread_local HostCache Cache;
  return Cache;
}

struct HostServices {
  void (*Prepare)(HostCache &, uintptr_t Pointer, Range Wanted, Access Kind);
  void (*Derive)(HostCache &, uintptr_t Pointer, uintptr_t From);
  void (*PrepareAll)(const char *Name, Access Kind);
  void (*PrepareRows)(uintptr_t Pointer, Strided Wanted, Access Kind);
};

#if defined(MEMSHIFT_RUNTIME_H) && defined(MEMSHIFT_API)
/// Services.h defines it.
MEMSHIFT_HIDDEN MEMSHIFT_ENTRY const HostServices *ownServices();
#endif

/// Null if there has been no buffer yet. Its two forms are alike in effect, so
/// the linker may keep either.
MEMSHIFT_NOINLINE MEMSHIFT_HIDDEN inline const HostServices *findServices() {
#if defined(MEMSHIFT_RUNTIME_H) && defined(MEMSHIFT_API)
  return ownServices();
#else
  SlotSearch Search = {
      0, nullptr, {nullptr, loadAcquire(&os::ownSlot().Services)}};
  if (!Search.Found.Services)
    os::forEachSlot(Search);
  return Search.Found.Services;
#endif
}

/// Records Pointer as a stray if it lies outside the allocation of From.
inline void noteDerived(uintptr_t Pointer, uintptr_t From) {
  HostCache &Thread = hostCache();
  if (Thread.isCurrent() && Thread.InBounds.contains(From) &&
      Thread.InBounds.contains(Pointer))
    return;
  if (const HostServices *Found = findServices())
    Found->Derive(Thread, Pointer, From);
}

inline bool isReady(HostCache &Thread, uintptr_t Pointer, Range Wanted,
                    Access Kind) {
  if (!Thread.isCurrent())
    return false;
  const HostAccessCache &Known = Thread.of(Kind);
  for (unsigned Slot = 0; Slot < Known.Used; ++Slot) {
    const HostAccessEntry &Each = Known.Entries[Slot];
    if (Pointer - Each.Pointers.Begin < Each.Pointers.bytes() &&
        Wanted.Begin >= Each.Usable.Begin && Wanted.End <= Each.Usable.End)
      return true;
  }
  return false;
}

/// Makes Wanted valid on the host, as far as it lies in Pointer's allocation.
inline void needAddresses(uintptr_t Pointer, Range Wanted, Access Kind) {
  HostCache &Thread = hostCache();
  if (isReady(Thread, Pointer, Wanted, Kind))
    return;
  if (const HostServices *Found = findServices())
    Found->Prepare(Thread, Pointer, Wanted, Kind);
}

/// The address so many elements after Start, or before it, clamped.
inline uintptr_t stepClamped(uintptr_t Start, bool IsBack, uint64_t Elements,
                             size_t ElementBytes) {
  const size_t Room = IsBack ? Start : MaxAddress - Start;
  const size_t Distance = ElementBytes != 0 && Elements > Room / ElementBytes
                              ? Room
                              : Elements * ElementBytes;
  return IsBack ? Start - Distance : Start + Distance;
}

/// The addresses of elements that may lie far outside the address space.
MEMSHIFT_NOINLINE inline Range farAddresses(uintptr_t Pointer,
                                            size_t ElementBytes, int64_t First,
                                            uint64_t Elements) {
  const auto Index = static_cast<uint64_t>(First);
  const uint64_t EndIndex = Index + Elements;
  const bool HasWrapped = EndIndex < Index;
  const uintptr_t Begin = stepClamped(
      Pointer, First < 0, First < 0 ? 0 - Index : Index, ElementBytes);
  if (First < 0 && !HasWrapped)
    return Range{Begin, stepClamped(Pointer, true, 0 - EndIndex, ElementBytes)};
  return Range{Begin, stepClamped(Pointer, false,
                                  First >= 0 && HasWrapped ? MaxSize : EndIndex,
                                  ElementBytes)};
}

template <class Offset, class Length>
inline void needElements(uintptr_t Pointer, size_t ElementBytes, Offset First,
                         Length Elements, Access Kind) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number.
  const auto Index = static_cast<int64_t>(First);
  const auto Total = static_cast<uint64_t>(Elements);
  // A double keeps the sign of an integer of any type.
  if (static_cast<int64_t>(Total) <= 0 && static_cast<double>(Elements) <= 0)
    return;
  // As in pointer arithmetic, size_t(-1) is the element before the pointer. In
  // case it was meant as a huge index, the old contents are not discarded.
  if (Kind == Access::Overwrite && Index < 0 && static_cast<double>(First) > 0)
    Kind = Access::Write;
  const auto IndexBits = static_cast<uint64_t>(Index);
  const uintptr_t Begin = Pointer + IndexBits * ElementBytes;
  const bool IsNear = (IndexBits | Total | ElementBytes) >> 31 == 0;
  needAddresses(Pointer,
                IsNear ? Range{Begin, Begin + Total * ElementBytes}
                       : farAddresses(Pointer, ElementBytes, Index, Total),
                Kind);
}

/// More bytes or rows than any buffer has. A double holds this exactly.
constexpr long long Boundless = 1LL << 50;

/// Doubles keep the signs of integers of any type, and cannot overflow here.
MEMSHIFT_NOINLINE inline void needStrided(uintptr_t Pointer, double Start,
                                          double RowBytes, double RowPitch,
                                          double RowCount, Access Kind) {
  const Range Everything = {0, MaxAddress};
  if (RowBytes <= 0 || RowCount <= 0 ||
      isReady(hostCache(), Pointer, Everything, Kind))
    return;
  const double Distance = greater(RowPitch, -RowPitch);
  if (greater(Start, -Start) + RowBytes + (Distance + 1) * RowCount >=
      static_cast<double>(Boundless))
    return needAddresses(Pointer, Everything, keepingOldBytes(Kind));
  if (RowPitch < 0)
    Start += RowPitch * (RowCount - 1);
  if (const HostServices *Found = findServices())
    Found->PrepareRows(Pointer,
                       Strided{static_cast<ptrdiff_t>(Start),
                               static_cast<ptrdiff_t>(RowBytes),
                               static_cast<ptrdiff_t>(Distance),
                               static_cast<ptrdiff_t>(RowCount)},
                       Kind);
}

// A function that both sides call may hold a host access, which does nothing on
// the device.

MEMSHIFT_HOST_DEVICE inline void needAll(const char *Name, Access Kind) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  if (const HostServices *Found = findServices())
    Found->PrepareAll(Name, Kind);
#else
  (void)Name;
  (void)Kind;
#endif
}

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
  needElements(addressOf(Pointer), ElementBytes, First, Elements, Kind);
#else
  (void)ElementBytes;
  (void)First;
  (void)Elements;
#endif
  return Pointer;
}

template <Access Kind, class Element, class Offset, class Length, class Step,
          class Number>
MEMSHIFT_HOST_DEVICE inline Element *
needRows(Element *Pointer, size_t ElementBytes, Offset First, Length Elements,
         Step RowPitch, Number RowCount) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  const auto Unit = static_cast<double>(ElementBytes);
  // `-w * sizeof *p` is unsigned, and stands for a negative pitch.
  needStrided(addressOf(Pointer), static_cast<double>(First) * Unit,
              static_cast<double>(Elements) * Unit,
              static_cast<double>(static_cast<int64_t>(RowPitch)),
              static_cast<double>(RowCount), Kind);
#else
  (void)ElementBytes;
  (void)First;
  (void)Elements;
  (void)RowPitch;
  (void)RowCount;
#endif
  return Pointer;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_HOSTCACHE_H
