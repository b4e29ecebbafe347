//===- CallContexts.h - Operations in their calling contexts ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_DATAFLOW_CALLCONTEXTS_H
#define MEMSHIFT_ANALYSIS_DATAFLOW_CALLCONTEXTS_H

#include "Analysis/Analysis.h"

namespace memshift {

/// Bounds the work of an analysis that runs a function once for each chain of
/// calls to it, of which there can be exponentially many. All chains are
/// followed until the work is some multiple of the program's size. After that,
/// each function is still followed for its first few, so the work stays linear
/// and no code goes unread.
class ContextBudget {
public:
  ContextBudget(const Analysis &Facts, Precision Level);

  bool admits(FunctionId F) const;
  void enter(FunctionId F);
  /// For a step that costs as much as several operations.
  void spend(size_t Operations) { OperationsLeft -= int64_t(Operations); }

private:
  struct Account {
    size_t Operations = 0;
    size_t Entries = 0;
  };

  std::vector<Account> Accounts;
  int64_t OperationsLeft;
};

/// Visits each operation that Wanted finds once for each chain of calls and
/// launches that leads to it, in the order of the text. It does not follow a
/// recursive call, or one that is past the ContextBudget. Those calls go to
/// Skipped.
void forEachContext(
    Analysis &Facts, const MayExecute &Wanted,
    llvm::function_ref<void(const ContextPoint &)> Visit,
    llvm::function_ref<void(const Site &)> Skipped = [](const Site &) {});

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_DATAFLOW_CALLCONTEXTS_H
