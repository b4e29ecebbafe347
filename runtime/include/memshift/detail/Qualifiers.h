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

#ifndef __cplusplus
#define MEMSHIFT_C_API extern
#elif defined(MEMSHIFT_EMIT_C_API)
#define MEMSHIFT_C_API extern "C" MEMSHIFT_ALWAYS_EMIT inline
#else
#define MEMSHIFT_C_API extern "C" inline
#endif

#endif // MEMSHIFT_DETAIL_QUALIFIERS_H
