//===- OtherBuilds.h - Buffers that inactive #if branches use ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_OTHERBUILDS_H
#define MEMSHIFT_TRANSFORM_OTHERBUILDS_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"
#include "Report/Diagnostic.h"

namespace memshift {

struct HiddenUse {
  const InactiveBranch *Branch = nullptr;
  BufferSet Buffers;
  /// A release build or another architecture takes the branch. No #error may
  /// stop those, so the buffers are to be left alone.
  bool MustBuild = false;

  Cause cause() const {
    return {Branch->Loc,
            "is used in a branch that is not compiled with these flags"};
  }
};

/// The branches that name something through which a buffer can be reached. No
/// parse has seen that code, so it is judged by its identifiers.
std::vector<HiddenUse> findHiddenUses(const Analysis &Facts);

/// Puts an #error in the branch, unless no buffer was converted.
void stopOtherBuild(const Analysis &Facts, const HiddenUse &Use,
                    const BufferSet &Converted, EditSet &Edits);
Diagnostic warningAbout(const Analysis &Facts, const HiddenUse &Use,
                        const BufferSet &Converted);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_OTHERBUILDS_H
