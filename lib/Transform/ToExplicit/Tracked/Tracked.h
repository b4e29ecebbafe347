//===- Tracked.h - Calls that let the runtime decide ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_TRACKED_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_TRACKED_H

#include "Transform/ToExplicit/Tracked/RewriteContext.h"

namespace memshift::to_explicit {

/// Adds the edits that hand the buffers to the runtime.
void writeTracked(RewriteContext &Out, bool UsesPool);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_TRACKED_H
