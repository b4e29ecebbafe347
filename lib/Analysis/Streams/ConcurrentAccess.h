//===- ConcurrentAccess.h - Host accesses that meet running device work ---===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_CONCURRENTACCESS_H
#define MEMSHIFT_ANALYSIS_STREAMS_CONCURRENTACCESS_H

#include "Analysis/Analysis.h"

namespace memshift {

struct Race {
  enum Kind : uint8_t {
    /// The host should have waited.
    MissingWait,
    /// The same, unless the pointers differ at run time.
    PossibleMissingWait,
    /// The two sides mean to see each other's writes as they happen.
    Polling,
    /// A kernel is being recorded, and runs somewhere else.
    Recorded,
    /// Any other use while that may be going on.
    Captured,
  };

  Kind K = MissingWait;
  BufferSet Buffers;
  Location Loc;
};

/// Sorted by place. The missing waits are those of MissingSync.h. For polling,
/// any wait for a stream or an event is taken to be the right one, except where
/// the accesses are volatile.
std::vector<Race> findRaces(Analysis &Facts);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_CONCURRENTACCESS_H
