//===- UndoScript.h - The way back from a kill ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Several files cannot be replaced in one step. While they are replaced, a
// script that puts them back lies in their common folder.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_EDIT_UNDOSCRIPT_H
#define MEMSHIFT_EDIT_UNDOSCRIPT_H

#include "Model/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>

namespace memshift {

struct Replacement {
  std::string Path;
  /// Files beside it that hold the old and the new contents.
  std::string Backup;
  std::string Staged;
  llvm::StringRef NewText;
};

/// The script's path and text.
SourceFile makeUndoScript(llvm::ArrayRef<Replacement> Replacements);

/// Fails if a script was left in or above Folder, or above one of Files.
llvm::Error checkNotInterrupted(llvm::StringRef Folder);
llvm::Error checkNotInterrupted(llvm::ArrayRef<SourceFile> Files);

} // namespace memshift

#endif // MEMSHIFT_EDIT_UNDOSCRIPT_H
