//===- Version.h - The namespace of the symbols -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Modules may have copies of the runtime from different releases, or for
// different vendors. The linker must not take one's functions for the other's.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_VERSION_H
#define MEMSHIFT_DETAIL_VERSION_H

// Raise it whenever a record that modules share changes, or an entry point of
// the library.
#define MEMSHIFT_VERSION 5

#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__) ||                       \
    defined(__HIP_PLATFORM_HCC__) || defined(__HIP_PLATFORM_NVIDIA__) ||       \
    defined(__HIP_PLATFORM_NVCC__)
#define MEMSHIFT_PASTE_VENDOR(Version) memshift_v##Version##_hip
#else
#define MEMSHIFT_PASTE_VENDOR(Version) memshift_v##Version##_cuda
#endif
#define MEMSHIFT_NAMESPACE(Version) MEMSHIFT_PASTE_VENDOR(Version)

#define MEMSHIFT_BEGIN_NAMESPACE                                               \
  namespace memshift {                                                         \
  inline namespace MEMSHIFT_NAMESPACE(MEMSHIFT_VERSION) {
#define MEMSHIFT_END_NAMESPACE                                                 \
  }                                                                            \
  }

#endif // MEMSHIFT_DETAIL_VERSION_H
