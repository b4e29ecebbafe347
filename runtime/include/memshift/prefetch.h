//===- prefetch.h - Hints for managed memory --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// What programs call after `memshift prefetch`, for C and C++, CUDA and HIP.
// C++ needs this header alone; C also links runtime/src/runtime.cpp. A hint
// that cannot be given does nothing, and none changes the last error. See
// docs/runtime.md.
//
// What depends on the meaning of stream 0 in the including file is static.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_PREFETCH_H
#define MEMSHIFT_PREFETCH_H

#ifdef __cplusplus
// The program may include this header inside extern "C".
extern "C++" {
#endif

#include "detail/Platform.h"

#include "detail/SuspendMacros.h"

#ifdef MEMSHIFT_API

//===----------------------------------------------------------------------===//
// C. Each function is its C++ namesake below.
//===----------------------------------------------------------------------===//

MEMSHIFT_C_API int memshiftCanPrefetch(void);
MEMSHIFT_C_API void memshiftPrefetchToHost(const volatile void *Pointer,
                                           size_t Bytes);
MEMSHIFT_C_API void memshiftPrefetchAllToHost(const volatile void *Pointer);
MEMSHIFT_C_API void memshiftAdviseReadMostly(const volatile void *Pointer,
                                             size_t Bytes);
MEMSHIFT_C_API void memshiftAdvisePreferDevice(const volatile void *Pointer,
                                               size_t Bytes);
MEMSHIFT_C_API void memshiftAdviseAccessedByHost(const volatile void *Pointer,
                                                 size_t Bytes);

// These only serve the functions after them.
MEMSHIFT_C_API void memshiftRecordManaged(const void *Pointer, size_t Bytes);
MEMSHIFT_C_API void memshiftPrefetchOn(const volatile void *Pointer,
                                       size_t Bytes, MemshiftStream Queue,
                                       int IsOnce);
MEMSHIFT_C_API void memshiftPrefetchAllOn(const volatile void *Pointer,
                                          MemshiftStream Queue, int IsOnce);

/// Defined here, so that a program that does not call it, but links
/// runtime.cpp, has no reference to the managed allocator.
static __inline MemshiftStatus
memshiftMallocManaged(void **Result, size_t Bytes, unsigned Flags) {
  const MemshiftStatus Outcome =
      MEMSHIFT_API(MallocManaged)(Result, Bytes, Flags);
  if (Outcome == MEMSHIFT_API(Success) && Result)
    memshiftRecordManaged(*Result, Bytes);
  return Outcome;
}

static __inline void memshiftPrefetch(const volatile void *Pointer,
                                      size_t Bytes, MemshiftStream Queue) {
  memshiftPrefetchOn(Pointer, Bytes, Queue ? Queue : MEMSHIFT_DEFAULT_STREAM,
                     0);
}

static __inline void memshiftPrefetchAll(const volatile void *Pointer,
                                         MemshiftStream Queue) {
  memshiftPrefetchAllOn(Pointer, Queue ? Queue : MEMSHIFT_DEFAULT_STREAM, 0);
}

static __inline void memshiftPrefetchOnce(const volatile void *Pointer,
                                          size_t Bytes, MemshiftStream Queue) {
  memshiftPrefetchOn(Pointer, Bytes, Queue ? Queue : MEMSHIFT_DEFAULT_STREAM,
                     1);
}

static __inline void memshiftPrefetchAllOnce(const volatile void *Pointer,
                                             MemshiftStream Queue) {
  memshiftPrefetchAllOn(Pointer, Queue ? Queue : MEMSHIFT_DEFAULT_STREAM, 1);
}

#ifdef __cplusplus

#include "detail/Support.h"

#ifndef MEMSHIFT_USES_LIBRARY
#include "detail/HintInterface.h"
#endif

MEMSHIFT_BEGIN_NAMESPACE

/// Replaces cudaMallocManaged, and records the size.
static inline MemshiftStatus
mallocManaged(void **Result, size_t Bytes,
              unsigned Flags = MEMSHIFT_API(MemAttachGlobal)) {
  return memshiftMallocManaged(Result, Bytes, Flags);
}
template <class Element>
static inline MemshiftStatus
mallocManaged(Element **Result, size_t Bytes,
              unsigned Flags = MEMSHIFT_API(MemAttachGlobal)) {
  return memshiftMallocManaged(detail::eraseType(Result), Bytes, Flags);
}

/// Whether the current device has concurrent managed access. False while an
/// error is unread, since asking could replace it.
inline bool canPrefetch() { return memshiftCanPrefetch() != 0; }

/// Moves the range to the stream's device, in stream order.
static inline void prefetch(const volatile void *Pointer, size_t Bytes,
                            MemshiftStream Queue = nullptr) {
  memshiftPrefetch(Pointer, Bytes, Queue);
}

/// The same for all of the recorded allocation that holds the pointer.
static inline void prefetchAll(const volatile void *Pointer,
                               MemshiftStream Queue = nullptr) {
  memshiftPrefetchAll(Pointer, Queue);
}

/// As prefetch(), unless such a call has sent the range to that device already.
static inline void prefetchOnce(const volatile void *Pointer, size_t Bytes,
                                MemshiftStream Queue = nullptr) {
  memshiftPrefetchOnce(Pointer, Bytes, Queue);
}

/// The same for all of the recorded allocation that holds the pointer.
static inline void prefetchAllOnce(const volatile void *Pointer,
                                   MemshiftStream Queue = nullptr) {
  memshiftPrefetchAllOnce(Pointer, Queue);
}

/// Moves the range to the host. It waits for that, and for no other work.
inline void prefetchToHost(const volatile void *Pointer, size_t Bytes) {
  memshiftPrefetchToHost(Pointer, Bytes);
}

/// The same for all of the recorded allocation that holds the pointer.
inline void prefetchAllToHost(const volatile void *Pointer) {
  memshiftPrefetchAllToHost(Pointer);
}

/// Lets each reader keep a copy of its own, until the next write.
inline void adviseReadMostly(const volatile void *Pointer, size_t Bytes) {
  memshiftAdviseReadMostly(Pointer, Bytes);
}

/// Makes the current device the preferred location.
inline void advisePreferDevice(const volatile void *Pointer, size_t Bytes) {
  memshiftAdvisePreferDevice(Pointer, Bytes);
}

/// Keeps the range mapped for the host, wherever it lies.
inline void adviseAccessedByHost(const volatile void *Pointer, size_t Bytes) {
  memshiftAdviseAccessedByHost(Pointer, Bytes);
}

MEMSHIFT_END_NAMESPACE

#endif // __cplusplus
#endif // MEMSHIFT_API

#ifdef __cplusplus
} // extern "C++"
#endif

#include "detail/RestoreMacros.h"

#endif // MEMSHIFT_PREFETCH_H
