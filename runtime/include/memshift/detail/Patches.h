//===- Patches.h - Rows that the host holds ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A column of 4096 rows would cut an arena's map into 8192 segments, and to
// keep those costs more than to copy the column. So the rows that the host asks
// for between two launches stay beside the map, as *patches*, and the launch
// uploads them. Any other operation first enters them in the map, from where
// they still move by 2D copies.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_PATCHES_H
#define MEMSHIFT_DETAIL_PATCHES_H

#include "Strided.h"
#include "Validity.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// Rows that are up to date on the host, whatever the map says.
struct Patch {
  Strided Extent;
  /// They are stale everywhere else.
  bool IsWritten;
};

constexpr size_t PatchLimit = 8;

/// Tells Map that the host holds Parts, and with IsWritten that it alone does.
inline void markOnHost(Validity &Map, const Array<Range> &Parts,
                       bool IsWritten) {
  if (Parts.itemCount() == 0)
    return;
  if (!IsWritten)
    return Map.markValid(Parts, HostSide);
  Map.transform(Parts, [](Contents) { return Contents{HostSide, NoFillByte}; });
}

struct PatchList : Array<Patch> {
  bool covers(const Strided &Wanted) const {
    for (const Patch &Each : *this)
      if (Each.Extent.covers(Wanted))
        return true;
    return false;
  }

  /// Whether a download of Wanted might undo the host's writes.
  bool mayHaveWritten(const Strided &Wanted) const {
    for (const Patch &Each : *this)
      if (Each.IsWritten && Each.Extent.mayOverlap(Wanted))
        return true;
    return false;
  }

  void add(Patch Added) {
    for (Patch &Each : *this) {
      if (Each.IsWritten >= Added.IsWritten && Each.Extent.covers(Added.Extent))
        return;
      if (Added.IsWritten >= Each.IsWritten &&
          Added.Extent.covers(Each.Extent)) {
        Each = Added;
        return;
      }
    }
    append(Added);
  }

  /// Makes Map true of Parts. The patches stay.
  void enterIn(Validity &Map, RangeList Parts) const {
    for (const Patch &Each : *this) {
      LocalArray<Range> Common;
      for (const Range &Part : Parts)
        Each.Extent.intersect(Part, Common);
      markOnHost(Map, Common, Each.IsWritten);
    }
  }
};

/// Pieces with the same contents that one 2D copy can move.
struct StridedPiece {
  Strided Extent;
  Contents Held;
};

/// How many of the pieces from First on repeat with that period, at one pitch.
inline size_t countPeriodic(const Piece *First, const Piece *End,
                            size_t Period) {
  if (static_cast<size_t>(End - First) <= Period)
    return 0;
  const size_t Distance = First[Period].Extent.Begin - First->Extent.Begin;
  if (Distance >= static_cast<size_t>(PitchLimit))
    return 0;
  const Piece *Next = First + Period;
  for (const Piece *Model = First;
       Next != End && Next->Held.equals(Model->Held) &&
       Next->Extent.Begin == Model->Extent.Begin + Distance &&
       Next->Extent.End == Model->Extent.End + Distance;
       ++Model)
    ++Next;
  return static_cast<size_t>(Next - First);
}

/// Moves to Found those of Pieces that lie in columns, and whose contents pass
/// Test. What several patches leave of a grid is several columns in turn.
template <class Predicate>
void extractColumns(Array<Piece> &Pieces, Predicate Test,
                    Array<StridedPiece> &Found) {
  const size_t FewestRows = 4;
  Piece *Kept = Pieces.begin();
  for (const Piece *First = Pieces.begin(); First != Pieces.end();) {
    size_t Period = 0;
    size_t Repeats = 0;
    while (Repeats < FewestRows && Period <= 2 * PatchLimit &&
           First + Period != Pieces.end() && Test(First[Period].Held)) {
      ++Period;
      Repeats = countPeriodic(First, Pieces.end(), Period) / Period;
    }
    if (Repeats < FewestRows) {
      *Kept++ = *First++;
      continue;
    }
    for (const Piece *Top = First; Top != First + Period; ++Top) {
      Strided Column = Strided::of(Top->Extent);
      Column.RowPitch = Strided::of(Top[Period].Extent).Start - Column.Start;
      Column.RowCount = static_cast<ptrdiff_t>(Repeats);
      Found.append(StridedPiece{Column, Top->Held});
    }
    First += Period * Repeats;
  }
  Pieces.eraseBetween(static_cast<size_t>(Kept - Pieces.begin()),
                      Pieces.itemCount());
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_PATCHES_H
