//===- TrialBuilds.h - Other builds that can be parsed too ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Tokens tell only so much about an inactive branch. So the program is also
// parsed with that branch taken, and planned again. If that plan asks for
// nothing that this build's edits lack, the edits suit both builds.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_TRIALBUILDS_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_TRIALBUILDS_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"
#include "Transform/Configurations/Variants.h"

namespace memshift {

/// The program with the conditions forced that lead to an inactive branch.
struct TrialBuild {
  OtherBuild Build;
  /// All text keeps its offset.
  std::vector<RewrittenFile> Files;
};

/// One for each condition, as far as the limit on parses allows. A condition is
/// left out if it leads to a branch that starts at one of Settled.
std::vector<TrialBuild> findTrialBuilds(Analysis &Facts,
                                        const std::set<Location> &Settled);

/// One build's analysis, and the edits that were planned on it.
struct PlannedBuild {
  Analysis &Facts;
  EditSet::Applied Edits;
};

/// The buffers that Ours edits otherwise than Theirs needs. It is empty if
/// Theirs merely lacks uses of buffers, since a leaner plan proves no fault.
BufferSet plannedOtherwise(const PlannedBuild &Ours,
                           const PlannedBuild &Theirs);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_TRIALBUILDS_H
