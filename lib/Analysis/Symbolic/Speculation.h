//===- Speculation.h - Loads that may be moved before a statement ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_SYMBOLIC_SPECULATION_H
#define MEMSHIFT_ANALYSIS_SYMBOLIC_SPECULATION_H

#include "Analysis/Analysis.h"
#include <set>

namespace memshift {

/// Whether another configuration or program has its own body for the text of F.
/// That gets F's edits too, so they cannot rely on the values in F.
bool isCompiledTwice(const Analysis &Facts, FunctionId F);

/// Tells whether an expression that a statement might not evaluate can be
/// evaluated before it. `rows[k]` cannot, if a test inside keeps a sentinel out
/// of `k`. Null pointers are left to the guards of ExprMaterializer.
class Speculation {
public:
  Speculation(Analysis &Facts, FunctionId In, const Stmt &Before)
      : Facts(Facts), In(In), Before(Before) {}

  bool isSafe(const Expr *E);
  bool isSafe(const Range &Bytes);
  /// Whether one of Frees may have run by now, in this function or under a
  /// caller.
  bool mayFollow(llvm::ArrayRef<Site> Frees) const;

private:
  bool isDereferenceable(const Expr *Address);
  bool spells(const Expr *Address) const;
  bool mayDangle(const Expr *Pointer) const;
  void anticipate(const Expr *E);
  void anticipate(const Stmt &S);

  Analysis &Facts;
  const FunctionId In;
  const Stmt &Before;
  /// The keys of the objects that Before is sure to use.
  std::optional<std::set<ExprKey>> Anticipated;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_SYMBOLIC_SPECULATION_H
