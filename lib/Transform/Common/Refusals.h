//===- Refusals.h - Why buffers are left alone ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_REFUSALS_H
#define MEMSHIFT_TRANSFORM_COMMON_REFUSALS_H

#include "Analysis/Core/PointsTo.h"

namespace memshift {

struct Refusal {
  /// The name of the kind, for tools.
  llvm::StringRef Rule;
  Cause Why;
};

/// The first reason that was found for each buffer.
using Refusals = std::map<BufferId, Refusal>;

inline void refuse(Refusals &Into, const BufferSet &Buffers,
                   llvm::StringRef Rule, const Cause &Why) {
  for (const BufferId Buffer : Buffers)
    Into.try_emplace(Buffer, Refusal{Rule, Why});
}

/// What went wrong in one attempt at a rewrite, and for which buffers. These
/// may still be rewritten in a simpler form.
using Rejections = std::vector<std::pair<BufferSet, Cause>>;

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_REFUSALS_H
