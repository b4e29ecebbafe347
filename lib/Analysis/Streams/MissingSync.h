//===- MissingSync.h - Uses of memory that lack their wait ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_MISSINGSYNC_H
#define MEMSHIFT_ANALYSIS_STREAMS_MISSINGSYNC_H

#include "Analysis/Analysis.h"

namespace memshift {

struct MissingWait {
  /// What meets the running work.
  enum Kind : uint8_t { HostAccess, OtherWork, Release };

  Kind K = HostAccess;
  /// The use, or the call that leads to it. The read of a variable by its name
  /// has no operation.
  Site At;
  /// Of the innermost of the user's operations that makes the use.
  Location Loc;
  bool Writes = false;
  BufferSet Buffers;
  /// The launch, library call or copy that may still be running.
  Site Work;
  /// The calls that lead to At and not to Work, innermost first.
  std::vector<Site> Calls;
  /// The last `if` at which the work's path has gone around a wait, if any.
  const Stmt *Bypass = nullptr;
  /// Otherwise the two pointers may differ at run time.
  bool IsSameMemory = false;
  /// No earlier use of this Kind has met that work.
  bool IsFirst = false;
  /// The work may not be on the current device.
  bool IsElsewhere = false;
};

/// Follows the order that streams and events give, on the paths that can
/// happen. Where two of them cannot be
/// told apart, a wait is taken to be the right one, so a missing wait is
/// overlooked sooner than made up. Polling is not a missing wait.
std::vector<MissingWait> findMissingWaits(Analysis &Facts);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_MISSINGSYNC_H
