//===- StridedRange.h - Columns, and bounds from a buffer -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A Range is one run of bytes, in terms that no device work can change. This is
// the bound for what that leaves out: `grid[y * w]` over y, `queue[i]` for
// `i < *count`, and the iterators of a standard algorithm.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_USES_STRIDEDRANGE_H
#define MEMSHIFT_ANALYSIS_USES_STRIDEDRANGE_H

#include "Analysis/Uses/UseAnalysis.h"

namespace memshift {

/// Rows like Row, each Stride bytes after the last. Stride may be negative.
struct StridedRange {
  Range Row;
  Polynomial Stride;
  /// There are Span / Step rows, rounded up.
  Polynomial Span = 1;
  Polynomial Step = 1;
  /// Every byte is used. It may be empty all the same.
  bool IsSure = false;

  /// The Part of U, which must be set.
  static StridedRange of(const BufferUse &U);

  bool operator==(const StridedRange &) const = default;
  /// False in doubt.
  bool covers(const StridedRange &Other) const {
    return std::tie(Stride, Span, Step) ==
               std::tie(Other.Stride, Other.Span, Other.Step) &&
           Row.hull(Other.Row) == Row;
  }
  bool isFlat() const { return Span == 1 && Step == 1; }
  /// Whether the gaps seem wide enough for 2D copies to pay.
  bool hasWideGaps() const;
  bool anyFactor(llvm::function_ref<bool(const Expr *)> Predicate) const;
  /// As Polynomial::rewrite. A factor may be a pointer, which counts as its
  /// address, so that `(p + n) - p` comes to a number.
  std::optional<StridedRange>
  rewrite(ExprPool &Pool,
          llvm::function_ref<const Expr *(const Expr *)> Replace) const;
  /// Whether a pointer is left among the factors.
  bool hasAddress() const;
};

/// The value of an integer, or the address that a pointer holds.
std::optional<Polynomial> numberOf(const Expr *E, ExprPool &Pool);

/// The values of a loop's counter: `for (i = First; i < First + Span; i +=
/// Step)`.
struct CounterValues {
  ExprKey Counter;
  Polynomial First;
  Polynomial Span;
  Polynomial Step = 1;
  bool HasPositiveStep = true;
  /// The counter is a pointer that goes through Span one element at a time.
  bool IsCursor = false;
  /// The loop makes a whole turn for each of them.
  bool AreAllTaken = false;
};

/// What Turn covers over all of Values, if that has this form.
std::optional<StridedRange> repeat(StridedRange Turn,
                                   const CounterValues &Values);

/// Whether only the device could change the value of E in Region.
bool isInvariantOnHost(const Expr *E, const ModSet &Region,
                       const PointsTo &Pointers, const ModAnalysis &Mods);

/// Without Rows, U loses its Path too, which may have led to the first row.
void setRows(BufferUse &U, std::optional<StridedRange> Rows);

/// Puts the steps of Pointer before the Path of U, whose Root it is to replace.
void extendPath(BufferUse &U, const Expr *Pointer);

/// Gives Rows to those of Uses that a standard algorithm makes through its
/// iterators. Uses is the summary of the library's function F.
void boundByIterators(UseList &Uses, FunctionId F, const PointsTo &Pointers,
                      UseAnalysis &Callees);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_USES_STRIDEDRANGE_H
