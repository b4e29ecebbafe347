//===- Plain.h - Two pointers and ordinary copies ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_PLAIN_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_PLAIN_H

#include "Analysis/Streams/StreamActivity.h"
#include "Edit/Edit.h"
#include "Transform/Common/StatusUse.h"
#include "Transform/ToExplicit/Plain/CopyPlacement.h"

namespace memshift::to_explicit {

/// The proof that a buffer needs no decisions at run time.
struct PlainPlan {
  /// Var is NoId for device-only memory that no one variable owns.
  OwnedBuffer Owned;
  /// If not, the host never touches it, and it becomes device memory alone.
  bool HasTwin = false;
  /// Work on a created stream uses it.
  bool IsOnStream = false;
  /// Its cudaMalloc is to say what to do if the device is full.
  bool MayNotFit = false;
  std::vector<Site> Allocations;
  /// The assignments of null to the variable.
  std::vector<Site> Resets;
  /// The places that name the variable and mean the device's copy.
  std::vector<Span> DeviceNames;
  /// Failure is set if the buffer cannot be plain.
  CopyPlacement Copies;
};

/// Plans for Buffer and the others that go to the same variable, all of which
/// must be among Candidates.
PlainPlan planPlain(Analysis &Facts, Slicer &Slices,
                    const StreamActivity &Activities, BufferId Buffer,
                    const BufferSet &Candidates);

/// Adds the edits of Plan. AllPlain is every buffer that becomes plain. Gives
/// why an edit could not be made.
std::optional<Cause> writePlain(Analysis &Facts, const PlainPlan &Plan,
                                const BufferSet &AllPlain, bool UseRuntime,
                                CheckFinder &Checks, EditSet &Edits);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_PLAIN_H
