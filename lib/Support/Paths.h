//===- Paths.h - File names -------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SUPPORT_PATHS_H
#define MEMSHIFT_SUPPORT_PATHS_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace memshift {

/// The working folder, with symbolic links resolved.
std::string workingFolder();

/// Path, taken from Base if it is relative.
std::string joinPath(llvm::StringRef Base, llvm::StringRef Path);

/// The absolute path, with the links resolved in as much of it as exists.
std::string realPath(llvm::StringRef Path);

/// Like realPath, but a link in the last component stays.
std::string realFolderPath(llvm::StringRef Path);

/// Whether Path is Folder or lies in it. Both are absolute and have no dots.
bool isUnder(llvm::StringRef Path, llvm::StringRef Folder);

/// The nearest folder, from Folder up, that holds Path.
llvm::StringRef commonFolder(llvm::StringRef Folder, llvm::StringRef Path);

/// The way from Folder to Path. Both are absolute and have no dots.
std::string relativePath(llvm::StringRef Path, llvm::StringRef Folder);

/// Path from Folder if it lies under it, and otherwise as it is.
std::string displayPath(llvm::StringRef Path, llvm::StringRef Folder);

} // namespace memshift

#endif // MEMSHIFT_SUPPORT_PATHS_H
