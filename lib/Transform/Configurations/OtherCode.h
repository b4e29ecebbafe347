//===- OtherCode.h - What planners ask about other builds -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_OTHERCODE_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_OTHERCODE_H

#include "Analysis/Analysis.h"

namespace memshift {

/// Whether another build may read V where this one does not: in an inactive
/// branch, or in an argument that a macro drops here, as in `LOG("%d", n)`.
bool isNamedByOtherBuild(const Program &Prog, const Variable &V);

/// Whether another build may run more code in Later, or between it and the
/// statement before it in its block, as `#ifdef DEBUG` or an empty `LOG(x)`
/// has.
bool hidesCodeUpTo(Analysis &Facts, const Stmt &Later);

/// For a call through `#define ALLOC cudaMallocManaged`, which another build
/// may define otherwise, the name in that definition. Unset unless each use of
/// the macro allocates one of Buffers.
Span allocatorInDefinition(const Analysis &Facts, const CallText &Text,
                           const BufferSet &Buffers);

/// Whether O queries an event or reads its time.
bool looksAtEvents(const Op &O);
/// Whether an inactive branch may do so.
bool otherBuildLooksAtEvents(const Analysis &Facts);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_OTHERCODE_H
