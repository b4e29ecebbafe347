//===- MustRun.h - Operations that a statement always runs ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_MUSTRUN_H
#define MEMSHIFT_ANALYSIS_MUSTRUN_H

#include "Analysis/Changes.h"
#include "llvm/ADT/STLExtras.h"

namespace memshift {

/// Whether every run of S that reaches its end, in every build, has run an
/// operation of its own that Predicate accepts.
inline bool mustRun(const Stmt &S,
                    llvm::function_ref<bool(const Op &)> Predicate) {
  if (llvm::any_of(
          S.Ops, [&](const Op &O) { return !O.IsConditional && Predicate(O); }))
    return true;
  if (S.K != Stmt::Block && (S.K != Stmt::Loop || S.isLoop()))
    return false;
  for (const Stmt &Child : S.Children) {
    if (mustRun(Child, Predicate))
      return true;
    if (mayLeave(Child))
      break;
  }
  return false;
}

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_MUSTRUN_H
