//===- Offsets.h - Pointers that lie before their buffer --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_OFFSETS_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_OFFSETS_H

#include "Transform/ToExplicit/Legality.h"

namespace memshift::to_explicit {

/// The runtime finds a buffer by a pointer into it. Gives those of Buffers for
/// which the program keeps a pointer such as `p - lo`, to index from `lo`.
Refusals findPointersBeforeStart(Analysis &Facts, const BufferSet &Buffers);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_OFFSETS_H
