//===- AcquirePlacement.h - Where the host asks for its data ----*- C++ -*-===//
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

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_ACQUIREPLACEMENT_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_ACQUIREPLACEMENT_H

#include "Analysis/Symbolic/ExprMaterializer.h"

namespace memshift {

/// A statement of its own, before another.
struct HostAcquire {
  FunctionId In = NoId;
  const Stmt *Before = nullptr;
  /// Its Root can be named there. So can its Rows if set, and else its Part.
  BufferUse What;
  /// If set, they may be evaluated only if this count of turns is positive.
  std::optional<Polynomial> Turns;
};

/// A call around a part of an expression.
struct InlineAcquire {
  Site At;
  Span Around;
  /// Whether the text is an object, not a pointer.
  bool IsObject = false;
  /// Whether only that object is needed, not the whole buffer.
  bool IsOneObject = false;
  BufferUse What;
};

/// An access for whose pointer there is no text, or no place.
struct UnplacedAcquire {
  Site At;
  BufferUse What;
};

struct AcquirePlacement {
  std::vector<HostAcquire> Needs;
  std::vector<InlineAcquire> InlineAcquires;
  std::vector<UnplacedAcquire> Unplaced;
  /// Other buffers that hold the bound of a range. It could be read ahead of
  /// its loop if they were tracked.
  BufferSet Bounding;
};

/// The needs of Simple have no Rows, and call no getter.
AcquirePlacement placeHostAcquires(Analysis &Facts, const BufferSet &Buffers,
                                   const BufferSet &Simple);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_ACQUIREPLACEMENT_H
