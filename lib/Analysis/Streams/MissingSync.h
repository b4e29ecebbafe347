//===- MissingSync.h - Host accesses that lack their wait -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_MISSINGSYNC_H
#define MEMSHIFT_ANALYSIS_STREAMS_MISSINGSYNC_H

#include "Analysis/Analysis.h"

namespace memshift {

struct MissingWait {
  /// The access, or the call that leads to it.
  Site At;
  /// The innermost of the user's operations that makes the access.
  const Op *Touch = nullptr;
  bool Writes = false;
  BufferSet Buffers;
  /// The launch, library call or copy that may still be running.
  Site Work;
  /// Otherwise the two pointers may differ at run time.
  bool IsSameMemory = false;
  /// No earlier access has met that work.
  bool IsFirst = false;
};

/// Follows the order that streams and events give. Where two of them cannot be
/// told apart, a wait is taken to be the right one, so a missing wait is
/// overlooked sooner than made up. Polling is not a missing wait.
std::vector<MissingWait> findMissingWaits(Analysis &Facts);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_MISSINGSYNC_H
