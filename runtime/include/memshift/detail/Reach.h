//===- Reach.h - What a pointer leads to ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A walk follows the pointers in the host copies. They stay right while kernels
// write other bytes, so only what a kernel may have relinked is downloaded.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_REACH_H
#define MEMSHIFT_DETAIL_REACH_H

#include "Registry.h"

namespace memshift {
namespace detail {

/// The parcels of one buffer that a launch uses. The buffer's mutex guards it.
struct Share {
  Buffer *Owner;
  Array<Range> Parts;
  uint64_t LinkVersion;
  /// While the map has this version, Parts need nothing for such work there.
  uint64_t ReadyVersion;
  Work ReadyFor;
  int ReadyOn;
};

/// All that can be reached from a parcel, including it.
struct Reach {
  uint64_t RootSerial;
  Array<Share> Shares;
  unsigned References;
};

inline void letGo(Reach &Kept) {
  if (__atomic_sub_fetch(&Kept.References, 1, __ATOMIC_ACQ_REL) != 0)
    return;
  for (Share &Each : Kept.Shares) {
    letGo(*Each.Owner);
    Each.Parts.dispose();
  }
  Kept.Shares.dispose();
  os::freeHeap(&Kept);
}

/// Notes that device code sees Target as objects of Shape, one of them at
/// Address. Returns whether that is new. Target's buffer is locked.
inline bool learnView(Parcel &Target, uintptr_t Address, const Layout *Shape) {
  if (!Shape || Address % sizeof(void *) != 0)
    return false;
  const size_t Phase = (Address - startOf(Target)) % Shape->Stride;
  if (Target.hasView(Shape, Phase))
    return false;
  require(bufferOf(Target).addView(Target, Shape, Phase),
          "translate a buffer's pointers");
  return true;
}

/// ReachMutex is held.
class Walk {
public:
  Reach *from(Parcel &Root) {
    visit(Root, Link{0, nullptr});
    while (Pending.itemCount() != 0) {
      const Link Next = Pending.takeLast();
      if (Parcel *Target = lookUp(Next.Address).Found)
        visit(*Target, Next);
    }
    return collect(Root);
  }

private:
  struct Link {
    uintptr_t Address;
    const Layout *Shape;
  };

  struct Stop {
    uintptr_t Address;
    const Parcel *Reached;
  };

  void visit(Parcel &Target, Link Followed) {
    Buffer &Owner = bufferOf(Target);
    const BufferLock Guard(&Owner);
    const bool IsViewNew = learnView(Target, Followed.Address, Followed.Shape);
    const bool IsNew = Target.Walk != Serial;
    if (IsNew)
      Stops.append(Stop{startOf(Target), &Target});
    Target.Walk = Serial;
    if (!Target.Views || !(IsNew || IsViewNew))
      return;

    if (Owner.LoadedWalk != Serial &&
        !Owner.Map.holdsFor(Target.Extent, [](Contents Held) {
          return Held.Filler != Relinked;
        })) {
      // Not a fetch: the kernel that relinks them may be yet to be launched.
      require(Owner.load(Owner.whole()), "follow a buffer's pointers");
      Owner.LoadedWalk = Serial;
    }
    Owner.expose();
    Target.forEachPointer(
        Target.Extent, [&](size_t Offset, const PointerField &Field) {
          if (const uintptr_t Address = loadAddress(Owner.Host.Memory + Offset))
            Pending.append(Link{Address, Field.Target()});
        });
  }

  static int compareStops(const void *Left, const void *Right) {
    const uintptr_t First = static_cast<const Stop *>(Left)->Address;
    const uintptr_t Second = static_cast<const Stop *>(Right)->Address;
    return (First > Second) - (First < Second);
  }

  Reach *collect(const Parcel &Root) {
    os::sortItems(Stops.begin(), Stops.itemCount(), sizeof(Stop), compareStops);
    Reach *Made = newZeroed<Reach>();
    Made->RootSerial = Root.Serial;
    Made->References = 1;
    for (const Stop &Each : Stops) {
      Buffer &Owner = bufferOf(*Each.Reached);
      const Range Extent = Each.Reached->Extent;
      if (Made->Shares.itemCount() == 0 ||
          Made->Shares.last().Owner != &Owner) {
        retain(Owner);
        const Lock Guard(&Owner.Mutex);
        Made->Shares.append(Share{&Owner, Array<Range>(), Owner.LinkVersion, 0,
                                  Work::Nothing, 0});
      }
      Array<Range> &Parts = Made->Shares.last().Parts;
      if (Parts.itemCount() != 0 && Parts.last().End == Extent.Begin)
        Parts.last().End = Extent.End;
      else
        Parts.append(Extent);
    }
    return Made;
  }

  const uint64_t Serial = ++processState().LastWalk;
  /// In place of recursion, which a long list would overflow.
  LocalArray<Link> Pending;
  LocalArray<Stop> Stops;
};

inline bool isCurrent(const Reach &Known) {
  for (const Share &Each : Known.Shares) {
    const Lock Guard(&Each.Owner->Mutex);
    if (Each.LinkVersion != Each.Owner->LinkVersion)
      return false;
  }
  return true;
}

/// Walks only if the last walk from Root is out of date. The caller lets go of
/// the result, after it has brought the parcels to the device: only then does
/// the next host write to each of them show.
inline Reach &reachOf(Parcel &Root) {
  const Lock Guard(&processState().ReachMutex);
  Reach **const Kept = processState().KeptReaches;
  unsigned Position = 0;
  while (Position + 1 < KeptReachLimit && Kept[Position] &&
         Kept[Position]->RootSerial != Root.Serial)
    ++Position;
  Reach *Found = Kept[Position];
  if (!Found || Found->RootSerial != Root.Serial || !isCurrent(*Found)) {
    if (Found)
      letGo(*Found);
    Found = Walk().from(Root);
  }
  // The one that was used last comes first.
  for (; Position > 0; --Position)
    Kept[Position] = Kept[Position - 1];
  Kept[0] = Found;
  __atomic_add_fetch(&Found->References, 1, __ATOMIC_RELAXED);
  return *Found;
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_REACH_H
