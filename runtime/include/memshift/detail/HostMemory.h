//===- HostMemory.h - Host copies that are quick to move --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_HOSTMEMORY_H
#define MEMSHIFT_DETAIL_HOSTMEMORY_H

#include "ParallelFor.h"
#include "Shortage.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

constexpr size_t HostAlignment = 256;
constexpr size_t HugePageBytes = size_t(2) << 20;
/// From here on a block is mapped, and commits only the pages that are touched.
constexpr size_t MappedFromBytes = size_t(64) << 10;
/// From here on one copy saves more than registering costs.
constexpr size_t PinnedFromBytes = size_t(1) << 20;

/// Pinned pages cannot be swapped out: leave the system half of its memory.
inline size_t pinningBudget() { return os::physicalBytes() / 2; }

/// A block of this size may be a sparse table, of which managed memory would
/// have committed only the pages that are touched.
inline bool mayBeSparse(size_t Bytes) {
  return Bytes > os::physicalBytes() / 8;
}

/// Zeroed memory. The byte after the last one belongs to the block too, so a
/// pointer to the end is never also a pointer into something else.
struct HostBlock {
  char *Memory;
  size_t Bytes;
  void *Allocation;
  /// Zero for a block from the heap.
  size_t MappedBytes;
  bool IsCommitted;
  bool IsPinned;

  /// Leaves at least HostAlignment spare bytes before Memory.
  bool create(size_t Wanted, bool NeedsOwnPages = false) {
    *this = HostBlock();
    if (Wanted > MaxSize / 2)
      return false;
    Bytes = Wanted;
    size_t Alignment = HostAlignment;
    const bool IsMapped = NeedsOwnPages || Bytes >= MappedFromBytes;
    if (IsMapped)
      Alignment = Bytes >= HugePageBytes ? HugePageBytes : os::pageBytes();
    const size_t Total = roundUp(Bytes + 1, Alignment) + 2 * Alignment;

    if (!IsMapped) {
      Allocation = os::allocateZeroed(1, Total);
      if (!Allocation)
        return false;
    } else {
      Allocation = os::mapPages(Total);
      if (!Allocation)
        return false;
      MappedBytes = Total;
    }
    const uintptr_t Start = addressOf(Allocation);
    Memory = static_cast<char *>(Allocation) +
             (roundUp(Start + HostAlignment, Alignment) - Start);
    if (Alignment == HugePageBytes && !mayBeSparse(Bytes))
      os::preferHugePages(Memory, roundUp(Bytes, HugePageBytes));
    return true;
  }

  /// Gives Part its pages now, where that beats a fault at a time.
  void commit(Range Part) {
    if (IsCommitted || Part.bytes() < 4 * TaskBytes ||
        mayBeSparse(Part.bytes()))
      return;
    IsCommitted = Part.bytes() == Bytes;
    Part.Begin -= Part.Begin % HugePageBytes;
    parallelFor(Memory + Part.Begin, Part.bytes(), os::populatePages);
  }

  /// Registers the block if that pays and works. It commits every page.
  void tryToPin() {
    if (IsPinned || Bytes < PinnedFromBytes)
      return;
    size_t *Pinned = &processState().PinnedBytes;
    IsPinned = addAtomically(Pinned, Bytes) <= pinningBudget() && attempt([&] {
                 const RelaxedCapture Relaxed;
                 return registerPages(0);
               });
    if (!IsPinned)
      subtractAtomically(Pinned, Bytes);
  }

  /// Registers the block, whatever the budget, and gives the address by which
  /// the current device, Device, reaches it.
  Status mapToDevice(int Device, void *&Result) {
    const RelaxedCapture Relaxed;
    return toleratingShortage(Device, [&]() -> Status {
      if (!IsPinned) {
        MEMSHIFT_TRY(registerPages(MEMSHIFT_API(HostRegisterMapped)));
        IsPinned = true;
        addAtomically(&processState().PinnedBytes, Bytes);
      }
      return MEMSHIFT_API(HostGetDevicePointer)(&Result, Memory, 0);
    });
  }

  /// A failure means that the registration or the vendor's runtime is gone.
  void unpin() {
    if (!IsPinned)
      return;
    (void)keepingLastError([&]() -> Status {
      const bool WasPending = isErrorPending();
      const RelaxedCapture Relaxed;
      if (unregisterIfRegistered(Memory) != Succeeded && !WasPending)
        (void)MEMSHIFT_API(GetLastError)();
      return Succeeded;
    });
    IsPinned = false;
    subtractAtomically(&processState().PinnedBytes, Bytes);
  }

  void dispose() {
    unpin();
    if (MappedBytes)
      os::unmapMemory(Allocation, MappedBytes);
    else
      os::freeHeap(Allocation);
  }

private:
  Status registerPages(unsigned Flags) {
    if (mayBeSparse(Bytes))
      os::preferHugePages(Memory, roundUp(Bytes, HugePageBytes));
    commit(Range{0, Bytes});
    return MEMSHIFT_API(HostRegister)(Memory, roundUp(Bytes, os::pageBytes()),
                                      Flags |
                                          MEMSHIFT_API(HostRegisterPortable));
  }
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_HOSTMEMORY_H
