//===- CInterface.h - The functions that C calls ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_CINTERFACE_H
#define MEMSHIFT_DETAIL_CINTERFACE_H

#include "Launch.h"
#include "Lifetime.h"
#include "Transfer.h"

MEMSHIFT_C_API MemshiftStatus memshiftMallocHost(void **Result, size_t Bytes) {
  return memshift::detail::allocatePlain(Result, Bytes);
}

MEMSHIFT_C_API void memshiftFreeHost(const volatile void *Pointer) {
  memshift::detail::releasePlain(Pointer);
}

MEMSHIFT_C_API void memshiftCheckAt(MemshiftStatus Result, const char *FileName,
                                    int LineNumber) {
  memshift::detail::exitOnFailure(Result, FileName, LineNumber);
}

MEMSHIFT_C_API MemshiftStatus memshiftCheckRoomAt(MemshiftStatus Result,
                                                  const char *FileName,
                                                  int LineNumber) {
  return memshift::detail::exitIfFull(Result, FileName, LineNumber);
}

MEMSHIFT_C_API MemshiftStatus memshiftMallocDevice(void **Result,
                                                   size_t Bytes) {
  return memshift::detail::allocateUntracked(Result, Bytes);
}

MEMSHIFT_C_API MemshiftStatus memshiftAllocate(void **Result, size_t Bytes,
                                               unsigned /*Flags*/) {
  return memshift::detail::allocateTracked(
      Result, Bytes, memshift::detail::MemorySource::Allocator, {});
}

MEMSHIFT_C_API MemshiftStatus memshiftAllocatePooled(void **Result,
                                                     size_t Bytes,
                                                     unsigned /*Flags*/) {
  return memshift::detail::allocateTracked(
      Result, Bytes, memshift::detail::MemorySource::Pool, {});
}

MEMSHIFT_C_API MemshiftStatus memshiftRelease(void *Pointer) {
  return memshift::detail::releaseTracked(Pointer);
}

MEMSHIFT_C_API MemshiftStatus memshiftDeviceReset() {
  return memshift::detail::resetDevice();
}

MEMSHIFT_C_API void memshiftExpectCaptures() {
  memshift::detail::expectCaptures();
}

MEMSHIFT_C_API void *memshiftIn(const volatile void *Pointer) {
  // In C, nothing tells when the work has been queued.
  (void)memshift::detail::deviceAddress(Pointer);
  return memshift::detail::LaunchUse().prepare(
      Pointer, memshift::detail::unknownStream(),
      memshift::detail::Work::Reading);
}

MEMSHIFT_C_API void *memshiftInout(const volatile void *Pointer) {
  (void)memshift::detail::deviceAddress(Pointer);
  return memshift::detail::LaunchUse().prepare(
      Pointer, memshift::detail::unknownStream(),
      memshift::detail::Work::Writing);
}

MEMSHIFT_C_API void *memshiftAddress(const volatile void *Pointer) {
  memshift::detail::keepDeviceAddress(Pointer);
  return memshift::detail::deviceAddress(Pointer);
}

MEMSHIFT_C_API void *memshiftHostAddress(const volatile void *Pointer) {
  return memshift::detail::hostAddressOf(Pointer);
}

MEMSHIFT_C_API int memshiftIsTracked(const volatile void *Pointer) {
  return memshift::detail::findAllocation(Pointer) != nullptr;
}

MEMSHIFT_C_API MemshiftStatus memshiftCopyTracked(void *To, const void *From,
                                                  size_t Bytes,
                                                  MemshiftStream Queue,
                                                  int IsBlocking) {
  return memshift::detail::Transfer(To, From, Queue, IsBlocking != 0)
      .perform(Bytes);
}

MEMSHIFT_C_API MemshiftStatus memshiftFillTracked(void *To, int Byte,
                                                  size_t Bytes,
                                                  MemshiftStream Queue,
                                                  int IsBlocking) {
  return memshift::detail::fillTracked(To, Byte, Bytes, Queue, IsBlocking != 0);
}

#endif // MEMSHIFT_DETAIL_CINTERFACE_H
