//===- Hints.h - Removes what converted memory does not need ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_HINTS_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_HINTS_H

#include "Analysis/Streams/StreamActivity.h"
#include "Edit/Edit.h"
#include "Transform/ToExplicit/Legality.h"

namespace memshift::to_explicit {

/// Removes the prefetches and advice for Buffers, which would now fail. Gives
/// the buffers with a hint that cannot be removed.
Refusals removeHints(Analysis &Facts, const StreamActivity &Activities,
                     const BufferSet &Buffers, EditSet &Edits);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_HINTS_H
