//===- Check.h - The checker of a rewrite's result --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The checker reads the rewritten program and looks for a breach of the rules
// of its rewrite. It is a second opinion, so it uses only the model and
// PointsTo: no other analysis, and nothing that a planner has worked out.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_CHECK_CHECK_H
#define MEMSHIFT_CHECK_CHECK_H

#include "Check/Change.h"

namespace memshift::check {

/// Which rewrite made the edits.
enum class Goal : uint8_t { LintFixes, ToExplicit, ToManaged, Pitch, Prefetch };

/// Empty if the result may be kept. Meant has the names that the planner wrote,
/// and IsWhole is as for PointsTo. If MEMSHIFT_FATAL_CHECKS is set, a planner's
/// bug ends the process.
std::vector<Fault> checkResult(const Change &Made, Goal Wanted,
                               const Intentions &Meant, bool IsWhole);

} // namespace memshift::check

#endif // MEMSHIFT_CHECK_CHECK_H
