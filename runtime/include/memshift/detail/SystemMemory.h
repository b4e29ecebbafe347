//===- SystemMemory.h - The heap in place of device memory ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_SYSTEMMEMORY_H
#define MEMSHIFT_DETAIL_SYSTEMMEMORY_H

#include "Globals.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// What cudaMalloc promises, and vector loads rely on.
constexpr size_t SystemAlignment = 256;

/// Destructors are skipped, since they may allocate or launch in their turn.
[[noreturn]] inline void refuseDevice(int Device, Status Answer) {
#ifdef MEMSHIFT_HIP
  hipDeviceProp_t Facts;
#else
  cudaDeviceProp Facts;
#endif
  const bool IsNamed =
      MEMSHIFT_API(GetDeviceProperties)(&Facts, Device) == Succeeded;
  os::flushFile(nullptr);
  os::printToFile(
      os::standardError(),
      "memshift: this program was built for machines whose kernels can use "
      "malloc memory (Grace Hopper, MI300A, Linux with HMM), but device %d "
      "(%s) ",
      Device, IsNamed ? Facts.name : "unknown");
  if (Answer == Succeeded)
    os::printToFile(os::standardError(), "has no pageable memory access.\n");
  else
    os::printToFile(os::standardError(), "does not say whether it can: %s.\n",
                    MEMSHIFT_API(GetErrorString)(Answer));
#ifdef MEMSHIFT_AMD
  os::printToFile(os::standardError(),
                  "memshift: on an MI200 or MI300, try HSA_XNACK=1.\n");
#endif
  os::printToFile(
      os::standardError(),
      "memshift: to run it on any device, rewrite the original with "
      "--allocator=managed.\n");
  os::flushFile(os::standardError());
  os::exitWithoutHandlers(1);
}

/// 0 without a driver. The program's own calls report that, as they always did.
inline int visibleDevices() {
  const bool WasPending = isErrorPending();
  int Visible = 0;
  if (MEMSHIFT_API(GetDeviceCount)(&Visible) == Succeeded)
    return Visible;
  if (!WasPending)
    (void)MEMSHIFT_API(GetLastError)();
  return 0;
}

inline void requirePageableAccess() {
#ifdef MEMSHIFT_HIP
  constexpr auto Attribute = hipDeviceAttributePageableMemoryAccess;
#else
  constexpr auto Attribute = cudaDevAttrPageableMemoryAccess;
#endif
  (void)keepingLastError([&]() -> Status {
    const int Visible = visibleDevices();
    for (int Device = 0; Device < Visible; ++Device) {
      int HasAccess = 0;
      const Status Answer =
          MEMSHIFT_API(DeviceGetAttribute)(&HasAccess, Attribute, Device);
      if (Answer != Succeeded || !HasAccess)
        refuseDevice(Device, Answer);
    }
    return Succeeded;
  });
}

/// A bit for each device that has been current in an allocation. The blocks
/// have no records, since free() may release them. Devices from 64 share bits.
MEMSHIFT_VISIBLE inline uint64_t *allocatingDevices() {
  static uint64_t DeviceBits;
  return &DeviceBits;
}

inline uint64_t systemBitOf(int Device) { return uint64_t(1) << (Device % 64); }

inline Status allocateSystem(void **Result, size_t Bytes) {
  if (!Result)
    return raiseInvalidValue();
  *Result = nullptr;
  if (!loadAcquire(allocatingDevices()))
    requirePageableAccess();
  int Current = 0;
  MEMSHIFT_TRY(MEMSHIFT_API(GetDevice)(&Current));
  uint64_t Known = 0;
  while (!compareExchange(allocatingDevices(), Known,
                          Known | systemBitOf(Current))) {
  }
  if (Bytes != 0 && os::allocateForProgram(Result, SystemAlignment, Bytes) != 0)
    return raiseOutOfMemory();
  return Succeeded;
}

/// cudaFree waits for the memory's device, whichever is current. To wait for
/// every visible device would create a context on those that are not in use.
inline Status waitForAllocatingDevices() {
  MEMSHIFT_TRY(waitForCurrentDevice());
  int Current = 0;
  MEMSHIFT_TRY(MEMSHIFT_API(GetDevice)(&Current));
  const uint64_t DeviceBits = loadAcquire(allocatingDevices());
  const int Visible = visibleDevices();
  for (int Device = 0; Device < Visible; ++Device) {
    if (Device == Current || !(DeviceBits & systemBitOf(Device)))
      continue;
    const DeviceScope Scope(Device);
    MEMSHIFT_TRY(waitForCurrentDevice());
  }
  return Succeeded;
}

inline Status releaseSystem(const volatile void *Pointer) {
  // Programs free null to start the vendor's runtime.
  if (!Pointer)
    return MEMSHIFT_API(Free)(nullptr);
  MEMSHIFT_TRY(waitForAllocatingDevices());
  os::freeForProgram(const_cast<void *>(Pointer));
  return Succeeded;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_SYSTEMMEMORY_H
