//===- Threads.h - Buffers that several host threads use --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_THREADS_H
#define MEMSHIFT_ANALYSIS_STREAMS_THREADS_H

#include "Analysis/Analysis.h"

namespace memshift {

struct ThreadUse {
  Location Loc;
  /// All that the threads use.
  BufferSet Buffers;
  /// Those that one may use on the host while another gives them to the device.
  BufferSet Contested;
  BufferSet GivenToDevice;
  /// Otherwise it is an OpenMP region.
  bool IsSpawned = false;
};

std::vector<ThreadUse> findThreadUses(Analysis &Facts);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_THREADS_H
