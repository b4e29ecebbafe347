//===- Shims.h - Headers that stand in for nvcc's ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_SHIMS_H
#define MEMSHIFT_FRONTEND_SHIMS_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace memshift {

/// A system folder to search before the CUDA toolkit's.
inline constexpr llvm::StringLiteral ShimFolder = "/<memshift>/include";
/// A system folder to search last, for headers that a machine may lack.
inline constexpr llvm::StringLiteral FallbackFolder = "/<memshift>/fallback";
/// What nvcc puts before each file.
inline constexpr llvm::StringLiteral CudaPrelude = "/<memshift>/prelude.h";

/// Holds the above, which are on no disk.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> makeShimFileSystem();

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_SHIMS_H
