//===- Prover.h - Inequalities of indices -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_SYMBOLIC_PROVER_H
#define MEMSHIFT_ANALYSIS_SYMBOLIC_PROVER_H

#include "Analysis/Symbolic/Polynomial.h"
#include <set>
#include <vector>

namespace memshift {

/// Holds polynomials that are not negative, and derives others. It works on the
/// results of ValueNumbering, in which one name has one value.
class Prover {
public:
  void assume(const Polynomial &NotNegative);
  /// Adds what holds for the remainders and quotients in Goal.
  void describe(const Polynomial &Goal);
  /// The same for those in what is known.
  void describeFacts();
  /// Whether a fact, and not only its type, says that Factor is not negative.
  bool hasSign(const Expr *Factor) const {
    return Signs.contains(keyOf(Factor));
  }
  /// False if no short proof is found.
  bool isNotNegative(const Polynomial &Goal) const;
  bool isBelow(const Polynomial &Value, const Polynomial &Limit) const {
    return isNotNegative(Value) && isNotNegative(Limit - Value - 1);
  }

private:
  bool prove(const Polynomial &Goal, unsigned Depth, unsigned &Budget) const;
  bool isPositive(const Polynomial::Product &Factors) const;

  std::vector<Polynomial> Known;
  /// The factors that are not negative.
  std::set<ExprKey> Signs;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_SYMBOLIC_PROVER_H
