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

namespace memshift {
namespace detail {

enum class Access { Read, Write, Overwrite };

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

  bool isCurrent() const {
    return Clock && Epoch == __atomic_load_n(Clock, __ATOMIC_ACQUIRE);
  }
  HostAccessCache &of(Access Kind) {
    return Kind == Access::Read ? Readable : Writable;
  }
};

/// A shared library may have its own copy. The epoch invalidates every copy.
__attribute__((visibility("default"))) inline HostCache &hostCache() {
  static __thread HostCache Cache;
  return Cache;
}

struct HostServices {
  void (*Prepare)(HostCache &, uintptr_t Pointer, Range Wanted, Access Kind);
  void (*Derive)(HostCache &, uintptr_t Pointer, uintptr_t From);
  void (*PrepareAll)(const char *Name, Access Kind);
};

/// Services.h defines it.
__attribute__((__visibility__("hidden"))) inline const HostServices *
ownServices();

/// Null if there has been no buffer yet. Its two forms are alike in effect, so
/// the linker may keep either.
__attribute__((noinline, __visibility__("hidden"))) inline const HostServices *
findServices() {
#if defined(MEMSHIFT_RUNTIME_H) && defined(MEMSHIFT_API)
  return ownServices();
#else
  SlotSearch Search = {
      0, nullptr, nullptr,
      __atomic_load_n(&MemshiftStateSlot.Services, __ATOMIC_ACQUIRE)};
  if (!Search.Services)
    os::forEachModule(SlotSearch::visitModule, &Search);
  return Search.Services;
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

/// Makes Wanted valid on the host, as far as it lies in Pointer's allocation.
inline void needAddresses(uintptr_t Pointer, Range Wanted, Access Kind) {
  HostCache &Thread = hostCache();
  if (Thread.isCurrent()) {
    const HostAccessCache &Known = Thread.of(Kind);
    for (unsigned Slot = 0; Slot < Known.Used; ++Slot) {
      const HostAccessEntry &Each = Known.Entries[Slot];
      if (Pointer - Each.Pointers.Begin < Each.Pointers.bytes() &&
          Wanted.Begin >= Each.Usable.Begin && Wanted.End <= Each.Usable.End)
        return;
    }
  }
  if (const HostServices *Found = findServices())
    Found->Prepare(Thread, Pointer, Wanted, Kind);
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

#endif // MEMSHIFT_DETAIL_HOSTCACHE_H
