//===- system.h - Memory from malloc, for kernels ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// What programs call after `memshift to-managed --allocator=system`, for C and
// C++, CUDA and HIP. C++ needs this header alone; C also links
// runtime/src/runtime.cpp. See docs/runtime.md.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SYSTEM_H
#define MEMSHIFT_SYSTEM_H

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

MEMSHIFT_C_API void memshiftRequireSystemMemory(void);
MEMSHIFT_C_API MemshiftStatus memshiftMallocSystem(void **Result, size_t Bytes);
MEMSHIFT_C_API MemshiftStatus memshiftFreeSystem(const volatile void *Pointer);

#ifdef __cplusplus

#include "detail/Support.h"

#ifndef MEMSHIFT_USES_LIBRARY
#include "detail/SystemMemory.h"

MEMSHIFT_C_API void memshiftRequireSystemMemory() {
  memshift::detail::requirePageableAccess();
}

MEMSHIFT_C_API MemshiftStatus memshiftMallocSystem(void **Result,
                                                   size_t Bytes) {
  return memshift::detail::allocateSystem(Result, Bytes);
}

MEMSHIFT_C_API MemshiftStatus memshiftFreeSystem(const volatile void *Pointer) {
  return memshift::detail::releaseSystem(Pointer);
}
#endif // MEMSHIFT_USES_LIBRARY

MEMSHIFT_BEGIN_NAMESPACE

/// Ends the program with a message if a visible device cannot use memory from
/// malloc.
inline void requireSystemMemory() { memshiftRequireSystemMemory(); }

/// Replaces cudaMalloc, with memory that free() may release too. The first call
/// makes the check above.
inline MemshiftStatus mallocSystem(void **Result, size_t Bytes) {
  return memshiftMallocSystem(Result, Bytes);
}
template <class Element>
inline MemshiftStatus mallocSystem(Element **Result, size_t Bytes) {
  return memshiftMallocSystem(detail::eraseType(Result), Bytes);
}

/// Replaces cudaFree, and waits as that does.
inline MemshiftStatus freeSystem(const volatile void *Pointer) {
  return memshiftFreeSystem(Pointer);
}

MEMSHIFT_END_NAMESPACE

#endif // __cplusplus
#endif // MEMSHIFT_API

#ifdef __cplusplus
} // extern "C++"
#endif

#include "detail/RestoreMacros.h"

#endif // MEMSHIFT_SYSTEM_H
