//===- Obstacles.h - Why a buffer must stay managed -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_OBSTACLES_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_OBSTACLES_H

#include "Analysis/Handover.h"
#include "Analysis/Ordering.h"
#include "Analysis/Threads.h"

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
                       const Handovers &Given,
                       llvm::ArrayRef<ThreadUse> Threads);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_OBSTACLES_H
