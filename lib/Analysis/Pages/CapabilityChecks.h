//===- CapabilityChecks.h - Tests of concurrentManagedAccess ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_PAGES_CAPABILITYCHECKS_H
#define MEMSHIFT_ANALYSIS_PAGES_CAPABILITYCHECKS_H

#include "Analysis/Analysis.h"
#include "llvm/ADT/DenseSet.h"

namespace memshift {

/// Follows the answer to an QueryConcurrentAccess through variables, fields,
/// arguments and results.
class CapabilityChecks {
public:
  explicit CapabilityChecks(const Analysis &Facts);

  /// Whether the condition of If depends on that answer. Of another statement,
  /// whether its own operations do.
  bool isTest(const Stmt &If) const { return Dependent.contains(&If); }
  /// Whether that arm of a test is sure to be taken where the answer is no.
  bool isTakenWithout(const Stmt &If, unsigned Arm) const;

private:
  bool isAnswer(const Expr *Value) const;
  bool holdsAnswer(const Expr *Value) const;
  /// Gives whether it learnt something.
  bool spread(FunctionId In, const Stmt &S, bool IsUnderTest);

  const Analysis &Facts;
  CellSet Answers;
  /// Those that hold the answer as it was given, and not its opposite.
  CellSet Unchanged;
  IdSet Answering;
  llvm::DenseSet<const Stmt *> Dependent;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_PAGES_CAPABILITYCHECKS_H
