//===- Registry.h - Making, finding and freeing buffers ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_REGISTRY_H
#define MEMSHIFT_DETAIL_REGISTRY_H

#include "Buffer.h"
#include "Treap.h"

namespace memshift {
namespace detail {

struct Lookup {
  Buffer *Found;
  /// The addresses that have the same answer.
  Range Pointers;
};

inline Lookup lookUp(uintptr_t Address) {
  const Lock Guard(&processState().Mutex);
  Range Gap = {0, UINTPTR_MAX};
  for (Buffer *Node = processState().Buffers; Node;) {
    const Range Own = {Node->start(), Node->start() + Node->Host.Bytes + 1};
    if (Address < Own.Begin) {
      Gap.End = Own.Begin;
      Node = Node->Lower;
    } else if (Address >= Own.End) {
      Gap.Begin = Own.End;
      Node = Node->Higher;
    } else {
      return Lookup{Node, Own};
    }
  }
  return Lookup{nullptr, Gap};
}

inline Buffer *findBuffer(const volatile void *Pointer) {
  return lookUp(addressOf(Pointer)).Found;
}

inline Status allocateTracked(void **Result, size_t Bytes) {
  if (!Result)
    return raiseInvalidValue();
  *Result = nullptr;
#ifdef MEMSHIFT_HIP
  if (Bytes == 0)
    return raiseInvalidValue();
#endif
  // The device copy comes first and at once: here its failure can be returned.
  void *Memory = nullptr;
  int Device = 0;
  MEMSHIFT_TRY(currentDevice(Device));
  MEMSHIFT_TRY(MEMSHIFT_API(Malloc)(&Memory, Bytes));
  if (Bytes == 0)
    return MEMSHIFT_API(Free)(Memory);
  HostBlock Host;
  if (!Host.create(Bytes)) {
    (void)MEMSHIFT_API(Free)(Memory);
    return raiseOutOfMemory();
  }

  Buffer *Made = newZeroed<Buffer>();
  pthread_mutex_init(&Made->Mutex, nullptr);
  Made->Host = Host;
  Made->HomeDevice = Device;
  Made->References = 1;
  Made->addCopy(Device, Memory);
  Made->Map.initialize(Bytes, Contents{HostSide, 0});
  {
    const Lock Guard(&processState().Mutex);
    insertNode(processState().Buffers, Made);
  }
  closeWindows();
  *Result = Host.Memory;
  return Succeeded;
}

inline void deleteRecord(Buffer *Unreferenced) {
  Unreferenced->Map.dispose();
  pthread_mutex_destroy(&Unreferenced->Mutex);
  free(Unreferenced);
}

/// Frees all that a buffer has, whatever fails. It has left the registry.
inline Status destroyBuffer(Buffer *Doomed) {
  closeWindows();
  Status Result = Succeeded;
  bool IsUnreferenced = false;
  {
    const Lock Guard(&Doomed->Mutex);
    while (Doomed->Copies) {
      const Status Freed = Doomed->removeCopy(Doomed->Copies);
      if (Result == Succeeded)
        Result = Freed;
    }
    Doomed->Host.dispose();
    IsUnreferenced = --Doomed->References == 0;
  }
  if (IsUnreferenced)
    deleteRecord(Doomed);
  return Result;
}

/// The registry's mutex is held.
inline void destroyPrivateStream(int Device) {
  Stream &Kept = processState().PrivateStreams[Device];
  if (Kept)
    (void)MEMSHIFT_API(StreamDestroy)(Kept);
  Kept = nullptr;
}

inline Status releaseTracked(void *Pointer) {
  Buffer *Removed = nullptr;
  {
    const Lock Guard(&processState().Mutex);
    Removed = removeNode(processState().Buffers, addressOf(Pointer));
    // With no handle left, a reset by code that was not rewritten does no harm.
    if (Removed && !processState().Buffers)
      for (int Device = 0; Device < DeviceLimit; ++Device)
        destroyPrivateStream(Device);
  }
  if (!Removed)
    return MEMSHIFT_API(Free)(Pointer);

  // The program may count on this call to wait for the current device.
  int Device = 0;
  const bool NeedsWait =
      currentDevice(Device) == Succeeded && !Removed->findCopy(Device);
  MEMSHIFT_TRY(destroyBuffer(Removed));
  return NeedsWait ? MEMSHIFT_API(DeviceSynchronize)() : Succeeded;
}

/// The first buffer that begins after Address.
inline Buffer *bufferAfter(uintptr_t Address) {
  const Lock Guard(&processState().Mutex);
  Buffer *Best = nullptr;
  for (Buffer *Node = processState().Buffers; Node;) {
    if (Node->start() > Address)
      Best = Node;
    Node = Node->start() > Address ? Node->Lower : Node->Higher;
  }
  return Best;
}

/// Saves what only Device holds of a buffer that will outlive Device's reset.
inline Status evacuate(Buffer &Survivor, int Device) {
  const Lock Guard(&Survivor.Mutex);
  DeviceCopy *Leaving = Survivor.findCopy(Device);
  if (!Leaving)
    return Succeeded;
  const Sides Side = deviceSide(Device);
  for (Range Rest = Survivor.whole(); !Rest.isEmpty();) {
    const Piece Next = Survivor.Map.firstPiece(Rest);
    if (Next.Held.isOnlyOn(Side))
      MEMSHIFT_TRY(Survivor.fetch(Next.Extent));
    Rest.Begin = Next.Extent.End;
  }
  Survivor.Map.transform(Survivor.whole(), [=](Contents Old) {
    return Contents{Old.Holders & ~Side, Old.Filler};
  });
  // The registration may belong to the device too.
  (void)Survivor.waitForUploads();
  Survivor.Host.unpin();
  (void)Survivor.removeCopy(Leaving);
  return Succeeded;
}

/// As with managed memory, a reset frees what was allocated while the device
/// was current. No other thread may be using the runtime.
inline Status resetDevice() {
  int Device = 0;
  MEMSHIFT_TRY(currentDevice(Device));
  uintptr_t Reached = 0;
  while (Buffer *Each = bufferAfter(Reached)) {
    Reached = Each->start();
    if (Each->HomeDevice != Device) {
      require(evacuate(*Each, Device), "save a buffer from a device reset");
      continue;
    }
    {
      const Lock Guard(&processState().Mutex);
      removeNode(processState().Buffers, Reached);
    }
    // Programs reset a device to recover from its errors.
    (void)destroyBuffer(Each);
  }
  {
    const Lock Guard(&processState().Mutex);
    destroyPrivateStream(Device);
  }
  return MEMSHIFT_API(DeviceReset)();
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_REGISTRY_H
