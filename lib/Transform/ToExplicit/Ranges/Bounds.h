//===- Bounds.h - Bounds on an index over all threads -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An index is a polynomial in *symbols*, which vary within a launch, and in the
// host's values, which do not. Symbols are eliminated one by one, each against
// a fact that bounds it, as in Fourier-Motzkin elimination.
//
// What cannot be proved of the host's values, such as that a sum fits an `int`,
// becomes a *condition*, which the rewritten program tests before the launch.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_BOUNDS_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_BOUNDS_H

#include "Transform/ToExplicit/Ranges/Intervals.h"

namespace memshift::to_explicit {

/// Polynomials in the host's values, none of which may be negative.
using Conditions = std::vector<Polynomial>;

void addConditions(const Conditions &More, Conditions &Into);

/// A value, a bound or a fact that is right if the conditions hold.
struct Provided {
  Polynomial P;
  Conditions If;
};

/// A symbol for one value of one thread, or with IsUniform of all threads. A
/// later one has a greater Number.
Polynomial makeSymbol(ExprPool &Pool, unsigned Number, bool IsUniform = false);
bool hasSymbols(const Polynomial &P);

/// Whether P is not negative where all its factors are large.
bool seemsNotNegative(const Polynomial &P);

/// What is known at one place in a kernel.
class Bounds {
public:
  explicit Bounds(Intervals &Host) : Host(&Host) {}

  void assume(Provided NotNegative);
  /// Upper bounds of P that have no symbols. Those from the innermost tests
  /// come first.
  std::vector<Provided> above(const Polynomial &P) const;
  /// Adds to If what keeps P from being negative here. Fails if nothing does.
  bool require(const Polynomial &NotNegative, Conditions &If) const;

private:
  void eliminate(const Provided &Bound, std::vector<Provided> &Found,
                 unsigned &Budget) const;
  bool requireOfHost(const Polynomial &NotNegative, Conditions &If) const;

  Intervals *Host;
  std::vector<Provided> Known;
};

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_BOUNDS_H
