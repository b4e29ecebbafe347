//===- Diff.h - Unified diffs -----------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_EDIT_DIFF_H
#define MEMSHIFT_EDIT_DIFF_H

#include "Edit/Edit.h"
#include "Model/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <string>

namespace memshift {

/// The diff of one file, or nothing if the texts are equal. Every byte is kept,
/// so `git apply` and `patch -p1` turn Before into After exactly.
std::string unifiedDiff(llvm::StringRef Path, llvm::StringRef Before,
                        llvm::StringRef After);

struct Patch {
  /// The folder to apply it in.
  std::string Root;
  std::string Text;
};

/// Neither git nor patch takes a path that leaves the folder it runs in, so the
/// root is the nearest one, from WorkingFolder up, that holds all the changes.
Patch makePatch(llvm::ArrayRef<SourceFile> Files,
                llvm::ArrayRef<RewrittenFile> Changed,
                llvm::StringRef WorkingFolder);

} // namespace memshift

#endif // MEMSHIFT_EDIT_DIFF_H
