//===- BufferCoalescing.h - Two buffers that could be one -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// If a host buffer and a device buffer share one block, each finds there what
// either wrote last. That changes nothing if neither is ever read while the
// other has written something that no copy has brought over.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_BUFFERCOALESCING_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_BUFFERCOALESCING_H

#include "Analysis/Analysis.h"

namespace memshift {

struct Twins {
  BufferId Host = NoId;
  BufferId Device = NoId;
  /// The copies from one to the same place in the other.
  std::vector<Site> Copies;
  /// Set if they cannot share a block.
  std::optional<Cause> Failure;

  /// Which is allocated while the other is not. Both are only with a Failure.
  bool IsHostFirst = false;
  bool IsDeviceFirst = false;
  /// Whether the block can go when that one is freed.
  bool CanEndWithHost = true;
  bool CanEndWithDevice = true;
};

struct Pairings {
  /// Each two that a copy joins, with those that have more copies first.
  std::vector<Twins> Candidates;
  /// For each copy, its destination and source in each context. NoId stands for
  /// memory that is not one buffer.
  std::map<const Op *, std::set<std::pair<BufferId, BufferId>>> Ends;
};

Pairings findTwins(Analysis &Facts, SoundValueNumbering &Proven);

/// Proves the twins that are many pairs of blocks, each in two fields of a
/// record.
void coalesceFields(Analysis &Facts, SoundValueNumbering &Proven,
                    Pairings &Paired);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_BUFFERCOALESCING_H
