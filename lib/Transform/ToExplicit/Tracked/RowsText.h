//===- RowsText.h - The arguments of a need for rows or a member *- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_ROWSTEXT_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_ROWSTEXT_H

#include "Analysis/Symbolic/ExprMaterializer.h"

namespace memshift {

struct RowsText {
  /// The Root, or a member or a row of it: `s->table`.
  std::string Pointer;
  bool IsRoot = true;
  /// The first row, in elements of Pointer.
  ExprMaterializer::RangeText Row;
  /// Both are empty if there is one row.
  std::string Pitch;
  std::string Rows;
};

/// Spells the Rows of U with no size or offset in bytes, which would go stale
/// when a type changes. Leaves Names as it was if that fails.
std::optional<RowsText> spellRows(const BufferUse &U, ExprMaterializer &Names,
                                  ExprPool &Pool, bool IsC);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_TRACKED_ROWSTEXT_H
