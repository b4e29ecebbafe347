//===- Arena.h - The unit of coherence --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An arena has a copy on the host and on each device that uses it, and a map of
// the bytes that are valid in each copy.
//
// The map changes when work is queued, not when it runs. That is sound because
// a program without races could have run in the order of its calls on the host.
// So the runtime waits only where bytes really move.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_ARENA_H
#define MEMSHIFT_DETAIL_ARENA_H

#include "Replicas.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// A pointer that the host may have overwritten, with the value that it had.
struct LoggedLink {
  size_t Offset;
  uintptr_t Old;
  const PointerField *Field;
};

/// Mutex guards every field, except those that Storage gives to the registry's
/// mutex.
struct Arena : Replicas {
  os::Mutex Mutex;
  /// The device that was current at allocation, whose reset frees the arena.
  int HomeDevice;
  /// The host's accesses that found stale bytes since a device last used the
  /// arena.
  size_t Misses;
  /// The reference count: one for the registry, each open use and each
  /// ReachableSet.
  unsigned References;
  /// Advances whenever a pointer that is stored in the arena may have changed,
  /// unless that pointer is in LinkLog.
  uint64_t LinkVersion;
  Array<LoggedLink> LinkLog;
  /// The number of the last Walk for which the host copy was loaded.
  uint64_t LoadedWalk;
  /// What the last launches have used, and the map's version after them.
  Range Swept;
  uint64_t SweptVersion;

  /// Widens Part to whole pointers, since half of one cannot be translated.
  Range wholePointers(Range Part) const {
    if (PointerBearingCount == 0 || Part.isEmpty())
      return Part;
    return Range{Part.Begin - Part.Begin % sizeof(void *),
                 lesser(roundUp(Part.End, sizeof(void *)), Host.Bytes)};
  }

  /// Brings Part of the host copy up to date.
  Status fetch(Range Part) {
    Part = wholePointers(Part);
    if (Map.holdsFor(Part, [](Contents Held) { return Held.isOn(HostSide); }))
      return Succeeded;
    MEMSHIFT_TRY(load(Part));
    Map.markValid(Part, HostSide);
    return Succeeded;
  }

  /// Makes Part of the host copy valid for an access. Part is not empty.
  Status prepareHost(Range Part, Access Kind) {
    if (Map.holdsFor(Part, [=](Contents Held) { return allows(Held, Kind); }))
      return Succeeded;

    const Range Block =
        wholePointers(Slab ? slabBlockForMiss(Part) : blockForMiss(Part, Kind));
    if (Kind == Access::Overwrite) {
      MEMSHIFT_TRY(fetch(Range{Block.Begin, Part.Begin}));
      MEMSHIFT_TRY(fetch(Range{Part.End, Block.End}));
    } else {
      MEMSHIFT_TRY(fetch(Block));
    }
    if (Kind != Access::Read) {
      MEMSHIFT_TRY(waitForUploads(Block));
      if (!Slab && !isProtected())
        Host.commit(Part);
      logLinks(Block);
      Map.assign(Block, Contents{HostSide, NoFillByte});
    }
    return Succeeded;
  }

  static bool allows(Contents Held, Access Kind) {
    return Kind == Access::Read ? Held.isOn(HostSide) : Held.isOnlyOn(HostSide);
  }

  /// Brings Parts of Target, on the current device, up to date for what is
  /// queued next on Queue.
  Status prepareDevice(DeviceCopy &Target, RangeList Parts, Stream Queue,
                       Work Kind = Work::Reading) {
    const Sides Side = deviceSide(Target.Device);
    const bool IsComplete = !Slab && (Map.completeSides() & Side);
    if (!IsComplete &&
        !Map.holdsForAll(Parts, [=](Contents Held) { return Held.isOn(Side); }))
      MEMSHIFT_TRY(refresh(Target, Parts, Queue));
    return followTransfers(Target, Parts.hull(), Kind, Queue);
  }

  /// Where launches go through small parts in order, with nothing in between,
  /// uploads a sixteenth of the way so far beyond Part. A copy for each row
  /// would cost more than the launches do.
  Status readAhead(DeviceCopy &Target, Range Part, Stream Queue) {
    const size_t SmallBytes = size_t(256) << 10;
    const bool Continues = SweptVersion == Map.version() &&
                           Part.bytes() < SmallBytes && !firstCopy()->Next &&
                           Part.Begin >= Swept.Begin &&
                           Part.Begin <= Swept.End + Part.bytes();
    Swept = Continues ? Swept.joinedWith(Part) : Part;
    const Sides Side = deviceSide(Target.Device);
    const size_t Ahead = Swept.bytes() / 16;
    if (Ahead <= Part.bytes() ||
        Map.holdsFor(Part, [=](Contents Held) { return Held.isOn(Side); }))
      return Succeeded;
    return refresh(
        Target, Range{Part.Begin, lesser(Part.End + Ahead, Host.Bytes)}, Queue);
  }

  /// Makes the other copies of Parts stale wherever Device's is up to date.
  void claimFor(int Device, RangeList Parts) {
    const Sides Side = deviceSide(Device);
    if (Map.holdsForAll(Parts,
                        [=](Contents Held) { return Held.isOnlyOn(Side); }))
      return;
    Map.transform(Parts, [=](Contents Old) {
      return Old.isOn(Side)
                 ? Contents{Side, Old.isFilled() ? NoFillByte : Old.FillByte}
                 : Old;
    });
    invalidateCaches();
  }

  /// Notes that a kernel may have stored pointers in Parts, which it claimed.
  void noteRelinking(RangeList Parts) {
    if (PointerBearingCount == 0)
      return;
    Map.transform(Parts, [](Contents Old) {
      return Old.needsNoDownload() ? Old : Contents{Old.ValidOn, Relinked};
    });
    ++LinkVersion;
  }

  /// Records that Bearer holds pointers in this layout. The devices' copies
  /// have those pointers untranslated, so they are uploaded again.
  Status addView(Allocation &Bearer, const Layout *Shape, size_t Phase) {
    const Range Part = Bearer.Extent;
    Sides Writers = 0;
    Map.holdsFor(Part, [&](Contents Held) {
      Writers |= Held.needsNoDownload() ? 0 : Held.ValidOn;
      return true;
    });
    MEMSHIFT_TRY(fetch(Part));
    MEMSHIFT_TRY(waitForUploads());
    MEMSHIFT_TRY(separateCopies());
    invalidateLaunchCaches();
    PointerBearingCount += !Bearer.Views;
    Bearer.addView(Shape, Phase);
    ++LinkVersion;
    if (!Map.holdsFor(Part,
                      [](Contents Held) { return Held.isOnlyOn(HostSide); }))
      replace(Part, Contents{HostSide, NoFillByte});
    if (!Writers)
      return Succeeded;
    expose();
    translatePointers(*this, Part, Host.Memory + Part.Begin, translatedToHost);
    // The device that had the only valid copy may have claimed it for a kernel
    // that is not yet launched, so it gets the bytes back.
    DeviceCopy *Claimant = nullptr;
    MEMSHIFT_TRY(findValidCopy(Contents{Writers, NoFillByte}, Claimant));
    const DeviceScope Scope(Claimant->Device);
    Claimant->distrustWaits();
    MEMSHIFT_TRY(prepareDevice(*Claimant, Part, unknownStream()));
    claimFor(Claimant->Device, Part);
    return Succeeded;
  }

  /// Notes that Part has changed other than through the host copy.
  void replace(Range Part, Contents Held) {
    Map.assign(Part, Held);
    invalidateCaches();
  }

  /// Bounds the map, which many small copies, fills or misses fragment, by
  /// fetching the whole arena to the host. That costs at most one transfer for
  /// each call that added a segment.
  Status limitSegments() {
    const size_t SegmentLimit = 8192;
    // A slab's segments can be nodes that the next launch would split off
    // again.
    if (Map.segmentCount() <= SegmentLimit || hasOpenWrite() ||
        (Slab && !mayWidenSlabMiss()))
      return Succeeded;
    MEMSHIFT_TRY(fetch(whole()));
    MEMSHIFT_TRY(waitForUploads());
    Map.assign(whole(), Contents{Map.completeSides(), NoFillByte});
    invalidateLaunchCaches();
    ++LinkVersion;
    return Succeeded;
  }

private:
  static constexpr size_t ExactSlabMisses = 4;

  /// Logs the pointers in Block, which the host is about to own. After a large
  /// edit, or many, a new Walk costs less than the log.
  void logLinks(Range Block) {
    const size_t ByteLimit = 8192;
    const size_t LinkLimit = 1024;
    forEachPointerBearing(Block, [&](const Allocation &Bearer) {
      if (Block.bytes() > ByteLimit || LinkLog.itemCount() > LinkLimit) {
        LinkLog.dispose();
        ++LinkVersion;
        return;
      }
      expose();
      Bearer.forEachPointer(Block, [&](size_t At, const PointerField &Field) {
        // What the host owns is in the log, and another thread may be writing.
        if (!Map.holdsFor(Range{At, At + sizeof(void *)}, [](Contents Held) {
              return Held.isOnlyOn(HostSide);
            }))
          LinkLog.append(LoggedLink{At, loadAddress(Host.Memory + At), &Field});
      });
    });
  }

  bool mayWidenSlabMiss() const {
    return Misses >= ExactSlabMisses && !hasOpenWrite() &&
           !isWrittenByOtherThreads();
  }

  /// The range to fetch for a miss in a slab. After a few misses it grows fast:
  /// a host that visits several nodes will visit many, in any order.
  Range slabBlockForMiss(Range Part) {
    if (mayWidenSlabMiss()) {
      const size_t Step = lesser(Misses - ExactSlabMisses, size_t(3));
      const size_t Grain = (size_t(64) << 10) << (4 * Step);
      Part.Begin -= Part.Begin % Grain;
      Part.End = lesser(roundUp(Part.End, Grain), Host.Bytes);
    }
    ++Misses;
    return Part;
  }

  /// The range to fetch for a miss. The first misses move just what was asked
  /// for. Each later one adds a page to the block size, so an arena of B pages
  /// has O(sqrt(B)) misses, copies and segments, while a few hundred probes
  /// still move little of a large one.
  Range blockForMiss(Range Part, Access Kind) {
    const size_t ExactMisses = 24;
    const size_t GrowthBytes = 4096;
    Range Block = Part;
    // Bytes that an open launch is about to write must stay the device's.
    if (Misses >= ExactMisses && (Kind == Access::Read || !hasOpenWrite())) {
      // A power of two, so that a new block never straddles an old one.
      size_t Grain = GrowthBytes;
      while (Grain <= (Misses - ExactMisses) * GrowthBytes)
        Grain *= 2;
      Block.Begin -= Part.Begin % Grain;
      Block.End = lesser(roundUp(Part.End, Grain), Host.Bytes);
    }
    // `for (i) a[i] = 0` does not fragment the map, so a wider block would not
    // be worth a download.
    if (Kind == Access::Overwrite && adjoinsHostWrite(Part) &&
        !Map.holdsFor(Block,
                      [](Contents Held) { return Held.needsNoDownload(); }))
      return Part;
    ++Misses;
    return Block;
  }

  bool adjoinsHostWrite(Range Part) const {
    const Range WithNeighbours = {Part.Begin ? Part.Begin - 1 : 0,
                                  lesser(Part.End + 1, Host.Bytes)};
    return !Map.holdsFor(
        WithNeighbours, [](Contents Held) { return !Held.isOnlyOn(HostSide); });
  }
};

/// Holds an arena's mutex, if given an arena, until the end of the scope.
class ArenaLock {
public:
  /// Taking the lock invalidates the launch caches, except for a launch, which
  /// does so itself if it changes anything. It also enters the patches in the
  /// map, except for the host, which may add more, and for their upload.
  enum Purpose { ForLaunch, ForUpload, ForHost, ForOther };

  explicit ArenaLock(Arena *Locked, Purpose Reason = ForOther)
      : Held(Locked), Guard(Locked ? &Locked->Mutex : nullptr) {
    if (Reason == ForHost || Reason == ForOther)
      invalidateLaunchCaches();
    if (Held && (Reason == ForLaunch || Reason == ForOther))
      Held->settlePatches();
  }
  ~ArenaLock() {
    if (Held)
      Held->protect();
  }
  ArenaLock(const ArenaLock &) = delete;
  ArenaLock &operator=(const ArenaLock &) = delete;

private:
  Arena *Held;
  const Lock Guard;
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_ARENA_H
