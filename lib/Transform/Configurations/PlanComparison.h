//===- PlanComparison.h - Whether edits suit another build ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_PLANCOMPARISON_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_PLANCOMPARISON_H

#include "Edit/Edit.h"
#include "Transform/Configurations/InactiveBranches.h"
#include <functional>

namespace memshift {

/// One build's analysis, and the edits that were planned on it.
struct PlannedBuild {
  Analysis &Facts;
  const Outlines &Sources;
  llvm::ArrayRef<HiddenUse> Hidden;
  /// The converted buffers for which a branch needs an #error.
  std::function<BufferSet(const HiddenUse &)> GuardedIn;
  EditSet::Applied Edits;
  BufferSet Converted;
  /// The buffers whose edits leave it to the runtime what to copy and when, and
  /// do nothing to other memory.
  BufferSet Tracked;
  /// The other converted buffers that could have such edits.
  BufferSet Trackable;
};

/// The buffers of To that the same text allocates as Buffers in From.
BufferSet counterparts(const BufferSet &Buffers, const Analysis &From,
                       const Analysis &To);
/// The same file in another build, or NoId.
FileId counterpart(FileId File, const Program &From, const Program &To);

/// The buffers that Ours is seen to edit otherwise than Theirs needs. A plan
/// that merely lacks uses of buffers shows no such fault.
BufferSet plannedOtherwise(const PlannedBuild &Ours,
                           const PlannedBuild &Theirs);

/// The buffers for which Ours edits text that both builds compile, where Theirs
/// needs no such edit.
BufferSet withSpareEdits(const PlannedBuild &Ours, const PlannedBuild &Theirs);

/// Proves that Ours suits Theirs: it has each edit that Theirs needs, and its
/// others do no harm there. Gives nothing if there is no proof, and otherwise
/// the buffers that must become tracked before it can be finished.
std::optional<BufferSet> proveSuitable(const PlannedBuild &Ours,
                                       const PlannedBuild &Theirs);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_PLANCOMPARISON_H
