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
  /// A trial build has shown that the branch needs other edits.
  bool WasTried = false;
  /// These two count only where there is no trial build. See Doubts.
  BufferSet Doubted;
  bool CallsUnknownLibrary = false;
  /// If set, builds that fail this test of an #if have no converted buffer.
  std::string OnlyIf;

  Cause cause() const;
};

/// Each branch that has other code or other macros. Its Buffers are those that
/// it reaches, or whose rewrite rests on what it changes: a size, a path, a
/// stream or a device. No parse has seen that code, so it is judged by its
/// tokens.
std::vector<HiddenUse> findHiddenUses(Analysis &Facts, const Outlines &Sources);

/// Leaves out each of Guards whose builds an earlier one in its file stops, and
/// gives that one its buffers. Other files may be compiled with other flags.
std::vector<HiddenUse> mergeGuards(const Program &Prog, const Outlines &Sources,
                                   std::vector<HiddenUse> Guards);
/// Puts an #error in the branch.
void stopOtherBuild(const Analysis &Facts, const Outlines &Sources,
                    const HiddenUse &Guard, EditSet &Edits);
Diagnostic warningAbout(const Analysis &Facts, const Outlines &Sources,
                        const HiddenUse &Guard);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_INACTIVEBRANCHES_H
