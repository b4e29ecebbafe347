//===- ReachableSet.h - What a pointer leads to -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A deep call moves all that is reachable from its argument. A Walk finds that
// set by following the pointers in the host copies. Those stay correct while
// kernels write other bytes, so it downloads only arenas in which a kernel may
// have stored pointers (see Relinked).
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_REACHABLESET_H
#define MEMSHIFT_DETAIL_REACHABLESET_H

#include "Registry.h"

namespace memshift {
namespace detail {

/// The allocations of one arena that a launch uses. The arena's mutex guards
/// it.
struct ReachableParts {
  Arena *Owner;
  Array<Range> Parts;
  uint64_t LinkVersion;
  /// While the arena's map has this version, Parts are ready on the device
  /// ReadyOn for work of the kind ReadyFor.
  uint64_t ReadyVersion;
  Work ReadyFor;
  int ReadyOn;
};

/// All that can be reached from an allocation, including it.
struct ReachableSet {
  uint64_t RootSerial;
  Array<ReachableParts> PerArena;
  unsigned References;
};

inline void dropReference(ReachableSet &Kept) {
  if (__atomic_sub_fetch(&Kept.References, 1, __ATOMIC_ACQ_REL) != 0)
    return;
  for (ReachableParts &Each : Kept.PerArena) {
    dropReference(*Each.Owner);
    Each.Parts.dispose();
  }
  Kept.PerArena.dispose();
  os::freeHeap(&Kept);
}

/// Notes that device code sees Target as objects of Shape, one of them at
/// Address. Returns whether that is new. Target's arena is locked.
inline bool learnView(Allocation &Target, uintptr_t Address,
                      const Layout *Shape) {
  if (!Shape || Address % sizeof(void *) != 0)
    return false;
  const size_t Phase = (Address - startOf(Target)) % Shape->Stride;
  if (Target.hasView(Shape, Phase))
    return false;
  require(arenaOf(Target).addView(Target, Shape, Phase),
          "translate a buffer's pointers");
  return true;
}

/// A depth-first traversal of the pointer graph. WalkMutex is held.
class Walk {
public:
  ReachableSet *from(Allocation &Root) {
    visit(Root, Link{0, nullptr});
    while (Pending.itemCount() != 0) {
      const Link Next = Pending.takeLast();
      if (Allocation *Target = lookUp(Next.Address).Found)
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
    const Allocation *Reached;
  };

  void visit(Allocation &Target, Link Followed) {
    Arena &Owner = arenaOf(Target);
    const ArenaLock Guard(&Owner);
    const bool IsViewNew = learnView(Target, Followed.Address, Followed.Shape);
    const bool IsNew = Target.Walk != Serial;
    if (IsNew)
      Stops.append(Stop{startOf(Target), &Target});
    Target.Walk = Serial;
    if (!Target.Views || !(IsNew || IsViewNew))
      return;

    if (Owner.LoadedWalk != Serial &&
        !Owner.Map.holdsFor(Target.Extent, [](Contents Held) {
          return Held.FillByte != Relinked;
        })) {
      // The bytes stay marked as stale, since the kernel that stores the
      // pointers may not have been launched yet.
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

  ReachableSet *collect(const Allocation &Root) {
    os::sortItems(Stops.begin(), Stops.itemCount(), sizeof(Stop), compareStops);
    ReachableSet *Made = newZeroed<ReachableSet>();
    Made->RootSerial = Root.Serial;
    Made->References = 1;
    for (const Stop &Each : Stops) {
      Arena &Owner = arenaOf(*Each.Reached);
      const Range Extent = Each.Reached->Extent;
      if (Made->PerArena.itemCount() == 0 ||
          Made->PerArena.last().Owner != &Owner) {
        addReference(Owner);
        const Lock Guard(&Owner.Mutex);
        Made->PerArena.append(ReachableParts{
            &Owner, Array<Range>(), Owner.LinkVersion, 0, Work::Nothing, 0});
      }
      Array<Range> &Parts = Made->PerArena.last().Parts;
      if (Parts.itemCount() != 0 && Parts.last().End == Extent.Begin)
        Parts.last().End = Extent.End;
      else
        Parts.append(Extent);
    }
    return Made;
  }

  const uint64_t Serial = ++processState().LastWalk;
  /// The worklist. With recursion, a long list would overflow the stack.
  LocalArray<Link> Pending;
  LocalArray<Stop> Stops;
};

inline bool isCurrent(const ReachableSet &Known) {
  for (const ReachableParts &Each : Known.PerArena) {
    const Lock Guard(&Each.Owner->Mutex);
    if (Each.LinkVersion != Each.Owner->LinkVersion)
      return false;
  }
  return true;
}

/// The set that is reachable from Root, from a cache if no pointer in it has
/// changed. The caller must bring the set to the device before it drops its
/// reference: only then does the next host write advance LinkVersion.
inline ReachableSet &reachableFrom(Allocation &Root) {
  const Lock Guard(&processState().WalkMutex);
  ReachableSet **const Kept = processState().CachedSets;
  unsigned Position = 0;
  while (Position + 1 < CachedSetLimit && Kept[Position] &&
         Kept[Position]->RootSerial != Root.Serial)
    ++Position;
  ReachableSet *Found = Kept[Position];
  if (!Found || Found->RootSerial != Root.Serial || !isCurrent(*Found)) {
    if (Found)
      dropReference(*Found);
    Found = Walk().from(Root);
  }
  // The cache is in most-recently-used order.
  for (; Position > 0; --Position)
    Kept[Position] = Kept[Position - 1];
  Kept[0] = Found;
  __atomic_add_fetch(&Found->References, 1, __ATOMIC_RELAXED);
  return *Found;
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_REACHABLESET_H
