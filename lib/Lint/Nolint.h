//===- Nolint.h - Comments that silence findings ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_NOLINT_H
#define MEMSHIFT_LINT_NOLINT_H

#include "Lint/Rule.h"

namespace memshift::lint {

/// Removes the findings that clang-tidy's comments cover, and counts them. One
/// that an unclosed block was meant to cover gains a note.
unsigned dropSuppressed(std::vector<Finding> &Findings,
                        llvm::ArrayRef<SourceFile> Files);

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_NOLINT_H
