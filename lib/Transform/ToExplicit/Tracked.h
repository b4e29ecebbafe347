//===- Tracked.h - Calls that let the runtime decide ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_H

#include "Edit/Edit.h"
#include "Transform/ToExplicit/Obstacles.h"

namespace memshift::to_explicit {

/// Adds the edits that hand Buffers to the runtime. Gives the buffers for which
/// an edit could not be made.
Refusals writeTracked(Analysis &Facts, const BufferSet &Buffers,
                      EditSet &Edits);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_H
