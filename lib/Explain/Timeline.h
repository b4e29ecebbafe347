//===- Timeline.h - Each buffer's uses, in order ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_EXPLAIN_TIMELINE_H
#define MEMSHIFT_EXPLAIN_TIMELINE_H

#include "Analysis/Analysis.h"
#include "Report/Explanation.h"

namespace memshift {

using Timelines = std::map<BufferId, std::vector<TimelineStep>>;

/// Puts what Uses and Migration have found in the order of the statements and
/// calls.
Timelines traceBuffers(Analysis &Facts);

} // namespace memshift

#endif // MEMSHIFT_EXPLAIN_TIMELINE_H
