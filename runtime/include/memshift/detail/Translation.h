//===- Translation.h - Host and device addresses ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// In a pointer-bearing allocation, the host copy has host addresses, and each
// device copy has addresses on that device. A pointer into no arena is left as
// it is.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_TRANSLATION_H
#define MEMSHIFT_DETAIL_TRANSLATION_H

#include "Storage.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline uintptr_t loadAddress(const char *Field) {
  uintptr_t Value = 0;
  os::copyBytes(&Value, Field, sizeof(Value));
  return Value;
}

inline void storeAddress(char *Field, uintptr_t Value) {
  os::copyBytes(Field, &Value, sizeof(Value));
}

/// The registry's mutex is held.
inline uintptr_t translatedToHost(uintptr_t Address) {
  const DeviceCopy *Found = deviceCopyAt(Address);
  return Found ? Found->Owner->start() + (Address - Found->start()) : Address;
}

/// The registry's mutex is held, and Device is current.
inline uintptr_t translatedToDevice(uintptr_t Address, int Device) {
  rejectStray(Address);
  Range Gap = {0, MaxAddress};
  Storage *Found = storageAt(Address, Gap);
  if (!Found)
    return Address;
  DeviceCopy *Target = nullptr;
  require(Found->copyOnLocked(Device, Target),
          "allocate a buffer's device copy");
  Target->keepAddress();
  return Target->start() + (Address - Found->start());
}

/// Replaces each pointer in Image, which has the bytes of Part of Owner, by
/// what Change makes of it. Owner is locked.
template <class Function>
void translatePointers(Storage &Owner, Range Part, char *Image,
                       Function Change) {
  if (Owner.PointerBearingCount == 0)
    return;
  const Lock Guard(&processState().Mutex);
  Owner.forEachPointerBearing(Part, [&](const Allocation &Bearer) {
    Bearer.forEachPointer(Part, [&](size_t Offset, const PointerField &) {
      char *Field = Image + (Offset - Part.Begin);
      if (const uintptr_t Address = loadAddress(Field))
        storeAddress(Field, Change(Address));
    });
  });
}

inline void *hostAddressOf(const volatile void *Pointer) {
  const Lock Guard(&processState().Mutex);
  return reinterpret_cast<void *>(translatedToHost(addressOf(Pointer)));
}

/// If Pointer is a device address, its copy is never evicted.
inline void keepDeviceAddress(const volatile void *Pointer) {
  const Lock Guard(&processState().Mutex);
  if (DeviceCopy *Found = deviceCopyAt(addressOf(Pointer)))
    Found->keepAddress();
}

inline void *deviceAddressOf(const volatile void *Pointer) {
  int Device = 0;
  require(currentDevice(Device), "find the current device");
  const Lock Guard(&processState().Mutex);
  return reinterpret_cast<void *>(
      translatedToDevice(addressOf(Pointer), Device));
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_TRANSLATION_H
