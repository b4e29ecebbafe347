//===- Qualifiers.h - How functions are declared ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_QUALIFIERS_H
#define MEMSHIFT_DETAIL_QUALIFIERS_H

#include "os/Compiler.h"

#include <stddef.h>

#if defined(__CUDACC__) || defined(__HIP__)
#define MEMSHIFT_HOST_DEVICE __host__ __device__
#else
#define MEMSHIFT_HOST_DEVICE
#endif

// runtime/src/runtime.cpp emits the functions that other files only declare.
#ifdef MEMSHIFT_EMIT_C_API
#define MEMSHIFT_DEFINED MEMSHIFT_ALWAYS_EMIT inline
#else
#define MEMSHIFT_DEFINED inline
#endif

// C's names carry no version, so a module must not call another's copy.
#ifdef __cplusplus
#define MEMSHIFT_HOST_C_API extern "C" MEMSHIFT_PROTECTED MEMSHIFT_DEFINED
#else
#define MEMSHIFT_HOST_C_API extern
#endif

#endif // MEMSHIFT_DETAIL_QUALIFIERS_H
