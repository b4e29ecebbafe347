//===- PrefetchHazards.h - Where a prefetch could do harm -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A prefetch changes no byte, but it is a call to CUDA and an item in a stream.
// A stream's callback must not call CUDA, and work on the default stream makes
// all blocking streams wait for each other.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_PAGES_PREFETCHHAZARDS_H
#define MEMSHIFT_ANALYSIS_PAGES_PREFETCHHAZARDS_H

#include "Analysis/Pages/Migration.h"

namespace memshift {

class PrefetchHazards {
public:
  explicit PrefetchHazards(Analysis &Facts);

  bool forbids(const PageNeed &Need);
  /// Whether the default stream can stand in for one that cannot be named.
  bool allowsDefaultStream() const {
    return !MayStall && !MayHaveUnseenStreams;
  }

private:
  /// The functions that may run inside a stream's callback.
  FunctionSet InCallback;
  /// There are several streams, and work on one may wait for something that is
  /// queued later or that the host does later. More order could then deadlock.
  bool MayStall = false;
  bool MayHaveUnseenStreams = false;
  MayExecute Synchronizes;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_PAGES_PREFETCHHAZARDS_H
