//===- Legality.h - Why a buffer must stay managed --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_LEGALITY_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_LEGALITY_H

#include "Analysis/Streams/ConcurrentAccess.h"
#include "Analysis/Streams/Threads.h"
#include "Transform/ToExplicit/DeepCopy.h"

namespace memshift::to_explicit {

struct Refusal {
  /// The name of the kind, for tools.
  llvm::StringRef Rule;
  Cause Why;
};

/// The first reason found for each buffer that cannot have two copies.
using Refusals = std::map<BufferId, Refusal>;

void refuse(Refusals &Into, const BufferSet &Buffers, llvm::StringRef Rule,
            const Cause &Why);

Refusals findObstacles(Analysis &Facts, llvm::ArrayRef<Race> Races,
                       const DeepCopies &Given,
                       llvm::ArrayRef<ThreadUse> Threads);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_LEGALITY_H
