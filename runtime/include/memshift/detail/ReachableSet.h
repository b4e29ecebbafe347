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
// A set is kept for the next call. After an edit on the host, the Walk starts
// from the logged pointers alone, and stops at what the set has. Only an edit
// that cuts something off needs a Walk from the root.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_REACHABLESET_H
#define MEMSHIFT_DETAIL_REACHABLESET_H

#include "Registry.h"

MEMSHIFT_BEGIN_NAMESPACE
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

  bool contains(size_t Offset) const {
    const size_t At =
        Parts.firstWhere([=](const Range &Each) { return Each.End > Offset; });
    return At < Parts.itemCount() && Parts[At].contains(Offset);
  }
};

/// All that can be reached from an allocation, including it.
struct ReachableSet {
  uint64_t RootSerial;
  /// In the order of the arenas' addresses.
  Array<ReachableParts> PerArena;
  unsigned References;

  bool contains(const Allocation &Member) const {
    const size_t At = PerArena.firstWhere([&](const ReachableParts &Each) {
      return Each.Owner->start() >= Member.Owner->start();
    });
    return At < PerArena.itemCount() && PerArena[At].Owner == Member.Owner &&
           PerArena[At].contains(Member.Extent.Begin);
  }
};

inline void dropReference(ReachableSet &Kept) {
  if (subtractAtomically(&Kept.References, 1) != 0)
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
    followPending();
    return collect(Root.Serial);
  }

  /// Returns Kept, or a new set that adds to it. Null if it cannot be updated.
  ReachableSet *update(ReachableSet &Kept) {
    Known = &Kept;
    bool HasLog = false;
    for (const ReachableParts &Each : Kept.PerArena) {
      const Lock Guard(&Each.Owner->Mutex);
      if (Each.LinkVersion != Each.Owner->LinkVersion)
        return nullptr;
      HasLog |= Each.Owner->LinkLog.itemCount() != 0;
    }
    if (!HasLog)
      return &Kept;
    for (const ReachableParts &Each : Kept.PerArena)
      takeLoggedLinks(Each);
    followPending();
    if (Replaced.itemCount() == 0 && Stops.itemCount() == 0)
      return &Kept;
    // Other sets may have the same pointers, which have now left the log.
    for (const ReachableParts &Each : Kept.PerArena) {
      const Lock Guard(&Each.Owner->Mutex);
      ++Each.Owner->LinkVersion;
      for (const Range &Part : Each.Parts)
        Stops.append(Stop{Each.Owner, Part});
    }
    // A swap or an insertion leads to the old target by another way.
    for (const uintptr_t Old : Replaced)
      if (const Allocation *Target = lookUp(Old).Found)
        if (Target->Walk != Serial)
          return nullptr;
    return collect(Kept.RootSerial);
  }

private:
  struct Link {
    uintptr_t Address;
    const Layout *Shape;
  };

  struct Stop {
    Arena *Owner;
    Range Extent;

    uintptr_t start() const { return Owner->start() + Extent.Begin; }
  };

  /// Moves the arena's logged pointers that lie in Reached to the worklist.
  void takeLoggedLinks(const ReachableParts &Reached) {
    Arena &Owner = *Reached.Owner;
    const ArenaLock Guard(&Owner, ArenaLock::ForLaunch);
    if (Owner.IsDestroyed)
      return;
    size_t Left = 0;
    for (const LoggedLink &Each : Owner.LinkLog) {
      if (!Reached.contains(Each.Offset)) {
        Owner.LinkLog[Left++] = Each;
        continue;
      }
      Owner.expose();
      const uintptr_t Address = loadAddress(Owner.Host.Memory + Each.Offset);
      if (Address != Each.Old)
        Replaced.append(Each.Old);
      // The same address may by now be that of a new allocation.
      if (Address)
        Pending.append(Link{Address, Each.Field->Target()});
    }
    Owner.LinkLog.eraseBetween(Left, Owner.LinkLog.itemCount());
  }

  void followPending() {
    while (Pending.itemCount() != 0) {
      const Link Next = Pending.takeLast();
      if (Allocation *Target = lookUp(Next.Address).Found)
        visit(*Target, Next);
    }
  }

  void visit(Allocation &Target, Link Followed) {
    Arena &Owner = arenaOf(Target);
    const ArenaLock Guard(&Owner);
    const bool IsViewNew = learnView(Target, Followed.Address, Followed.Shape);
    const bool IsNew =
        Target.Walk != Serial && !(Known && Known->contains(Target));
    if (IsNew)
      Stops.append(Stop{&Owner, Target.Extent});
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
    const uintptr_t First = static_cast<const Stop *>(Left)->start();
    const uintptr_t Second = static_cast<const Stop *>(Right)->start();
    return (First > Second) - (First < Second);
  }

  ReachableSet *collect(uint64_t RootSerial) {
    os::sortItems(Stops.begin(), Stops.itemCount(), sizeof(Stop), compareStops);
    ReachableSet *Made = newZeroed<ReachableSet>();
    Made->RootSerial = RootSerial;
    Made->References = 1;
    for (const Stop &Each : Stops) {
      Arena &Owner = *Each.Owner;
      const Range Extent = Each.Extent;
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
  /// The set that is being updated, if any.
  const ReachableSet *Known = nullptr;
  /// The old values of its pointers that have changed.
  LocalArray<uintptr_t> Replaced;
};

/// The set that is reachable from Root. The caller must bring it to the device
/// before it drops its reference: only then is the next host write logged.
inline ReachableSet &reachableFrom(Allocation &Root) {
  const Lock Guard(&processState().WalkMutex);
  ReachableSet **const Kept = processState().CachedSets;
  unsigned Position = 0;
  while (Position + 1 < CachedSetLimit && Kept[Position] &&
         Kept[Position]->RootSerial != Root.Serial)
    ++Position;
  ReachableSet *const Old = Kept[Position];
  ReachableSet *Found =
      Old && Old->RootSerial == Root.Serial ? Walk().update(*Old) : nullptr;
  if (!Found)
    Found = Walk().from(Root);
  if (Old && Old != Found)
    dropReference(*Old);
  // The cache is in most-recently-used order.
  for (; Position > 0; --Position)
    Kept[Position] = Kept[Position - 1];
  Kept[0] = Found;
  addAtomically(&Found->References, 1);
  return *Found;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_REACHABLESET_H
