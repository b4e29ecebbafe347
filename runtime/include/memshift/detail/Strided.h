//===- Strided.h - Rows of bytes at equal distances -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_STRIDED_H
#define MEMSHIFT_DETAIL_STRIDED_H

#include "Support.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// The vendors' 2D copies take no pitch from here on.
constexpr ptrdiff_t PitchLimit = ptrdiff_t(1) << 31;
/// A row of a 2D copy takes about as long as this many bytes of a flat one.
constexpr ptrdiff_t RowCostBytes = 256;

/// A column or a rectangle: RowCount rows that ascend and do not overlap.
struct Strided {
  /// Negative if the first rows lie before the arena.
  ptrdiff_t Start;
  ptrdiff_t RowBytes;
  ptrdiff_t RowPitch;
  ptrdiff_t RowCount;

  static Strided of(Range Part) {
    const auto Bytes = static_cast<ptrdiff_t>(Part.bytes());
    return Strided{static_cast<ptrdiff_t>(Part.Begin), Bytes, Bytes, 1};
  }

  ptrdiff_t stop() const {
    return Start + (RowCount - 1) * RowPitch + RowBytes;
  }
  Range hull() const {
    return Range{static_cast<size_t>(Start), static_cast<size_t>(stop())};
  }
  size_t bytes() const { return static_cast<size_t>(RowBytes * RowCount); }

  /// The rows that lie wholly in Part. There may be none.
  Strided within(Range Part) const {
    const Strided Bounds = of(Part);
    const ptrdiff_t First = rowsBefore(Bounds.Start);
    const ptrdiff_t Last = rowsBefore(Bounds.stop() - RowBytes + 1);
    return Strided{Start + First * RowPitch, RowBytes, RowPitch,
                   greater(Last, First) - First};
  }

  /// Appends what each row has in common with Part.
  void intersect(Range Part, Array<Range> &Found) const {
    if (Part.isEmpty())
      return;
    const Strided Bounds = of(Part);
    const ptrdiff_t Last = rowsBefore(Bounds.stop());
    for (ptrdiff_t Index = rowsBefore(Bounds.Start - RowBytes + 1);
         Index < Last; ++Index) {
      const ptrdiff_t Begin = Start + Index * RowPitch;
      Found.append(
          Range{static_cast<size_t>(greater(Begin, Bounds.Start)),
                static_cast<size_t>(lesser(Begin + RowBytes, Bounds.stop()))});
    }
  }

  /// False in doubt.
  bool covers(const Strided &Other) const {
    return RowPitch == Other.RowPitch && Start <= Other.Start &&
           Other.stop() <= stop() &&
           columnOf(Other.Start) + Other.RowBytes <= RowBytes;
  }

  /// True in doubt.
  bool mayOverlap(const Strided &Other) const {
    const ptrdiff_t Column = columnOf(Other.Start);
    return Start < Other.stop() && Other.Start < stop() &&
           (RowPitch != Other.RowPitch || Column < RowBytes ||
            Column + Other.RowBytes > RowPitch);
  }

private:
  /// How many rows begin before Place.
  ptrdiff_t rowsBefore(ptrdiff_t Place) const {
    return Place <= Start
               ? 0
               : lesser(RowCount, (Place - Start - 1) / RowPitch + 1);
  }

  ptrdiff_t columnOf(ptrdiff_t Place) const {
    return ((Place - Start) % RowPitch + RowPitch) % RowPitch;
  }
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_STRIDED_H
