//===- Registry.h - Making, finding and freeing buffers ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_REGISTRY_H
#define MEMSHIFT_DETAIL_REGISTRY_H

#include "Buffer.h"
#include "SpareBlocks.h"

namespace memshift {
namespace detail {

inline Buffer &bufferOf(const Parcel &Part) {
  return *static_cast<Buffer *>(Part.Owner);
}

inline uintptr_t startOf(const Parcel &Part) {
  return Part.Owner->start() + Part.Extent.Begin;
}

struct Lookup {
  Parcel *Found;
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
  Parcel *Found = Owner->parcelAt(Address - Owner->start());
  if (!Found || Found->Serial == 0)
    return Lookup{nullptr, Range{Address, Address}};
  return Lookup{Found,
                {startOf(*Found), startOf(*Found) + Found->Extent.bytes()}};
}

inline Lookup lookUp(uintptr_t Address) {
  const Lock Guard(&processState().Mutex);
  return lookUpLocked(Address);
}

/// The parcel that a pointer stands for, if the bytes that will be used may lie
/// anywhere in it.
inline Parcel *parcelFor(uintptr_t Address) {
  const Lock Guard(&processState().Mutex);
  rejectStray(Address);
  return lookUpLocked(Address).Found;
}

inline Parcel *findParcel(const volatile void *Pointer) {
  return lookUp(addressOf(Pointer)).Found;
}

/// A buffer that is not yet registered, or null if the host is out of memory.
inline Buffer *newBuffer(size_t Bytes, Contents Held, Origin From) {
  HostBlock Host;
  if (!(isChecking() ? Host.create(Bytes, /*NeedsOwnPages=*/true)
                     : takeBlock(Host, Bytes)))
    return nullptr;
  if (isChecking())
    watchForFaults();
  Buffer *Made = newZeroed<Buffer>();
  Made->Host = Host;
  Made->References = 1;
  Made->Map.initialize(Bytes, Held);
  Made->Sole.Owner = Made;
  Made->Sole.Extent = Made->whole();
  Made->Sole.Bytes = Bytes;
  Made->Sole.Place = noteAllocation(From);
  Made->expose();
  return Made;
}

inline void registerBuffer(Buffer &Made) {
  Made.protect();
  {
    const Lock Guard(&processState().Mutex);
    Made.Sole.Serial = ++processState().LastSerial;
    insertNode<Storage>(processState().Buffers, &Made);
  }
  closeWindows();
}

/// Memory of the stream-ordered pool that any stream may use at once.
inline Status allocateFromPool(int Device, void *&Memory, size_t Bytes) {
  // Otherwise the pool gives its memory back at every wait.
  uint64_t Threshold = __UINT64_MAX__;
  MEMSHIFT_API(MemPool_t) Pool = nullptr;
  MEMSHIFT_TRY(MEMSHIFT_API(DeviceGetDefaultMemPool)(&Pool, Device));
  MEMSHIFT_TRY(MEMSHIFT_API(MemPoolSetAttribute)(
      Pool, MEMSHIFT_API(MemPoolAttrReleaseThreshold), &Threshold));
  Stream Queue = nullptr;
  MEMSHIFT_TRY(privateStream(Device, Queue));
  MEMSHIFT_TRY(MEMSHIFT_API(MallocAsync)(&Memory, Bytes, Queue));
  return waitForStream(Queue);
}

/// Makes and registers a buffer with a copy on the current device, Device. That
/// comes first and at once: here its failure can be returned.
inline Status createBuffer(Buffer *&Made, size_t Bytes, int Device,
                           MemorySource Source, Origin From, bool IsSlab) {
  void *Memory = nullptr;
  const size_t DeviceBytes = Storage::deviceBytes(Bytes);
  if (Source == MemorySource::Pool &&
      !attempt([&] { return allocateFromPool(Device, Memory, DeviceBytes); }))
    Source = MemorySource::Allocator;
  if (Source == MemorySource::Allocator)
    MEMSHIFT_TRY(MEMSHIFT_API(Malloc)(&Memory, DeviceBytes));
  // In a slab, a filler would cut the map up wherever the host writes.
  Made = newBuffer(Bytes, Contents{HostSide, IsSlab ? NoFiller : 0}, From);
  if (!Made) {
    (void)MEMSHIFT_API(Free)(Memory);
    return raiseOutOfMemory();
  }
  Made->HomeDevice = Device;
  if (IsSlab)
    Made->Slab = SlabParcels::create(Bytes);
  {
    const Lock Guard(&processState().Mutex);
    Made->addCopy(Device, Memory, Source);
  }
  registerBuffer(*Made);
  return Succeeded;
}

inline void retain(Buffer &Kept) {
  __atomic_add_fetch(&Kept.References, 1, __ATOMIC_RELAXED);
}

inline void letGo(Buffer &Kept) {
  if (__atomic_sub_fetch(&Kept.References, 1, __ATOMIC_ACQ_REL) != 0)
    return;
  if (Kept.Slab)
    SlabParcels::destroy(Kept.Slab);
  Kept.Sole.dropViews();
  Kept.Map.dispose();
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

inline void unregisterBuffer(Buffer &Leaving) {
  {
    const Lock Guard(&processState().Mutex);
    removeNode(processState().Buffers, Leaving.start());
    forgetStrays(Leaving.addresses());
    // With no handle left, a reset by code that was not rewritten does no harm.
    if (!processState().Buffers)
      for (int Device = 0; Device < DeviceLimit; ++Device)
        destroyPrivateStream(Device);
  }
  closeWindows();
}

/// Frees all that a buffer has, whatever fails. It has left the registry.
inline Status destroyBuffer(Buffer &Doomed) {
  Status Result = Succeeded;
  {
    const BufferLock Guard(&Doomed);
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
  letGo(Doomed);
  return Result;
}

/// The first buffer that begins after Address.
inline Buffer *bufferAfter(uintptr_t Address) {
  const Lock Guard(&processState().Mutex);
  Storage *Best = nullptr;
  for (Storage *Node = processState().Buffers; Node;) {
    if (Node->start() > Address)
      Best = Node;
    Node = Node->start() > Address ? Node->Lower : Node->Higher;
  }
  return static_cast<Buffer *>(Best);
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_REGISTRY_H
