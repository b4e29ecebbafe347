//===- pointers.h - Marks a class's pointer members -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// MEMSHIFT_POINTERS(member, ...); in a class body tells the runtime which
// members a deep copy follows. It needs neither CUDA nor HIP. See
// docs/runtime.md.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_POINTERS_H
#define MEMSHIFT_POINTERS_H

#ifdef __cplusplus

// The program may include this header inside extern "C".
extern "C++" {
#include "detail/SuspendMacros.h"

#include "detail/Layout.h"

#include "detail/RestoreMacros.h"
}

// Clang objects to a member function in `typedef struct {...} Name`, at a place
// that comes before the marker.
#ifdef __has_warning
#if __has_warning("-Wnon-c-typedef-for-linkage")
#pragma clang diagnostic ignored "-Wnon-c-typedef-for-linkage"
#endif
#endif

// The function is no template, which a local class could not have.
#define MEMSHIFT_POINTERS(...)                                                 \
  MEMSHIFT_MAYBE_UNUSED void memshiftListPointers(                             \
      ::memshift::detail::LayoutBuilder &MemshiftBuilder) {                    \
    MemshiftBuilder.list(__VA_ARGS__);                                         \
  }                                                                            \
  friend struct ::memshift::detail::Marker

#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define MEMSHIFT_POINTERS(...) _Static_assert(1, "")
#else
#define MEMSHIFT_POINTERS(...)
#endif

#endif // MEMSHIFT_POINTERS_H
