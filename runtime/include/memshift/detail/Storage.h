//===- Storage.h - An arena's memory, found by address ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_STORAGE_H
#define MEMSHIFT_DETAIL_STORAGE_H

#include "Allocation.h"
#include "DeviceCopy.h"
#include "HostMemory.h"
#include "Strays.h"
#include "Treap.h"
#include "Validity.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// The addresses of an arena's copies, without their coherence state. The
/// registry's mutex guards the tree links and the adding of copies, so pointers
/// into one arena can be translated while another is locked. Adding or freeing
/// an allocation, or removing a copy, takes both mutexes.
struct Storage {
  Storage *Lower;
  Storage *Higher;

  HostBlock Host;
  /// The host's name for the device variable, if the arena mirrors one.
  const void *Symbol;
  /// Null unless the arena is a slab.
  SlabAllocator *Slab;
  Allocation Sole;
  size_t PointerBearingCount;
  /// The devices that work on the host copy in place.
  Sides InPlace;
  UseHistory Turns;

  uintptr_t start() const { return addressOf(Host.Memory); }
  Range whole() const { return Range{0, Host.Bytes}; }
  Range addresses() const { return Range{start(), start() + Host.Bytes + 1}; }

  /// The result may have been freed: its Serial is then zero.
  Allocation *allocationAt(size_t Offset) {
    return Slab ? Slab->allocationAt(Offset) : &Sole;
  }

  template <class Function>
  void forEachPointerBearing(Range Part, Function Visit) {
    if (PointerBearingCount == 0)
      return;
    while (Allocation *Each =
               Part.isEmpty() ? nullptr : allocationAt(Part.Begin)) {
      if (Each->Views)
        Visit(*Each);
      Part.Begin = Each->Extent.End;
    }
  }

  DeviceCopy *firstCopy() const { return loadAcquire(&Copies); }

  DeviceCopy *findCopy(int Device) const {
    DeviceCopy *Found = firstCopy();
    while (Found && Found->Device != Device)
      Found = Found->Next;
    return Found;
  }

  /// The copy on the current device, Device, made if there is none. Unlike
  /// Evictor::admit, it evicts nothing. The arena is locked.
  Status copyOn(int Device, DeviceCopy *&Result) {
    Result = findCopy(Device);
    if (Result)
      return Succeeded;
    const Lock Guard(&processState().Mutex);
    return copyOnLocked(Device, Result);
  }

  /// The registry's mutex is held.
  Status copyOnLocked(int Device, DeviceCopy *&Result) {
    Result = findCopy(Device);
    if (Result)
      return Succeeded;
    const RelaxedCapture Relaxed;
    void *Memory = nullptr;
    MemorySource Source =
        Symbol ? MemorySource::Symbol : MemorySource::Allocator;
    Status Made =
        Symbol ? MEMSHIFT_API(GetSymbolAddress)(&Memory, Symbol)
               : tryDeviceMalloc(Device, Memory, deviceBytes(Host.Bytes));
    if (!Symbol && Made == OutOfMemory) {
      Source = MemorySource::Mapped;
      Made = allocateMapped(Memory, deviceBytes(Host.Bytes));
    }
    MEMSHIFT_TRY(Made);
    Result = addCopy(Device, Memory, Source);
    return Succeeded;
  }

  /// Stored pointers differ between the sides, any allocation of a slab may
  /// come to hold some, and a block from the heap shares its pages.
  bool mayWorkInPlace() const {
    return PointerBearingCount == 0 && !Slab && Host.MappedBytes != 0;
  }

  /// Gives memory of its own to each copy that is in place, and leaves it with
  /// undefined contents.
  Status separateCopies() {
    for (int Device = 0; InPlace != 0; ++Device) {
      DeviceCopy *Shared = findCopy(Device);
      if (!Shared || !Shared->isInPlace())
        continue;
      if (!Shared->isMovable())
        abortWith("translate a buffer's pointers",
                  "the device has no room for it, and already holds its host "
                  "address");
      const DeviceScope Scope(Device);
      MEMSHIFT_TRY(removeCopy(Shared));
      MEMSHIFT_TRY(copyOn(Device, Shared));
    }
    return Succeeded;
  }

  /// The size to allocate on a device. A spare byte keeps the pointer to the
  /// end from also being the start of the next allocation.
  static size_t deviceBytes(size_t Bytes) {
    return Bytes != 0 && Bytes % GranuleBytes == 0 ? Bytes + 1 : Bytes;
  }

  /// Takes over memory of Device. The registry's mutex is held.
  DeviceCopy *addCopy(int Device, void *Memory, MemorySource Source) {
    DeviceCopy *Added = newZeroed<DeviceCopy>();
    Added->Next = Copies;
    Added->Device = Device;
    Added->Memory = static_cast<char *>(Memory);
    Added->Source = Source;
    Added->Owner = this;
    if (Slab)
      Added->distrustWaits();
    if (Added->isInPlace())
      InPlace |= deviceSide(Device);
    // A variable may have the same address on every device.
    removeNode(processState().DeviceCopies, Added->start());
    insertNode(processState().DeviceCopies, Added);
    storeRelease(&Copies, Added);
    return Added;
  }

  /// The registry's mutex is held.
  void unlinkCopy(const DeviceCopy &Removed) {
    DeviceCopy **Link = &Copies;
    while (*Link != &Removed)
      Link = &(*Link)->Next;
    storeRelease(Link, Removed.Next);
    removeNode(processState().DeviceCopies, Removed.start());
    InPlace &= ~deviceSide(Removed.Device);
  }

  /// The extent by which work on Part is recorded. A slab's transfers also
  /// move the gaps between its allocations.
  Range extentOf(Range Part) const {
    return Slab || Part.covers(whole()) ? everything() : Part;
  }

  /// Orders what is queued next on Queue after the refreshes that read Part of
  /// the copy on Side. With unknownStream(), waits for them.
  Status followReads(Sides Side, Range Part, Stream Queue) {
    for (DeviceCopy *Each = firstCopy(); Each; Each = Each->Next)
      if (Each->isReading(Side, Part))
        MEMSHIFT_TRY(preservingErrorAndCapture(
            [=] { return Each->followReads(Side, Part, Queue); }));
    return Succeeded;
  }

  /// Orders a use of Part of Target, on Queue, after the runtime's transfers.
  Status followTransfers(DeviceCopy &Target, Range Part, Work Kind,
                         Stream Queue) {
    MEMSHIFT_TRY(Target.followRefreshes(Queue, Part));
    return Kind == Work::Writing
               ? followReads(deviceSide(Target.Device), Part, Queue)
               : Succeeded;
  }

  Status waitForReads(Sides Side, Range Part = everything()) {
    return followReads(Side, Part, unknownStream());
  }

  Status removeCopy(DeviceCopy *Removed) {
    // A failure here shows again when the copy is freed.
    (void)waitForReads(deviceSide(Removed->Device));
    {
      const Lock Guard(&processState().Mutex);
      unlinkCopy(*Removed);
    }
    const Status Result = Removed->dispose();
    os::freeHeap(Removed);
    return Result;
  }

private:
  DeviceCopy *Copies;
};

/// The arena that a host address lies in or ends. Otherwise Gap shrinks to the
/// addresses that are in none. The registry's mutex is held.
inline Storage *storageAt(uintptr_t Address, Range &Gap) {
  for (Storage *Node = processState().Arenas; Node;) {
    const Range Own = Node->addresses();
    if (Address < Own.Begin) {
      Gap.End = Own.Begin;
      Node = Node->Lower;
    } else if (Address >= Own.End) {
      Gap.Begin = Own.End;
      Node = Node->Higher;
    } else {
      return Node;
    }
  }
  return nullptr;
}

/// The copy that a device address lies in or ends. The registry's mutex is
/// held.
inline DeviceCopy *deviceCopyAt(uintptr_t Address) {
  DeviceCopy *Best = nullptr;
  for (DeviceCopy *Node = processState().DeviceCopies; Node;) {
    if (Node->start() <= Address)
      Best = Node;
    Node = Node->start() <= Address ? Node->Higher : Node->Lower;
  }
  return Best && Address - Best->start() <= Best->Owner->Host.Bytes ? Best
                                                                    : nullptr;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_STORAGE_H
