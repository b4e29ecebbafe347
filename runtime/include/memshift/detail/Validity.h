//===- Validity.h - Which copies hold which bytes ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_VALIDITY_H
#define MEMSHIFT_DETAIL_VALIDITY_H

#include "Support.h"

namespace memshift {
namespace detail {

/// A set of a buffer's copies.
using Sides = uint64_t;

constexpr Sides HostSide = 1;
inline Sides deviceSide(int Device) { return Sides(2) << Device; }

constexpr int NoFiller = -1;

/// What is known of some bytes. They have a holder, a filler, or both.
struct Contents {
  /// The copies that are up to date, or will be when queued work has run.
  Sides Holders;
  /// The value of every byte, which any side can then write for itself.
  int Filler;

  bool isOn(Sides Side) const { return (Holders & Side) != 0; }
  bool isFilled() const { return Filler != NoFiller; }
  bool isOnlyOn(Sides Side) const { return Holders == Side && !isFilled(); }
  bool needsNoDownload() const { return isOn(HostSide) || isFilled(); }
  bool equals(Contents Other) const {
    return Holders == Other.Holders && Filler == Other.Filler;
  }
};

struct Piece {
  Range Extent;
  Contents Held;
};

/// A buffer cut into segments, of which no two neighbours are alike. It is a
/// flat array because Buffer keeps the number of segments small.
class Validity {
public:
  void initialize(size_t Bytes, Contents Held) {
    Segments.insertAt(0, Segment{Bytes, Held});
  }
  void dispose() { Segments.dispose(); }

  size_t segmentCount() const { return Segments.itemCount(); }

  /// The first piece of Part, which is not empty.
  Piece firstPiece(Range Part) const {
    const Segment &Found = Segments[positionOf(Part.Begin)];
    return Piece{{Part.Begin, lesser(Found.End, Part.End)}, Found.Held};
  }

  template <class Predicate> bool holdsFor(Range Part, Predicate Test) const {
    if (Part.isEmpty())
      return true;
    for (size_t Position = positionOf(Part.Begin);; ++Position) {
      if (!Test(Segments[Position].Held))
        return false;
      if (Segments[Position].End >= Part.End)
        return true;
    }
  }

  /// The longest run that passes Test around Offset, which passes it.
  template <class Predicate>
  Range runAround(size_t Offset, Predicate Test) const {
    size_t First = positionOf(Offset);
    size_t Last = First;
    while (First > 0 && Test(Segments[First - 1].Held))
      --First;
    while (Last + 1 < segmentCount() && Test(Segments[Last + 1].Held))
      ++Last;
    return Range{beginOf(First), Segments[Last].End};
  }

  /// The copies that hold every byte.
  Sides completeSides() {
    if (!IsCompleteKnown) {
      Complete = ~Sides(0);
      for (const Segment &Each : Segments)
        Complete &= Each.Held.Holders;
      IsCompleteKnown = true;
    }
    return Complete;
  }

  /// Replaces the contents of each piece of Part by what Change makes of them.
  template <class Function> void transform(Range Part, Function Change) {
    if (Part.isEmpty())
      return;
    const size_t First = splitAt(Part.Begin);
    const size_t Last = splitAt(Part.End);
    for (size_t Position = First; Position < Last; ++Position)
      Segments[Position].Held = Change(Segments[Position].Held);
    joinAlike(First ? First - 1 : 0, lesser(Last + 1, segmentCount()));
    IsCompleteKnown = false;
  }

  void assign(Range Part, Contents Held) {
    transform(Part, [=](Contents) { return Held; });
  }

  void addHolder(Range Part, Sides Side) {
    transform(Part, [=](Contents Old) {
      return Contents{Old.Holders | Side, Old.Filler};
    });
  }

private:
  struct Segment {
    size_t End;
    Contents Held;
  };

  size_t beginOf(size_t Position) const {
    return Position ? Segments[Position - 1].End : 0;
  }

  size_t positionOf(size_t Offset) const {
    size_t Low = 0;
    size_t High = segmentCount();
    while (Low < High) {
      const size_t Middle = Low + (High - Low) / 2;
      if (Segments[Middle].End <= Offset)
        Low = Middle + 1;
      else
        High = Middle;
    }
    return Low;
  }

  /// Returns the position of the segment that now begins at Offset.
  size_t splitAt(size_t Offset) {
    const size_t Position = positionOf(Offset);
    if (beginOf(Position) == Offset)
      return Position;
    Segments.insertAt(Position, Segment{Offset, Segments[Position].Held});
    return Position + 1;
  }

  void joinAlike(size_t First, size_t Last) {
    size_t Kept = First;
    for (size_t Position = First + 1; Position < Last; ++Position) {
      if (!Segments[Position].Held.equals(Segments[Kept].Held))
        ++Kept;
      Segments[Kept] = Segments[Position];
    }
    Segments.eraseBetween(Kept + 1, Last);
  }

  Array<Segment> Segments;
  Sides Complete;
  bool IsCompleteKnown;
};

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_VALIDITY_H
