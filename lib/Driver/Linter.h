//===- Linter.h - Finds and filters findings --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DRIVER_LINTER_H
#define MEMSHIFT_DRIVER_LINTER_H

#include "Driver/LintRun.h"
#include "Lint/Baseline.h"
#include "Lint/Context.h"
#include "Lint/Fixes.h"

namespace memshift {

/// The part of lint that prints and writes nothing.
class Linter {
public:
  explicit Linter(const LintOptions &Options) : Options(Options) {}

  /// Sets Loaded and Rules.
  llvm::Error open(SessionOptions Sources);
  /// Sets the rest. Without NeedsFixes the findings may come from the cache,
  /// with fixes that cannot be made.
  void check(bool NeedsFixes);
  lint::FixPlan planFixes(llvm::ArrayRef<lint::Finding> Chosen) const;

  const LintOptions &Options;
  Session Loaded;
  std::vector<const lint::Rule *> Rules;
  /// The fixes of Findings refer to it.
  std::optional<lint::Context> Shared;
  /// Less those that are excluded, suppressed or in the baseline.
  std::vector<lint::Finding> Findings;
  /// About the analysis itself.
  std::vector<Diagnostic> Warnings;
  Tally Counts;

private:
  std::vector<lint::Finding> findAll(bool NeedsFixes);

  lint::Baseline Known;
};

} // namespace memshift

#endif // MEMSHIFT_DRIVER_LINTER_H
