//===- Platform.h - CUDA or HIP, for C and C++ ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_PLATFORM_H
#define MEMSHIFT_DETAIL_PLATFORM_H

#include "Qualifiers.h"

// MEMSHIFT_API stays undefined where no vendor's header can be found. A host
// compiler may meet the runtime in a header that CUDA files share with it.
#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__) ||                       \
    defined(__HIP_PLATFORM_HCC__) || defined(__HIP_PLATFORM_NVIDIA__) ||       \
    defined(__HIP_PLATFORM_NVCC__) ||                                          \
    defined(HIP_INCLUDE_HIP_HIP_RUNTIME_API_H)
#include <hip/hip_runtime_api.h>
#define MEMSHIFT_HIP
#define MEMSHIFT_API(Name) hip##Name
#if !defined(__HIP_PLATFORM_NVIDIA__) && !defined(__HIP_PLATFORM_NVCC__)
#define MEMSHIFT_AMD
#endif
#elif __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#define MEMSHIFT_API(Name) cuda##Name
#endif

// With the library for this vendor, the slow paths are declared and not
// defined.
#if !defined(MEMSHIFT_EMIT_C_API) && defined(__cplusplus) &&                   \
    (defined(MEMSHIFT_HIP) ? defined(MEMSHIFT_HIP_LIBRARY)                     \
                           : defined(MEMSHIFT_CUDA_LIBRARY))
#define MEMSHIFT_USES_LIBRARY
#define MEMSHIFT_ENTRY
#define MEMSHIFT_C_API extern "C"
#else
#define MEMSHIFT_ENTRY MEMSHIFT_DEFINED
#define MEMSHIFT_C_API MEMSHIFT_HOST_C_API
#endif

// HIP for NVIDIA cards wraps only some of CUDA's calls, so the others are made
// directly, and their status is converted.
#ifdef MEMSHIFT_AMD
#define MEMSHIFT_NATIVE(Name) hip##Name
#else
#define MEMSHIFT_NATIVE(Name) cuda##Name
#endif
#if defined(MEMSHIFT_HIP) && !defined(MEMSHIFT_AMD)
#define MEMSHIFT_STATUS(Native) hipCUDAErrorTohipError(Native)
#else
#define MEMSHIFT_STATUS(Native) (Native)
#endif

// What stream 0 means is chosen per translation unit. These are the macros by
// which the vendor's header records the choice that took effect.
#if defined(__CUDART_API_PER_THREAD_DEFAULT_STREAM) ||                         \
    defined(__HIP_STREAM_PER_THREAD)
#define MEMSHIFT_DEFAULT_STREAM MEMSHIFT_API(StreamPerThread)
#else
#define MEMSHIFT_DEFAULT_STREAM NULL
#endif

#ifdef MEMSHIFT_API
typedef MEMSHIFT_API(Error_t) MemshiftStatus;
typedef MEMSHIFT_API(Stream_t) MemshiftStream;
#ifdef MEMSHIFT_HIP
typedef hipMemcpyKind MemshiftCopyKind;
#else
typedef enum cudaMemcpyKind MemshiftCopyKind;
#endif
typedef enum MEMSHIFT_NATIVE(StreamCaptureMode) MemshiftCaptureMode;
#endif // MEMSHIFT_API

#endif // MEMSHIFT_DETAIL_PLATFORM_H
