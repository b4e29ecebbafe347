//===- MemoryApi.cpp - Allocation, registration and hints -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Memory.h"
#include "Streams.h"

#include <algorithm>
#include <cstring>

namespace memshift::sim {

using std::size_t;

static Status allocateFor(void **Result, RegionKind Kind, size_t Bytes,
                          unsigned Flags = 0) {
  if (!Result)
    return InvalidValue;
  if (Status Error = checkNoStrictCapture())
    return Error;
  *Result = nullptr;
  if (!Bytes)
    return Success;
  Region *R = allocate(Kind, Bytes, currentDevice());
  if (!R)
    return MemoryAllocation;
  R->Flags = Flags;
  *Result = R->Begin;
  return Success;
}

static Region *findAllocation(void *Pointer) {
  Region *R = findRegion(Pointer);
  return R && R->Begin == Pointer && !R->Name ? R : nullptr;
}

/// Waits first, as every real driver does.
static Status waitAndRelease(Region &R) {
  if (Status Error = checkNoStrictCapture())
    return Error;
  void *Pointer = R.Begin;
  if (!R.Pooled)
    synchronizeAllDevices();
  // A free that was queued earlier may just have run.
  if (!findRegion(Pointer))
    return InvalidValue;
  release(R);
  return Success;
}

SIM_API(Malloc, (void **Result, size_t Bytes), (Result, Bytes)) {
  return allocateFor(Result, RegionKind::Device, Bytes);
}

SIM_API(MallocManaged, (void **Result, size_t Bytes, unsigned Flags),
        (Result, Bytes, Flags)) {
  constexpr unsigned AttachGlobal = 1;
  constexpr unsigned AttachHost = 2;
  if ((Flags != AttachGlobal && Flags != AttachHost) ||
      (!Bytes && Call::current().isHip()))
    return InvalidValue;
  if (Status Error = allocateFor(Result, RegionKind::Managed, Bytes))
    return Error;
  if (Bytes)
    findRegion(*Result)->Attached = Flags == AttachHost;
  return Success;
}

SIM_API(MallocPitch, (void **Result, size_t *Pitch, size_t Width, size_t Rows),
        (Result, Pitch, Width, Rows)) {
  if (!Pitch || Width > MaxPitch)
    return InvalidValue;
  // HIP leaves the pitch of an empty array unwritten.
  if ((!Width || !Rows) && Call::current().isHip())
    return doMalloc(Result, 0);
  *Pitch = (Width + PitchAlignment - 1) / PitchAlignment * PitchAlignment;
  if (Rows > settings().DeviceBytes)
    return MemoryAllocation;
  return doMalloc(Result, *Pitch * Rows);
}

SIM_API(Malloc3D, (PitchedPointer * Result, Extent Size), (Result, Size)) {
  Result->Width = Size.Width;
  Result->Rows = Size.Rows;
  return doMallocPitch(&Result->Pointer, &Result->Pitch, Size.Width,
                       Size.Rows * Size.Slices);
}

SIM_API(Free, (void *Pointer), (Pointer)) {
  if (!Pointer)
    return Success;
  Region *R = findAllocation(Pointer);
  if (!R || (R->Kind != RegionKind::Device && R->Kind != RegionKind::Managed))
    return InvalidValue;
  return waitAndRelease(*R);
}

SIM_STREAM_API(MallocAsync, (void **Result, size_t Bytes, void *Handle),
               (Result, Bytes, Handle)) {
  Stream &S = getStream(Handle);
  if (Status Error = checkUsable(S))
    return Error;
  *Result = nullptr;
  if (!Bytes)
    return Success;
  Region *R = allocate(RegionKind::Device, Bytes, S.Device);
  if (!R)
    return MemoryAllocation;
  R->Pooled = true;
  R->Usable = false;
  *Result = R->Begin;
  return submit(S, {[Pointer = *Result] {
                  if (Region *Reached = findRegion(Pointer))
                    Reached->Usable = true;
                }});
}

SIM_STREAM_API(FreeAsync, (void *Pointer, void *Handle), (Pointer, Handle)) {
  if (!Pointer)
    return Success;
  Stream &S = getStream(Handle);
  Region *R = findAllocation(Pointer);
  if (!R || R->Kind != RegionKind::Device || (S.Capturing && !R->Pooled))
    return InvalidValue;
  // A graph keeps its address for the next launch.
  if (S.Capturing)
    return submit(S, {});
  return submit(S, {[Pointer] {
                  Region *Freed = findRegion(Pointer);
                  if (!Freed)
                    fatal("the memory at %p was freed twice", Pointer);
                  release(*Freed);
                }});
}

/// Each device has only its default pool.
static char DefaultPools[MaxDevices];

SIM_API(DeviceGetDefaultMemPool, (void **Result, int Device),
        (Result, Device)) {
  if (!isDevice(Device))
    return InvalidDevice;
  *Result = &DefaultPools[Device];
  return Success;
}

/// A pool's policies change only how soon it gives memory back.
SIM_API(MemPoolSetAttribute, (void *Pool, int Attribute, void *Value),
        (Pool, Attribute, Value)) {
  constexpr int ReleaseThreshold = 4;
  const bool IsPool =
      std::ranges::any_of(DefaultPools, [=](char &P) { return &P == Pool; });
  return IsPool && Value && Attribute >= 1 && Attribute <= ReleaseThreshold
             ? Success
             : InvalidValue;
}

/// No process can open the handle, but getting one shows that the memory is of
/// the kind that can be shared.
SIM_API(IpcGetMemHandle, (void *Handle, void *Pointer), (Handle, Pointer)) {
  constexpr size_t HandleBytes = 64;
  const Region *R = findRegion(Pointer);
  if (!Handle || !R || R->Kind != RegionKind::Device || R->Name || R->Pooled)
    return InvalidValue;
  std::memset(Handle, 0, HandleBytes);
  return Success;
}

SIM_API(HostAlloc, (void **Result, size_t Bytes, unsigned Flags),
        (Result, Bytes, Flags)) {
  return allocateFor(Result, RegionKind::Pinned, Bytes, Flags);
}
SIM_ENTRY(hipHostMalloc, "hipHostMalloc", Legacy, doHostAlloc,
          (void **Result, size_t Bytes, unsigned Flags), (Result, Bytes, Flags))

SIM_API(MallocHost, (void **Result, size_t Bytes), (Result, Bytes)) {
  return doHostAlloc(Result, Bytes, 0);
}

SIM_API(FreeHost, (void *Pointer), (Pointer)) {
  if (!Pointer)
    return Success;
  Region *R = findAllocation(Pointer);
  return R && R->Kind == RegionKind::Pinned ? waitAndRelease(*R) : InvalidValue;
}
SIM_ENTRY(hipHostFree, "hipHostFree", Legacy, doFreeHost, (void *Pointer),
          (Pointer))

SIM_API(HostRegister, (void *Pointer, size_t Bytes, unsigned Flags),
        (Pointer, Bytes, Flags)) {
  if (!Pointer || !Bytes || isReservedAddress(Pointer))
    return InvalidValue;
  if (Status Error = checkNoStrictCapture())
    return Error;
  if (overlapsRegion(Pointer, Bytes))
    return HostMemoryAlreadyRegistered;
  adopt(RegionKind::Registered, Pointer, Bytes).Flags = Flags;
  return Success;
}

SIM_API(HostUnregister, (void *Pointer), (Pointer)) {
  Region *R = findAllocation(Pointer);
  return R && R->Kind == RegionKind::Registered ? waitAndRelease(*R)
                                                : HostMemoryNotRegistered;
}

SIM_API(HostGetDevicePointer, (void **Result, void *Pointer),
        (Result, Pointer)) {
  if (describePointer(Pointer).Type != MemoryType::Host)
    return InvalidValue;
  findRegion(Pointer)->Mapped = true;
  *Result = Pointer;
  return Success;
}

SIM_API(HostGetFlags, (unsigned *Flags, void *Pointer), (Flags, Pointer)) {
  if (describePointer(Pointer).Type != MemoryType::Host)
    return InvalidValue;
  *Flags = findRegion(Pointer)->Flags;
  return Success;
}

SIM_API(MemGetInfo, (size_t *Free, size_t *Total), (Free, Total)) {
  *Free = settings().DeviceBytes - bytesInUse(currentDevice());
  *Total = settings().DeviceBytes;
  return Success;
}

PointerInfo describePointer(const void *Pointer) {
  const Region *R = findRegion(Pointer);
  if (!R)
    return {MemoryType::Pageable, -2};
  switch (R->Kind) {
  case RegionKind::Managed:
    return {MemoryType::Managed, R->Device};
  case RegionKind::Pinned:
  case RegionKind::Registered:
    return {MemoryType::Host, R->Device};
  default:
    return {MemoryType::Device, R->Name ? currentDevice() : R->Device};
  }
}

static Status checkHint(const void *Pointer, size_t Bytes, int Device) {
  const Region *R = findRegion(Pointer);
  bool IsManaged =
      R && R->Kind == RegionKind::Managed && R->covers(Pointer, Bytes);
  if (!Bytes || (!IsManaged && !isSystemMemory(Pointer)))
    return InvalidValue;
  return Device == HostDevice || isDevice(Device) ? Success : InvalidDevice;
}

Status prefetch(const void *Pointer, size_t Bytes, int Device,
                void *StreamHandle) {
  ++counters().Prefetches;
  Stream &S = getStream(StreamHandle);
  if (Status Error = checkHint(Pointer, Bytes, Device))
    return Error;
  if (!settings().ConcurrentManaged)
    return InvalidDevice;
  if (S.Capturing)
    return synchronize(S);
  // The model has no pages for system memory.
  if (Status Error = submit(S, isSystemMemory(Pointer) ? Work{} : Work{[=] {
                              migrate(Pointer, Bytes, Device);
                            }}))
    return Error;
  counters().BytesPrefetched += Bytes;
  return Success;
}

Status advise(const void *Pointer, size_t Bytes, int Advice, int Device) {
  enum : char {
    SetReadMostly = 1,
    UnsetReadMostly,
    SetPreferredLocation,
    SetAccessedBy = 5,
    UnsetAccessedBy
  };
  bool NamesDevice = Advice == SetPreferredLocation ||
                     Advice == SetAccessedBy || Advice == UnsetAccessedBy;
  if (!NamesDevice)
    Device = HostDevice;
  if (Status Error = checkHint(Pointer, Bytes, Device))
    return Error;
  if (Device != HostDevice && !settings().ConcurrentManaged)
    return InvalidDevice;
  if (Status Error = checkNoStrictCapture())
    return Error;
  // A device without concurrent access takes this advice, but makes no copies.
  if (settings().ConcurrentManaged && !isSystemMemory(Pointer) &&
      (Advice == SetReadMostly || Advice == UnsetReadMostly))
    setReadMostly(Pointer, Bytes, Advice == SetReadMostly);
  return Success;
}

} // namespace memshift::sim
