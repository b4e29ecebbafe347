//===- OtherBuilds.h - What a range may rely on in every build --*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_OTHERBUILDS_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_OTHERBUILDS_H

#include "Analysis/Analysis.h"

namespace memshift::to_explicit {

/// Whether no macro or `#if` gives the program another build.
bool hasOneBuild(const Program &Prog);

/// The value of a Named that no other build, and with IsGeneric no other
/// instantiation, changes.
std::optional<int64_t> settledValue(const Program &Prog, const Expr *Named,
                                    bool IsGeneric);

/// Whether other builds differ, in a launch and in all that it runs, only by
/// numbers that have no settledValue, and by floating-point types.
bool isAlikeInAllBuilds(Analysis &Facts, const Site &Launched);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_RANGES_OTHERBUILDS_H
