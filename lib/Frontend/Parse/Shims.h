//===- Shims.h - Headers that stand in for nvcc's ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_SHIMS_H
#define MEMSHIFT_FRONTEND_PARSE_SHIMS_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace memshift {

/// Holds the paths below, and all else that is on no disk.
inline constexpr llvm::StringLiteral ShimRoot = "/<memshift>/";
/// A system folder to search before the CUDA toolkit's.
inline constexpr llvm::StringLiteral ShimFolder = "/<memshift>/include";
/// A system folder to search last, for headers that a machine may lack.
inline constexpr llvm::StringLiteral FallbackFolder = "/<memshift>/fallback";
/// What nvcc puts before each file.
inline constexpr llvm::StringLiteral CudaPrelude = "/<memshift>/prelude.h";

// Each of these two macros spares a parse some work. A file that needs that
// work after all has an error, and is parsed again without them.

/// Guards Clang's texture intrinsics, which are a third of the prelude.
inline constexpr llvm::StringLiteral TextureGuard =
    "__CLANG_CUDA_TEXTURE_INTRINSICS_H__";
/// Skips the function bodies of the 4- to 16-bit floats, which Thrust includes.
inline constexpr llvm::StringLiteral SmallFloatGuard =
    "__MEMSHIFT_SKIP_SMALL_FLOATS__";

/// Holds the above headers.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> makeShimFileSystem();

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_SHIMS_H
