//===- CopyRequirements.h - What statements ask of an owned buffer --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_COPYREQUIREMENTS_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_COPYREQUIREMENTS_H

#include "Transform/ToExplicit/Plain/CopyPlacement.h"

namespace memshift {

/// What the code that follows a point asks of the buffer. That code uses it on
/// one side only.
struct CopyRequirement {
  Point Where;
  bool IsDevice = false;
  /// It needs what is in the buffer.
  bool Reads = true;
  bool Writes = false;
  /// All that it writes is a fill, or a copy from host memory.
  bool IsStaging = false;

  struct Piece {
    ExprMaterializer::RangeText Text;
    Mode How = Mode::Read;
  };
  /// If the host uses only these few elements, they can move on their own.
  std::vector<Piece> Pieces;
  /// One is a large record, of which only a part is used.
  bool HasCoarsePieces = false;
  /// It seems to use little of the buffer, but cannot be served in pieces.
  Estimate<bool> IsSurelyPartial;
  Estimate<bool> IsPerhapsPartial;

  /// How often it runs, as a guess from the loops and branches around it.
  double Frequency = 1;
  bool IsInLoop = false;
  /// Its pieces are those of a loop over the buffer, and so are very many.
  bool IsInSweep = false;
};

struct CopyRequirements {
  std::vector<CopyRequirement> Required;
  /// Ways to make a side valid earlier than it must be.
  std::vector<CopyRequirement> Optional;
  /// The functions that hold demands of their own.
  IdSet Entered;
  std::optional<Cause> Failure;
};

/// Puts each demand before the outermost loop or call that is one-sided.
CopyRequirements findCopyRequirements(Analysis &Facts, Slicer &Slices,
                                      const OwnedBuffer &Owned);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_PLAIN_COPYREQUIREMENTS_H
