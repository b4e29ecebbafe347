//===- TwinFields.h - Two fields that always hold twins ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_TWINFIELDS_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_TWINFIELDS_H

#include "Analysis/Analysis.h"

namespace memshift {

/// A field that holds host blocks and one that holds device blocks, which are
/// allocated together. Each array has the host's, then the device's.
class TwinFields {
public:
  /// Two allocations of one size, one after the other, into one record.
  struct Pair {
    std::array<BufferId, 2> Buffers;
    std::array<const Expr *, 2> Fields;
    std::array<const Stmt *, 2> Statements;
    /// The later allocation, and the size as a value there.
    Site Second;
    Polynomial Bytes;

    bool isHostFirst() const { return Statements[0] < Statements[1]; }
    const Expr *record() const { return Fields[0]->base(); }
  };

  TwinFields(Analysis &Facts, SoundValueNumbering &Proven)
      : Facts(Facts), Proven(Proven), Pointers(Facts.Pointers) {}

  /// Whether At copies between the same offsets of those fields of one record,
  /// which are sure to hold two blocks that were allocated together.
  bool joinsTwins(const Site &At) const;
  /// Whether such a copy is of all their bytes.
  bool isWhole(const Site &Copy) const;

  std::vector<Pair> Pairs;
  std::array<BufferSet, 2> Buffers;

private:
  bool copiesBoth(const Site &At, bool IsDevice) const;
  bool staysPaired(CellSet Cells, bool IsDevice) const;
  bool isSameRecord(const Expr *A, const Expr *B, const Site &At) const;
  bool isSetOnlyWithTwins(const Expr *Field) const;
  bool isStoredWith(const Pair &Made, const Site &Store) const;
  const Expr *valueWhenMade(const Pair &Made, const Expr *Field) const;

  Analysis &Facts;
  SoundValueNumbering &Proven;
  const PointsTo &Pointers;
};

std::vector<TwinFields> findTwinFields(Analysis &Facts,
                                       SoundValueNumbering &Proven);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_TWINFIELDS_H
