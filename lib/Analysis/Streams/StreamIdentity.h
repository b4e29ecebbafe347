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
  /// Stands for any handle, so two of these need not be the same.
  static constexpr HandleId AnyHandle = 1;
  /// The same, for the streams that unseen code uses.
  static constexpr HandleId ForeignStream = 2;

  StreamIdentity(Analysis &Facts, ValueNumbering &Values);
  explicit StreamIdentity(Analysis &Facts)
      : StreamIdentity(Facts, Facts.Values) {}

  /// A null Value is the default stream.
  HandleId of(const Expr *Value, const ContextPoint &When);
  /// The result of ValueNumbering, or null for the three constants.
  const Expr *valueOf(HandleId Id) const { return Known[Id].Value; }

  /// Whether Id is the same handle wherever it occurs. That of `streams[i]`, or
  /// of a variable that a loop assigns, is another on each turn.
  bool isUnique(HandleId Id) const;
  bool mayBeSame(HandleId A, HandleId B) const;
  /// Unlike mayBeSame, this allows for a creation that is skipped, as in
  /// `cudaStream_t s = 0; if (overlap) cudaStreamCreate(&s);`.
  bool mayBeDefault(const Stream &On, const ContextPoint &When);
  /// Whether the default stream may wait for Stream, and Stream for it.
  bool mayBlock(HandleId Stream) const;

private:
  struct Handle {
    const Expr *Value = nullptr;
    /// Where it was created. Empty if that is not known.
    CellSet Cells;
    BaseAndOffset Place;
  };

  Analysis &Facts;
  ValueNumbering &Values;
  CellSet Created;
  CellSet Blocking;
  /// The places that hold the default stream until a creation has run.
  CellSet Nullable;
  std::vector<Handle> Known = std::vector<Handle>(ForeignStream + 1);
  std::map<ExprKey, HandleId> Ids;
};

bool destroysStream(const Op &O);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_STREAMIDENTITY_H
