//===- CopyPlacement.h - The copies of a plain buffer -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// For a buffer that one variable owns, follows which of its two copies is valid
// along every path, and so finds the copies that the program needs. That fails
// where a copy is due on some paths and would lose data on others, unless one
// at an earlier place brings the paths into step.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_COPYPLACEMENT_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_COPYPLACEMENT_H

#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Transform/ToExplicit/Plain/Slicer.h"

namespace memshift {

/// The allocations that go to one pointer variable, and are freed through it.
struct OwnedBuffer {
  VariableId Var = NoId;
  BufferSet Buffers;
  /// The function within one call of which they live.
  FunctionId Start = NoId;
  /// The size, if it has one value wherever the buffer is used.
  const Expr *Bytes = nullptr;
  /// Whether another pointer could outlive the variable's hold on a block.
  bool HasAliases = false;
};

/// Before or after a statement.
struct Point {
  FunctionId In = NoId;
  const Stmt *At = nullptr;
  bool IsAfter = false;

  Location location() const {
    return IsAfter ? Location{At->Text.Range.File, At->Text.Range.End - 1}
                   : At->Text.Range.begin();
  }
};

struct PlacedCopy {
  enum Kind : uint8_t { Upload, Download, ZeroFill };

  Kind K = Upload;
  Point Where;
  /// In elements. Unset for the whole buffer.
  std::optional<ExprMaterializer::RangeText> Part;
  /// The buffer may not be allocated there.
  bool NeedsGuard = false;
};

struct CopyPlacement {
  /// Those at one point are in the order in which they run.
  std::vector<PlacedCopy> Placed;
  /// Set if there is no schedule.
  std::optional<Cause> Failure;
  /// Set if to decide at run time would move much less.
  std::optional<Cause> Waste;
};

CopyPlacement placeCopies(Analysis &Facts, Slicer &Slices,
                          const OwnedBuffer &Owned);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_COPYPLACEMENT_H
