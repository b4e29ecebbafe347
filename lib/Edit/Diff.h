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
#include <vector>

namespace memshift {

/// Each line keeps its end, so one that lacks it differs from one that has it.
std::vector<llvm::StringRef> splitLines(llvm::StringRef Text);

/// The old lines [OldBegin, OldEnd) become the new lines [NewBegin, NewEnd).
struct LineChange {
  int OldBegin;
  int OldEnd;
  int NewBegin;
  int NewEnd;
};

std::vector<LineChange> findChanges(llvm::ArrayRef<llvm::StringRef> Old,
                                    llvm::ArrayRef<llvm::StringRef> New);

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
