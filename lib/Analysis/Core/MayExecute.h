//===- MayExecute.h - What may run a kind of operation ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_CORE_MAYEXECUTE_H
#define MEMSHIFT_ANALYSIS_CORE_MAYEXECUTE_H

#include "Analysis/Core/CallGraph.h"

namespace memshift {

/// Tells what may run an operation of some kind, itself or in what it calls and
/// launches. It looks at each function once, however often it is asked.
class MayExecute {
public:
  MayExecute(const CallGraph &Calls, std::function<bool(const Op &)> Predicate)
      : Calls(Calls), Predicate(std::move(Predicate)) {}

  /// Whether O itself is of that kind.
  bool isIn(const Op &O) const { return Predicate(O); }
  bool in(const Op &O) const;
  bool in(const Stmt &S) const;
  bool in(FunctionId F) const;

private:
  const CallGraph &Calls;
  std::function<bool(const Op &)> Predicate;
  mutable llvm::DenseMap<unsigned, bool> ByComponent;
  mutable llvm::DenseMap<const Stmt *, bool> ByStmt;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_CORE_MAYEXECUTE_H
