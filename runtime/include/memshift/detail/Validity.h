//===- Validity.h - Which copies hold which bytes ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_VALIDITY_H
#define MEMSHIFT_DETAIL_VALIDITY_H

#include "Support.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// A set of an arena's copies.
using Sides = uint64_t;

constexpr Sides HostSide = 1;
inline Sides deviceSide(int Device) { return Sides(2) << Device; }

constexpr int NoFillByte = -1;
/// A special FillByte: a kernel may have stored pointers in the bytes, so the
/// stale host copy no longer tells what they point to.
constexpr int Relinked = -2;

/// The coherence state of a range. Its bytes are valid in some copy, or all
/// have a known value, or both.
struct Contents {
  /// The copies that are up to date, or will be when queued work has run.
  Sides ValidOn;
  /// The value of every byte, after a fill. Any side can then produce the bytes
  /// with no transfer.
  int FillByte;

  bool isOn(Sides Side) const { return (ValidOn & Side) != 0; }
  bool isFilled() const { return FillByte >= 0; }
  bool isOnlyOn(Sides Side) const { return ValidOn == Side && !isFilled(); }
  bool needsNoDownload() const { return isOn(HostSide) || isFilled(); }
  bool equals(Contents Other) const {
    return ValidOn == Other.ValidOn && FillByte == Other.FillByte;
  }
};

struct Piece {
  Range Extent;
  Contents Held;
};

/// An interval map from an arena's offsets to Contents. Equal neighbours are
/// merged. It is a flat array because Arena bounds the number of segments.
class Validity {
public:
  void initialize(size_t Bytes, Contents Held) {
    Segments.insertAt(0, Segment{Bytes, Held});
  }
  void dispose() { Segments.dispose(); }

  size_t segmentCount() const { return Segments.itemCount(); }
  /// Advances with every change.
  uint64_t version() const { return Version; }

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

  template <class Predicate>
  bool holdsForAll(RangeList Parts, Predicate Test) const {
    for (const Range &Part : Parts)
      if (!holdsFor(Part, Test))
        return false;
    return true;
  }

  /// Appends the pieces of Parts that Side does not hold.
  void findStale(RangeList Parts, Sides Side, Array<Piece> &Found) const {
    for (Range Rest : Parts) {
      while (!Rest.isEmpty()) {
        const Piece Next = firstPiece(Rest);
        if (!Next.Held.isOn(Side))
          Found.append(Next);
        Rest.Begin = Next.Extent.End;
      }
    }
  }

  /// A range around Offset whose segments all pass Test, as that of Offset
  /// must. The search is bounded, since the host may call this for each of many
  /// nodes.
  template <class Predicate>
  Range runAround(size_t Offset, Predicate Test) const {
    const size_t StepLimit = 64;
    const size_t Middle = positionOf(Offset);
    size_t First = Middle;
    size_t Last = Middle;
    while (First > 0 && Middle - First < StepLimit &&
           Test(Segments[First - 1].Held))
      --First;
    while (Last + 1 < segmentCount() && Last - Middle < StepLimit &&
           Test(Segments[Last + 1].Held))
      ++Last;
    return Range{beginOf(First), Segments[Last].End};
  }

  /// The copies that hold every byte.
  Sides completeSides() {
    if (!IsCompleteKnown) {
      Complete = ~Sides(0);
      for (const Segment &Each : Segments)
        Complete &= Each.Held.ValidOn;
      IsCompleteKnown = true;
    }
    return Complete;
  }

  /// Replaces the contents of each piece of Parts by what Change makes of them.
  template <class Function> void transform(RangeList Parts, Function Change) {
    if (Parts.end() - Parts.begin() == 1)
      transformInPlace(*Parts.begin(), Change);
    else
      rebuild(Parts, Change);
    IsCompleteKnown = false;
    ++Version;
  }

  void assign(Range Part, Contents Held) {
    transform(Part, [=](Contents) { return Held; });
  }

  void markValid(RangeList Parts, Sides Side) {
    transform(Parts, [=](Contents Old) {
      const bool Relearns = Side == HostSide && Old.FillByte == Relinked;
      return Contents{Old.ValidOn | Side, Relearns ? NoFillByte : Old.FillByte};
    });
  }

private:
  struct Segment {
    size_t End;
    Contents Held;
  };

  template <class Function> void transformInPlace(Range Part, Function Change) {
    if (Part.isEmpty())
      return;
    const size_t First = splitAt(Part.Begin);
    const size_t Last = splitAt(Part.End);
    for (size_t Position = First; Position < Last; ++Position)
      Segments[Position].Held = Change(Segments[Position].Held);
    joinAlike(First ? First - 1 : 0, lesser(Last + 1, segmentCount()));
  }

  /// Transforms several parts in one pass. In place, each part would move the
  /// array's tail.
  template <class Function> void rebuild(RangeList Parts, Function Change) {
    Array<Segment> Made = {};
    const Range *Next = Parts.begin();
    size_t Reached = 0;
    for (const Segment &Old : Segments) {
      while (Reached < Old.End) {
        while (Next != Parts.end() && Next->End <= Reached)
          ++Next;
        Segment Added = Old;
        if (Next != Parts.end() && Next->Begin <= Reached)
          Added = Segment{lesser(Old.End, Next->End), Change(Old.Held)};
        else if (Next != Parts.end())
          Added.End = lesser(Old.End, Next->Begin);
        if (Reached != 0 && Made.last().Held.equals(Added.Held))
          Made.last() = Added;
        else
          Made.append(Added);
        Reached = Added.End;
      }
    }
    Segments.dispose();
    Segments = Made;
  }

  size_t beginOf(size_t Position) const {
    return Position ? Segments[Position - 1].End : 0;
  }

  size_t positionOf(size_t Offset) const {
    return Segments.firstWhere(
        [=](const Segment &Each) { return Each.End > Offset; });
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
  uint64_t Version;
  Sides Complete;
  bool IsCompleteKnown;
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_VALIDITY_H
