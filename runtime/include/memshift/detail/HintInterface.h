//===- HintInterface.h - The hints that C calls -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_HINTINTERFACE_H
#define MEMSHIFT_DETAIL_HINTINTERFACE_H

#include "Hints.h"
#include "ManagedRanges.h"

MEMSHIFT_C_API int memshiftCanPrefetch() {
  return memshift::detail::deviceTakesHints();
}

MEMSHIFT_C_API void memshiftPrefetchToHost(const volatile void *Pointer,
                                           size_t Bytes) {
  memshift::detail::hintHostUse(memshift::detail::clampedRange(Pointer, Bytes));
}

MEMSHIFT_C_API void memshiftPrefetchAllToHost(const volatile void *Pointer) {
  memshift::detail::hintHostUse(memshift::detail::allocationAround(Pointer));
}

MEMSHIFT_C_API void memshiftAdviseReadMostly(const volatile void *Pointer,
                                             size_t Bytes) {
  memshift::detail::hintPolicy(memshift::detail::clampedRange(Pointer, Bytes),
                               MEMSHIFT_NATIVE(MemAdviseSetReadMostly));
}

MEMSHIFT_C_API void memshiftAdvisePreferDevice(const volatile void *Pointer,
                                               size_t Bytes) {
  memshift::detail::hintPolicy(memshift::detail::clampedRange(Pointer, Bytes),
                               MEMSHIFT_NATIVE(MemAdviseSetPreferredLocation));
}

MEMSHIFT_C_API void memshiftAdviseAccessedByHost(const volatile void *Pointer,
                                                 size_t Bytes) {
  memshift::detail::hintPolicy(memshift::detail::clampedRange(Pointer, Bytes),
                               MEMSHIFT_NATIVE(MemAdviseSetAccessedBy));
}

MEMSHIFT_C_API void memshiftRecordManaged(const void *Pointer, size_t Bytes) {
  memshift::detail::recordAllocation(Pointer, Bytes);
}

MEMSHIFT_C_API void memshiftPrefetchOn(const volatile void *Pointer,
                                       size_t Bytes, MemshiftStream Queue,
                                       int IsOnce) {
  memshift::detail::hintDeviceUse(
      memshift::detail::clampedRange(Pointer, Bytes), Queue, IsOnce != 0);
}

MEMSHIFT_C_API void memshiftPrefetchAllOn(const volatile void *Pointer,
                                          MemshiftStream Queue, int IsOnce) {
  memshift::detail::hintDeviceUse(memshift::detail::allocationAround(Pointer),
                                  Queue, IsOnce != 0);
}

#endif // MEMSHIFT_DETAIL_HINTINTERFACE_H
