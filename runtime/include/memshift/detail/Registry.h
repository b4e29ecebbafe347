//===- Registry.h - Making, finding and freeing arenas ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_REGISTRY_H
#define MEMSHIFT_DETAIL_REGISTRY_H

#include "Eviction.h"
#include "SpareBlocks.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline Arena &arenaOf(const Allocation &Part) {
  return *static_cast<Arena *>(Part.Owner);
}

inline uintptr_t startOf(const Allocation &Part) {
  return Part.Owner->start() + Part.Extent.Begin;
}

struct Lookup {
  Allocation *Found;
  /// The addresses that have the same answer.
  Range Pointers;
};

/// The registry's mutex is held.
inline Lookup lookUpLocked(uintptr_t Address) {
  Range Gap = {0, MaxAddress};
  Storage *Owner = storageAt(Address, Gap);
  if (!Owner)
    return Lookup{nullptr, Gap};
  if (!Owner->Slab)
    return Lookup{&Owner->Sole, Owner->addresses()};
  Allocation *Found = Owner->allocationAt(Address - Owner->start());
  if (!Found || Found->Serial == 0)
    return Lookup{nullptr, Range{Address, Address}};
  return Lookup{Found,
                {startOf(*Found), startOf(*Found) + Found->Extent.bytes()}};
}

inline Lookup lookUp(uintptr_t Address) {
  const Lock Guard(&processState().Mutex);
  return lookUpLocked(Address);
}

/// The allocation that a pointer stands for, if the bytes that will be used may
/// lie anywhere in it.
inline Allocation *allocationFor(uintptr_t Address) {
  const Lock Guard(&processState().Mutex);
  rejectStray(Address);
  return lookUpLocked(Address).Found;
}

inline Allocation *findAllocation(const volatile void *Pointer) {
  return lookUp(addressOf(Pointer)).Found;
}

/// An arena that is not yet registered, or null if the host is out of memory.
inline Arena *newArena(size_t Bytes, Contents Held, Origin From) {
  HostBlock Host;
  if (!(isChecking() ? Host.create(Bytes, /*NeedsOwnPages=*/true)
                     : takeBlock(Host, Bytes)))
    return nullptr;
  if (isChecking())
    watchForFaults();
  Arena *Made = newZeroed<Arena>();
  Made->Host = Host;
  Made->References = 1;
  Made->Map.initialize(Bytes, Held);
  Made->Sole.Owner = Made;
  Made->Sole.Extent = Made->whole();
  Made->Sole.Bytes = Bytes;
  Made->Sole.Place = noteAllocation(From);
  Made->Sole.NameHash = hashOfName(From.Name);
  Made->expose();
  return Made;
}

inline uint64_t nextSerial() {
  return addAtomically(&processState().LastSerial, 1);
}

inline void registerArena(Arena &Made) {
  os::publishServices(ownServices());
  Made.protect();
  {
    const Lock Guard(&processState().Mutex);
    Made.Sole.Serial = nextSerial();
    insertNode<Storage>(processState().Arenas, &Made);
  }
  invalidateCaches();
}

/// Memory of the stream-ordered pool that any stream may use at once.
inline Status allocateFromPool(int Device, void *&Memory, size_t Bytes) {
  // Otherwise the pool gives its memory back at every wait.
  uint64_t Threshold = MaxSize;
  MEMSHIFT_API(MemPool_t) Pool = nullptr;
  MEMSHIFT_TRY(MEMSHIFT_API(DeviceGetDefaultMemPool)(&Pool, Device));
  MEMSHIFT_TRY(MEMSHIFT_API(MemPoolSetAttribute)(
      Pool, MEMSHIFT_NATIVE(MemPoolAttrReleaseThreshold), &Threshold));
  Stream Queue = nullptr;
  MEMSHIFT_TRY(privateStream(Device, Queue));
  MEMSHIFT_TRY(MEMSHIFT_API(MallocAsync)(&Memory, Bytes, Queue));
  return waitForStream(Queue);
}

/// Makes and registers an arena. Unless memory is short, its copy on the
/// current device, Device, is made at once, so that no launch pays for that.
inline Status createArena(Arena *&Made, size_t Bytes, int Device,
                          MemorySource Source, Origin From, bool IsSlab) {
  void *Memory = nullptr;
  const size_t DeviceBytes = Storage::deviceBytes(Bytes);
  if (isMemoryShort() ||
      (Source == MemorySource::Pool &&
       !attempt([&] { return allocateFromPool(Device, Memory, DeviceBytes); })))
    Source = MemorySource::Allocator;
  if (Source == MemorySource::Allocator && !isMemoryShort()) {
    const Status Tried = tryDeviceMalloc(Device, Memory, DeviceBytes);
    if (Tried != Succeeded && Tried != OutOfMemory)
      return Tried;
    if (Tried == OutOfMemory) {
      Memory = nullptr;
      Evictor(Device).dropUnusedCopies();
    }
  }
  // In a slab, a fill byte would cut the map up wherever the host writes.
  Made = newArena(Bytes, Contents{HostSide, IsSlab ? NoFillByte : 0}, From);
  if (!Made) {
    (void)MEMSHIFT_API(Free)(Memory);
    return raiseOutOfMemory();
  }
  Made->HomeDevice = Device;
  if (IsSlab)
    Made->Slab = SlabAllocator::create(Bytes);
  if (Memory) {
    const Lock Guard(&processState().Mutex);
    Made->addCopy(Device, Memory, Source);
  }
  registerArena(*Made);
  return Succeeded;
}

inline void addReference(Arena &Kept) { addAtomically(&Kept.References, 1); }

inline void dropReference(Arena &Kept) {
  if (subtractAtomically(&Kept.References, 1) != 0)
    return;
  if (Kept.Slab)
    SlabAllocator::destroy(Kept.Slab);
  Kept.Sole.dropViews();
  Kept.Map.dispose();
  Kept.LinkLog.dispose();
  os::destroyMutex(&Kept.Mutex);
  os::freeHeap(&Kept);
}

/// The registry's mutex is held.
inline void destroyPrivateStream(int Device) {
  Stream &Kept = processState().PrivateStreams[Device];
  if (Kept)
    (void)MEMSHIFT_API(StreamDestroy)(Kept);
  Kept = nullptr;
}

inline void unregisterArena(Arena &Leaving) {
  {
    const Lock Guard(&processState().Mutex);
    removeNode(processState().Arenas, Leaving.start());
    forgetStrays(Leaving.addresses());
    // With no handle left, a reset by code that was not rewritten does no harm.
    if (!processState().Arenas) {
      for (int Device = 0; Device < DeviceLimit; ++Device)
        destroyPrivateStream(Device);
      storeRelease(&processState().IsMemoryShort, 0);
    }
  }
  invalidateCaches();
}

/// Frees all that an arena has, whatever fails. It has left the registry.
inline Status destroyArena(Arena &Doomed) {
  Status Result = Succeeded;
  {
    const ArenaLock Guard(&Doomed);
    Doomed.IsDestroyed = true;
    ++Doomed.LinkVersion;
    while (DeviceCopy *Each = Doomed.firstCopy()) {
      const Status Freed = Doomed.removeCopy(Each);
      if (Result == Succeeded)
        Result = Freed;
    }
    if (isChecking())
      Doomed.Host.dispose();
    else
      retireBlock(Doomed.Host, /*IsIdle=*/Result == Succeeded);
  }
  dropReference(Doomed);
  return Result;
}

/// The first arena that begins after Address.
inline Arena *arenaAfter(uintptr_t Address) {
  const Lock Guard(&processState().Mutex);
  Storage *Best = nullptr;
  for (Storage *Node = processState().Arenas; Node;) {
    if (Node->start() > Address)
      Best = Node;
    Node = Node->start() > Address ? Node->Lower : Node->Higher;
  }
  return static_cast<Arena *>(Best);
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_REGISTRY_H
