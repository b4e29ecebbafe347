//===- ExportFixes.h - Fixes for clang-apply-replacements -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_EXPORTFIXES_H
#define MEMSHIFT_LINT_EXPORTFIXES_H

#include "Lint/Fixes.h"
#include "llvm/Support/Error.h"

namespace memshift::lint {

/// Writes all of Findings to Path, with the edits of Plan.
llvm::Error exportFixes(llvm::StringRef Path, llvm::ArrayRef<Finding> Findings,
                        const FixPlan &Plan, const Program &Prog);

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_EXPORTFIXES_H
