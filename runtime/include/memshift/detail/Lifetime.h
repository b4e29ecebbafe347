//===- Lifetime.h - Allocating, releasing and resetting ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_LIFETIME_H
#define MEMSHIFT_DETAIL_LIFETIME_H

#include "HostAccess.h"
#include "Slabs.h"
#include "Temporaries.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline void ManagedScope::enter() {
  const Lock Guard(&processState().Mutex);
  processState().ManagedScopes.append(this);
}

inline void ManagedScope::leave() {
  const Lock Guard(&processState().Mutex);
  Array<const ManagedScope *> &All = processState().ManagedScopes;
  size_t Position = 0;
  while (All[Position] != this)
    ++Position;
  All.eraseBetween(Position, Position + 1);
}

inline const ManagedScope *scopeOfThisThread() {
  const Lock Guard(&processState().Mutex);
  for (const ManagedScope *Each : processState().ManagedScopes)
    if (Each->Owner == os::threadIdentity())
      return Each;
  return nullptr;
}

inline Status allocateTracked(void **Result, size_t Bytes, MemorySource Source,
                              Origin From) {
  if (!Result)
    return raiseInvalidValue();
  // The pointer may be a member of another buffer.
  needElements(addressOf(Result), sizeof(void *), 0, 1, Access::Overwrite);
  if (const ManagedScope *Scope = scopeOfThisThread())
    return Scope->Allocator(Result, Bytes, MEMSHIFT_API(MemAttachGlobal));
  *Result = nullptr;
  int Device = 0;
  MEMSHIFT_TRY(currentDevice(Device));
  if (Bytes == 0) {
#ifdef MEMSHIFT_HIP
    return raiseInvalidValue();
#else
    return MEMSHIFT_API(Free)(nullptr);
#endif
  }

  ProcessState &Process = processState();
  const Lock Guard(isSmall(Bytes) ? &Process.SlabMutex : nullptr);
  if (isSmall(Bytes) && Process.SmallArenas >= smallArenaLimit())
    return allocateInSlab(*Result, Bytes, Device, Source, From);
  Arena *Made = nullptr;
  MEMSHIFT_TRY(
      createArena(Made, Bytes, Device, Source, From, /*IsSlab=*/false));
  if (isSmall(Bytes))
    ++Process.SmallArenas;
  *Result = Made->Host.Memory;
  return Succeeded;
}

/// Takes an arena that is no mirror out of every list. The slabs' mutex is
/// held.
inline void withdraw(Arena &Leaving) {
  if (Leaving.Slab)
    forgetSlab(Leaving);
  else if (isSmall(Leaving.Host.Bytes))
    --processState().SmallArenas;
  unregisterArena(Leaving);
}

/// The allocation that begins at a host or device address, if it can be freed.
inline Allocation *allocationToFree(void *Pointer) {
  Allocation *Found = findAllocation(Pointer);
  if (!Found)
    Found = findAllocation(Pointer = hostAddressOf(Pointer));
  return Found && startOf(*Found) == addressOf(Pointer) && !Found->Owner->Symbol
             ? Found
             : nullptr;
}

inline Status releaseTracked(void *Pointer) {
  Allocation *Freed = allocationToFree(Pointer);
  if (!Freed)
    return MEMSHIFT_API(Free)(Pointer);
  Arena &Owner = arenaOf(*Freed);

  // The program may count on this call to wait for the current device. Kernels
  // on the others are waited for when the memory is freed or refreshed.
  int Device = 0;
  Status Waited = currentDevice(Device);
  if (Waited == Succeeded && Owner.Slab)
    Waited = waitForCurrentDevice();
  {
    const Lock ReachGuard(&processState().WalkMutex);
    const Lock SlabGuard(&processState().SlabMutex);
    if (Owner.Slab && !releaseInSlab(*Freed))
      return Waited;
    withdraw(Owner);
  }
  if (Waited == Succeeded && !Owner.Slab) {
    const Lock Guard(&Owner.Mutex);
    if (!Owner.findCopy(Device))
      Waited = waitForCurrentDevice();
  }
  MEMSHIFT_TRY(destroyArena(Owner));
  return Waited;
}

/// A device variable begins with the same contents on every device.
constexpr Contents InitialVariable = {~HostSide, NoFillByte};

/// The host copy of a device variable. Static initialisers call this, perhaps
/// before the variable is registered, so it calls neither CUDA nor HIP.
inline void *mirrorOf(const void *Symbol, size_t Bytes, Origin From) {
  const Lock Guard(&processState().SlabMutex);
  for (const Arena *Each : processState().Mirrors)
    if (Each->Symbol == Symbol)
      return Each->Host.Memory;
  Arena *Made = requireMemory<Arena>(newArena(Bytes, InitialVariable, From));
  Made->Symbol = Symbol;
  registerArena(*Made);
  processState().Mirrors.append(Made);
  return Made->Host.Memory;
}

/// Saves what only Device holds of an arena that will outlive Device's reset. A
/// variable that no other device has used starts again.
inline Status evacuate(Arena &Survivor, int Device) {
  const ArenaLock Guard(&Survivor);
  DeviceCopy *Leaving = Survivor.findCopy(Device);
  const DeviceCopy *First = Survivor.firstCopy();
  const bool Restarts =
      Survivor.Symbol && First == Leaving && (!First || !First->Next);
  const Sides Side = deviceSide(Device);
  if (Restarts) {
    Survivor.PointerBearingCount = 0;
    Survivor.Sole.dropViews();
    Survivor.replace(Survivor.whole(), InitialVariable);
  } else if (Leaving) {
    if (Survivor.Symbol ||
        !Survivor.Map.holdsFor(Survivor.whole(), [=](Contents Held) {
          return !Held.isOnlyOn(Side);
        }))
      MEMSHIFT_TRY(Survivor.fetch(Survivor.whole()));
    Survivor.Map.transform(Survivor.whole(), [=](Contents Old) {
      return Contents{Old.ValidOn & ~Side, Old.FillByte};
    });
  }
  ++Survivor.LinkVersion;
  if (!Leaving)
    return Succeeded;
  // The registration may belong to the device too.
  (void)Survivor.waitForUploads();
  Survivor.Host.unpin();
  return Succeeded;
}

/// As with managed memory, a reset frees what was allocated while the device
/// was current. No other thread may be using the runtime.
inline Status resetDevice() {
  int Device = 0;
  MEMSHIFT_TRY(currentDevice(Device));
  const Lock SlabGuard(&processState().SlabMutex);
  // No device copy is freed until all are saved, since translating a stored
  // pointer needs the copy that it points into.
  for (Arena *Each = arenaAfter(0); Each; Each = arenaAfter(Each->start()))
    if (Each->Symbol || Each->HomeDevice != Device)
      require(evacuate(*Each, Device), "save a buffer from a device reset");

  // Failures are ignored: programs reset a device to recover from its errors.
  uintptr_t Reached = 0;
  while (Arena *Each = arenaAfter(Reached)) {
    Reached = Each->start();
    if (!Each->Symbol && Each->HomeDevice == Device) {
      withdraw(*Each);
      (void)destroyArena(*Each);
    } else if (DeviceCopy *Leaving = Each->findCopy(Device)) {
      (void)Each->removeCopy(Leaving);
    }
  }
  {
    const Lock Guard(&processState().Mutex);
    destroyPrivateStream(Device);
  }
  dropSpareBlocks(MaxSize);
  invalidateCaches();
  return MEMSHIFT_API(DeviceReset)();
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_LIFETIME_H
