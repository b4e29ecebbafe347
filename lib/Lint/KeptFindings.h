//===- KeptFindings.h - An unchanged program's findings ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_KEPTFINDINGS_H
#define MEMSHIFT_LINT_KEPTFINDINGS_H

#include "Frontend/Cache/Cache.h"
#include "Lint/Context.h"
#include "Lint/Rule.h"

namespace memshift::lint {

/// The cache's entry for what runRules gives. Its key holds all that the rules
/// can see, so they must not look at the disk.
class KeptFindings {
public:
  KeptFindings(Cache &Kept, const Program &Prog, bool IsWhole,
               const RuleOptions &Options, llvm::ArrayRef<const Rule *> Rules);

  /// A Fix of these tells that there is one, and must not be called.
  std::optional<std::vector<Finding>> find() const;
  void store(llvm::ArrayRef<Finding> Findings) const;

private:
  Cache &Kept;
  Cache::Key Name;
};

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_KEPTFINDINGS_H
