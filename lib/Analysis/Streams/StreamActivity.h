//===- StreamActivity.h - What the streams may be doing ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A may-analysis of the whole program's streams, whatever buffers they use. It
// tells where a blocking call cannot be inserted, and where the order that a
// removed call imposed could matter.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_STREAMACTIVITY_H
#define MEMSHIFT_ANALYSIS_STREAMS_STREAMACTIVITY_H

#include "Analysis/Analysis.h"

namespace memshift {

struct Activity {
  /// A created stream has work that another created stream could overtake.
  bool OnCreated = false;
  /// The default stream has work that the host has not waited for.
  bool OnDefault = false;
  /// A kernel, a callback or a stream may be waiting for a signal from the
  /// host.
  bool IsGated = false;
  /// A kernel's `printf` may be pending, in a program whose host writes output
  /// at such a time.
  bool HoldsOutput = false;
  /// The most captures that may be under way.
  uint8_t Captures = 0;

  /// A blocking call on the default stream would fail, never return, or reorder
  /// the output.
  bool forbidsBlocking() const {
    return Captures != 0 || IsGated || HoldsOutput;
  }
  void join(const Activity &Other);
  bool operator==(const Activity &) const = default;
};

class StreamActivity {
public:
  /// Polled is the buffers that host and device use to signal to each other.
  StreamActivity(Analysis &Facts, const BufferSet &Polled);

  Activity before(const Stmt &S) const { return find(Before, &S); }
  Activity after(const Stmt &S) const { return find(After, &S); }
  Activity before(const Op &O) const { return find(Before, &O); }

private:
  class Solver;
  using States = llvm::DenseMap<const void *, Activity>;

  Activity find(const States &Known, const void *Place) const;

  States Before;
  States After;
  /// What other threads may be doing at any moment.
  Activity Background;
  bool HostWritesFirst = false;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_STREAMACTIVITY_H
