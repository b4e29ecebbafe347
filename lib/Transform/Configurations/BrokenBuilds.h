//===- BrokenBuilds.h - Hints that another build rejects --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_BROKENBUILDS_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_BROKENBUILDS_H

#include "Analysis/Analysis.h"
#include "Transform/Common/Refusals.h"
#include "Transform/Common/Rewrite.h"

namespace memshift {

/// The trials of a rewrite that stops no build. Gives the owners of an edit
/// that does not compile with an inactive branch taken, as one that names a
/// field which that build lacks.
Rejections findBrokenBuilds(Analysis &Facts, const EditSet::Applied &Edits,
                            ProgramLoader Load);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_BROKENBUILDS_H
