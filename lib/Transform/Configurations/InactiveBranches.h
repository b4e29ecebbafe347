//===- InactiveBranches.h - Buffers that inactive #if branches use --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_INACTIVEBRANCHES_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_INACTIVEBRANCHES_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"
#include "Report/Diagnostic.h"
#include "Transform/Configurations/Variants.h"

namespace memshift {

/// A branch whose builds a rewrite of Buffers could make wrong.
struct HiddenUse {
  OtherBuild Build;
  BufferSet Buffers;
  /// A release build or another architecture takes the branch. No #error may
  /// stop those, so the buffers are to be left alone.
  bool MustBuild = false;
  /// A TrialBuild has shown that the branch needs other edits.
  bool WasTried = false;

  Cause cause() const;
};

/// The branches that, by their code or their macros, reach a buffer or change
/// what its rewrite rests on: a size, a path, a stream or a device. No parse
/// has seen that code, so it is judged by its tokens.
std::vector<HiddenUse> findHiddenUses(Analysis &Facts);

/// Puts an #error in the branch, unless no buffer was converted.
void stopOtherBuild(const Analysis &Facts, const HiddenUse &Use,
                    const BufferSet &Converted, EditSet &Edits);
Diagnostic warningAbout(const Analysis &Facts, const HiddenUse &Use,
                        const BufferSet &Converted);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_INACTIVEBRANCHES_H
