//===- HintCalls.h - The vendors' calls for hints ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The one place that knows how CUDA 12, CUDA 13 and HIP differ. HIP for NVIDIA
// cards wraps too few of these calls, so there CUDA is called directly.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_HINTCALLS_H
#define MEMSHIFT_DETAIL_HINTCALLS_H

#include "Vendor.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

using Advice = MEMSHIFT_NATIVE(MemoryAdvise);

constexpr int HostAsDevice = MEMSHIFT_NATIVE(CpuDeviceId);

inline const void *pointerAt(uintptr_t Address) {
  return reinterpret_cast<const void *>(Address);
}

#if !defined(MEMSHIFT_AMD) && CUDART_VERSION >= 13000
inline cudaMemLocation locationOf(int Device) {
  cudaMemLocation Where = {};
  Where.type = Device == HostAsDevice ? cudaMemLocationTypeHost
                                      : cudaMemLocationTypeDevice;
  Where.id = Device == HostAsDevice ? 0 : Device;
  return Where;
}

inline void enqueuePrefetch(Range Addresses, int Device, Stream Queue) {
  (void)cudaMemPrefetchAsync(pointerAt(Addresses.Begin), Addresses.bytes(),
                             locationOf(Device), 0, Queue);
}
#else
inline int locationOf(int Device) { return Device; }

inline void enqueuePrefetch(Range Addresses, int Device, Stream Queue) {
  (void)MEMSHIFT_NATIVE(MemPrefetchAsync)(pointerAt(Addresses.Begin),
                                          Addresses.bytes(), Device, Queue);
}
#endif

inline void giveAdvice(Range Addresses, Advice Kind, int Device) {
  (void)MEMSHIFT_NATIVE(MemAdvise)(pointerAt(Addresses.Begin),
                                   Addresses.bytes(), Kind, locationOf(Device));
}

inline bool isManaged(uintptr_t Address) {
#ifdef MEMSHIFT_AMD
  hipPointerAttribute_t Facts;
  return hipPointerGetAttributes(&Facts, pointerAt(Address)) == hipSuccess &&
         Facts.isManaged;
#else
  cudaPointerAttributes Facts;
  return cudaPointerGetAttributes(&Facts, pointerAt(Address)) == cudaSuccess &&
         Facts.type == cudaMemoryTypeManaged;
#endif
}

/// Negative on failure.
inline int activeDevice() {
  int Device = -1;
  return MEMSHIFT_API(GetDevice)(&Device) == Succeeded ? Device : -1;
}

/// Negative on failure. CUDA cannot be asked before 12.8, but it launches only
/// on streams of the current device.
inline int deviceOfStream(Stream Queue) {
  // Up to 2 are the default streams, which follow the current device.
  if (addressOf(Queue) > 2) {
#ifdef MEMSHIFT_AMD
    return hipGetStreamDeviceId(Queue);
#elif CUDART_VERSION >= 12080
    int Device = -1;
    // An older driver lacks the call.
    if (cudaStreamGetDevice(Queue, &Device) == cudaSuccess)
      return Device;
#endif
  }
  return activeDevice();
}

/// The device's memory, or 0 if it has no concurrent managed access. False on
/// failure. This can take milliseconds.
inline bool queryCapacity(int Device, size_t &Bytes) {
#ifdef MEMSHIFT_AMD
  const auto Attribute = hipDeviceAttributeConcurrentManagedAccess;
  hipDeviceProp_t Facts;
#else
  const auto Attribute = cudaDevAttrConcurrentManagedAccess;
  cudaDeviceProp Facts;
#endif
  int Concurrent = 0;
  if (MEMSHIFT_NATIVE(DeviceGetAttribute)(&Concurrent, Attribute, Device) !=
          MEMSHIFT_NATIVE(Success) ||
      MEMSHIFT_NATIVE(GetDeviceProperties)(&Facts, Device) !=
          MEMSHIFT_NATIVE(Success))
    return false;
  Bytes = Concurrent ? Facts.totalGlobalMem : 0;
  return true;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_HINTCALLS_H
