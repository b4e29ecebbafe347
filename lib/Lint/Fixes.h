//===- Fixes.h - Choosing the fixes that can be made together ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_FIXES_H
#define MEMSHIFT_LINT_FIXES_H

#include "Lint/Rule.h"
#include "Transform/Common/Rewrite.h"

namespace memshift::lint {

struct FixPlan {
  /// Has no conflicts, compiles, and has passed the checker.
  EditSet::Applied Result;
  /// By the index of each finding whose fix is in Result, where it edits.
  std::map<unsigned, std::vector<Location>> Taken;
  /// A note for each fix that was left out.
  std::vector<Diagnostic> Dropped;
};

/// Takes each fix whole or not at all. Of two that exclude each other, the
/// earlier wins.
FixPlan planFixes(llvm::ArrayRef<Finding> Findings, const Program &Prog,
                  llvm::function_ref<bool(llvm::StringRef Path)> IsExcluded,
                  ProgramLoader Load);

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_FIXES_H
