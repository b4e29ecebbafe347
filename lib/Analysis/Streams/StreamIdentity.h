//===- StreamIdentity.h - Which streams and events are the same -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_STREAMIDENTITY_H
#define MEMSHIFT_ANALYSIS_STREAMS_STREAMIDENTITY_H

#include "Analysis/Analysis.h"

namespace memshift {

using HandleId = unsigned;

/// Numbers the values of streams and events. Two differ for certain only if
/// each can be traced to a creation of its own, or one is the default stream.
class StreamIdentity {
public:
  static constexpr HandleId DefaultStream = 0;

  explicit StreamIdentity(Analysis &Facts);

  /// A null Value is the default stream.
  HandleId of(const Expr *Value, const ContextPoint &When);
  bool mayBeSame(HandleId A, HandleId B) const;
  /// Whether the default stream may wait for Stream, and Stream for it.
  bool mayBlock(HandleId Stream) const;

private:
  struct Handle {
    /// Where it was created. Empty if that is not known.
    CellSet Cells;
    BaseAndOffset Place;
  };

  Analysis &Facts;
  CellSet Created;
  CellSet Blocking;
  std::vector<Handle> Known{1};
  std::map<ExprKey, HandleId> Ids;
};

bool destroysStream(const Op &O);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_STREAMIDENTITY_H
