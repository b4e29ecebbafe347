//===- RangeText.h - A kernel's range as source text ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_RANGETEXT_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_RANGETEXT_H

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Transform/ToExplicit/Ranges/Bounds.h"

namespace memshift::to_explicit {

/// Spells polynomials in values that a launch evaluates itself. The text is in
/// 64 bits unless it provably fits an `int`.
class RangeText {
public:
  RangeText(Analysis &Facts, FunctionId In, Location At, Intervals &Limits);

  bool canSpell(const Polynomial &P);
  /// "first, count", for the least of Counts. A count below 1 stands for the
  /// whole buffer, as it comes out unless the conditions hold.
  std::string range(const Polynomial &First, llvm::ArrayRef<Polynomial> Counts,
                    Conditions If);

private:
  std::optional<std::string> factor(const Expr *E);
  bool fitsInt(const Polynomial &P);
  std::string sum(const Polynomial &P, bool KeepsSign);
  std::string condition(const Polynomial &NotNegative);

  const Program &Prog;
  const Function &In;
  ExprMaterializer Names;
  Intervals &Limits;
};

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_RANGETEXT_H
