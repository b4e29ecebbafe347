//===- OpenMacros.h - Statements that a build may replace -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A macro is open if the source has only a default for it, under #ifndef, or if
// -D defines it. No text shows what another build makes of it, so as a
// statement it may do anything with its arguments.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PITCH_OPENMACROS_H
#define MEMSHIFT_TRANSFORM_PITCH_OPENMACROS_H

#include "Transform/Configurations/InactiveBranches.h"

namespace memshift::pitch {

/// Whether such a statement may change an integer that a proof rests on.
bool hasOpenStatement(const Program &Prog);
/// Adds the builds in which one may index an array as if it were dense.
void addOpenMacroUses(Analysis &Facts, const Outlines &Sources,
                      std::vector<HiddenUse> &Uses);

} // namespace memshift::pitch

#endif // MEMSHIFT_TRANSFORM_PITCH_OPENMACROS_H
