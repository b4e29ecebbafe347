//===- Legality.h - Why a buffer must stay managed --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_LEGALITY_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_LEGALITY_H

#include "Analysis/Streams/ConcurrentAccess.h"
#include "Analysis/Streams/Threads.h"
#include "Transform/Common/Refusals.h"
#include "Transform/ToExplicit/DeepCopy.h"

namespace memshift::to_explicit {

Refusals findObstacles(Analysis &Facts, llvm::ArrayRef<Race> Races,
                       const DeepCopies &Given,
                       llvm::ArrayRef<ThreadUse> Threads);

/// Whether the call at At can become one to the runtime, which is host code.
bool isHostCall(const Program &Prog, const Site &At);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_LEGALITY_H
