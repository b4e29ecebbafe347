//===- Intervals.h - Numeric bounds of a launch's values --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_INTERVALS_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_INTERVALS_H

#include "Analysis/Analysis.h"

namespace memshift::to_explicit {

/// Both ends are included. A double is exact for the numbers that decide.
struct Interval {
  double Low = 0;
  double High = 0;

  bool isWithin(Interval Other) const {
    return Other.Low <= Low && High <= Other.High;
  }
};

inline constexpr Interval IntValues{INT32_MIN, INT32_MAX};
inline constexpr Interval UnsignedValues{0, UINT32_MAX};

/// Bounds the host's integers at a launch, in every build: by their types, by
/// constants, by definitions, and by the loops that count them. blockDim and
/// gridDim are those of a launch that succeeds.
class Intervals {
public:
  Intervals(Analysis &Facts, const Site &Launched)
      : Facts(Facts), At(Launched) {}

  Interval of(const Polynomial &P);

private:
  Interval of(const Expr *E);
  Interval ofOperator(const Expr *E);
  Interval ofShape(Coordinate Which);
  std::optional<Interval> ofVariable(VariableId Var);

  Analysis &Facts;
  const Site At;
  std::map<VariableId, std::optional<Interval>> ByVariable;
};

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_INTERVALS_H
