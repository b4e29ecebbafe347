//===- Placement.h - Where the host asks for its data -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A need goes before the outermost loop or call in which the device leaves the
// buffer alone, if the pointer can be named there. Where no statement can
// precede the access, the need wraps the access itself.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_PLACEMENT_H
#define MEMSHIFT_ANALYSIS_PLACEMENT_H

#include "Analysis/Naming.h"

namespace memshift {

/// A statement of its own, before another.
struct HostNeed {
  FunctionId In = NoId;
  const Stmt *Before = nullptr;
  /// Its Root and Part can be named there.
  Use What;
  /// If set, they may be evaluated only if this count of turns is positive.
  std::optional<Polynomial> Turns;
};

/// A call around a part of an expression.
struct InlineNeed {
  FunctionId In = NoId;
  Span Around;
  /// Whether the text is an object, not a pointer.
  bool IsObject = false;
  /// Whether only that object is needed, not the whole buffer.
  bool IsOneObject = false;
  Use What;
};

struct Placement {
  std::vector<HostNeed> Needs;
  std::vector<InlineNeed> InlineNeeds;
  /// The accesses for which there is no place.
  std::vector<std::pair<BufferSet, Cause>> Failures;
};

Placement placeHostNeeds(Analysis &Facts, const BufferSet &Buffers);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_PLACEMENT_H
