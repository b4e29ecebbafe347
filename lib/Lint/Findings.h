//===- Findings.h - Running rules -------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_FINDINGS_H
#define MEMSHIFT_LINT_FINDINGS_H

#include "Lint/Rule.h"
#include <atomic>

namespace memshift::lint {

/// Sorts by path, place, rule and message. A template or a header gives one
/// finding many times; those become one, which has a fix only if all had.
void sortAndMerge(std::vector<Finding> &Findings,
                  llvm::ArrayRef<SourceFile> Files);

/// The findings of Rules, named, sorted and merged. One with no rule is a
/// warning about the analysis itself. Once IsCancelled is set, there are none.
std::vector<Finding> runRules(llvm::ArrayRef<const Rule *> Rules,
                              Context &Shared,
                              const std::atomic<bool> &IsCancelled);

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_FINDINGS_H
