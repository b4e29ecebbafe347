//===- TrialBuilds.h - Other builds that can be parsed too ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Tokens tell only so much about an inactive branch. So the program is also
// parsed with the conditions forced that lead to it, and planned again.
//
// A suspect, which is a branch whose tokens bear on a converted buffer, is
// cleared if the edits are proved to suit that plan, and compile in that build.
// So they must in each combination with the suspects cleared before. Any other
// branch is held against the buffers whose plan differs. Where no trial can be
// made, a suspect stays one, and the Doubts about any branch count against it.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_TRIALBUILDS_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_TRIALBUILDS_H

#include "Transform/Common/Refusals.h"
#include "Transform/Common/Rewrite.h"
#include "Transform/Configurations/PlanComparison.h"

namespace memshift {

/// Plans the same rewrite for the Other build, and gives that to Compare.
using TrialPlanner = llvm::function_ref<void(
    const Program &Other,
    llvm::function_ref<void(const PlannedBuild &)> Compare)>;

struct TrialResults {
  /// The branches that still bear on buffers.
  std::vector<HiddenUse> Remaining;
  /// If there are any, these buffers must become tracked for Remaining to hold.
  Rejections ToTrack;
  /// A branch was cleared, so other edits need new trials.
  bool RestsOnPlan = false;
  /// How many of Remaining the tried edits stop.
  size_t Stopped = 0;
};

TrialResults tryOtherBuilds(const PlannedBuild &Ours, ProgramLoader Load,
                            TrialPlanner Plan);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_TRIALBUILDS_H
