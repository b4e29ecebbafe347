//===- Upgrade.h - Hints that compile on CUDA 12 and 13 ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_PREFETCH_UPGRADE_H
#define MEMSHIFT_TRANSFORM_PREFETCH_UPGRADE_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"
#include "Report/Diagnostic.h"

namespace memshift {

/// Whether At is a prefetch or advice that some release of CUDA 12 or 13 lacks,
/// with no #if on the release around it.
bool needsUpgrade(const Program &Prog, const Site &At);
/// Whether the source spells the name of the call, so that it can be changed.
bool canUpgrade(const Program &Prog, const Hint &Given);
/// Renames the call to a function that picks the right form, and defines that
/// function in the same file.
void upgradeHint(const Program &Prog, const Site &At, EditSet &Edits);

/// Upgrades all that need it, and warns of those that it cannot.
void upgradeHints(Analysis &Facts, EditSet &Edits,
                  std::vector<Diagnostic> &Warnings);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_PREFETCH_UPGRADE_H
