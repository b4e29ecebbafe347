//===- SourceFileSystem.h - The disk, as Clang sees it ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_SOURCEFILESYSTEM_H
#define MEMSHIFT_FRONTEND_PARSE_SOURCEFILESYSTEM_H

#include "Frontend/Cache/FileCache.h"

namespace memshift {

/// Texts that only Clang sees, by real path. Each is as long as its file.
using Repairs = llvm::StringMap<std::string>;

/// Gives Files, in the dialect that Clang reads, and the shims. Relative paths
/// start at Directory. Every path that is asked for goes into Seen.
llvm::IntrusiveRefCntPtr<llvm::vfs::OverlayFileSystem>
makeSourceFileSystem(FileCache &Files, llvm::StringRef Directory,
                     const Repairs &Repaired, Dependencies &Seen);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_SOURCEFILESYSTEM_H
