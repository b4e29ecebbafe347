//===- Buffer.h - A tracked allocation --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The order of the calls on the host is an order in which a program without
// races could have run. So the record of which copy holds which bytes changes
// when work is queued, and waits are needed only where bytes really move.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_BUFFER_H
#define MEMSHIFT_DETAIL_BUFFER_H

#include "Replicas.h"

namespace memshift {
namespace detail {

enum class Access { Read, Write, Overwrite };

/// Mutex guards all but what Storage says.
struct Buffer : Replicas {
  os::Mutex Mutex;
  /// The device that was current at allocation, whose reset frees the buffer.
  int HomeDevice;
  /// Host accesses that found work to do since a device last had the buffer.
  size_t Misses;
  /// The registry, each open use and each Reach keep the record alive.
  unsigned References;
  /// Advances whenever the holders may have come to lead elsewhere.
  uint64_t LinkVersion;
  /// The last walk for which the host copy was loaded.
  uint64_t LoadedWalk;

  /// Widens Part so that it cuts no pointer, half of which has no translation.
  Range wholePointers(Range Part) const {
    if (HolderCount == 0 || Part.isEmpty())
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
    Map.addHolder(Part, HostSide);
    return Succeeded;
  }

  /// Readies Part of the host copy, which is not empty, for an access.
  Status prepareHost(Range Part, Access Kind) {
    if (Kind != Access::Read)
      MEMSHIFT_TRY(waitForUploads());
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
      if (!Slab && !isProtected())
        Host.commit(Part);
      Map.assign(Block, Contents{HostSide, NoFiller});
      forEachHolder(Block, [this](const Parcel &) { ++LinkVersion; });
    }
    return Succeeded;
  }

  static bool allows(Contents Held, Access Kind) {
    return Kind == Access::Read ? Held.isOn(HostSide) : Held.isOnlyOn(HostSide);
  }

  /// Brings Parts of Target, on the current device, up to date for what is
  /// queued next on Queue.
  Status prepareDevice(DeviceCopy &Target, RangeList Parts, Stream Queue) {
    const Sides Side = deviceSide(Target.Device);
    const bool IsComplete = !Slab && (Map.completeSides() & Side);
    if (!IsComplete &&
        !Map.holdsForAll(Parts, [=](Contents Held) { return Held.isOn(Side); }))
      MEMSHIFT_TRY(refresh(Target, Parts, Queue));
    return Target.followRefresh(Queue);
  }

  /// Makes the other copies of Parts stale wherever Device's is up to date.
  void claimFor(int Device, RangeList Parts) {
    const Sides Side = deviceSide(Device);
    if (Map.holdsForAll(Parts,
                        [=](Contents Held) { return Held.isOnlyOn(Side); }))
      return;
    Map.transform(Parts, [=](Contents Old) {
      return Old.isOn(Side)
                 ? Contents{Side, Old.isFilled() ? NoFiller : Old.Filler}
                 : Old;
    });
    closeWindows();
  }

  /// Notes that a kernel may have stored pointers in Parts, which it claimed.
  void noteRelinking(RangeList Parts) {
    if (HolderCount == 0)
      return;
    Map.transform(Parts, [](Contents Old) {
      return Old.needsNoDownload() ? Old : Contents{Old.Holders, Relinked};
    });
    ++LinkVersion;
  }

  /// Makes Holder's pointers of this view known. The devices have them
  /// untranslated, so their copies are made again.
  Status addView(Parcel &Holder, const Layout *Shape, size_t Phase) {
    const Range Part = Holder.Extent;
    Sides Writers = 0;
    Map.holdsFor(Part, [&](Contents Held) {
      Writers |= Held.needsNoDownload() ? 0 : Held.Holders;
      return true;
    });
    MEMSHIFT_TRY(fetch(Part));
    MEMSHIFT_TRY(waitForUploads());
    closeShortcuts();
    HolderCount += !Holder.Views;
    Holder.addView(Shape, Phase);
    ++LinkVersion;
    if (!Map.holdsFor(Part,
                      [](Contents Held) { return Held.isOnlyOn(HostSide); }))
      replace(Part, Contents{HostSide, NoFiller});
    if (!Writers)
      return Succeeded;
    expose();
    translatePointers(*this, Part, Host.Memory + Part.Begin, translatedToHost);
    // The claim may be for a launch that is still to come.
    DeviceCopy *Claimant = nullptr;
    MEMSHIFT_TRY(holderOf(Contents{Writers, NoFiller}, Claimant));
    const DeviceScope Scope(Claimant->Device);
    Claimant->distrustWaits();
    MEMSHIFT_TRY(prepareDevice(*Claimant, Part, unknownStream()));
    claimFor(Claimant->Device, Part);
    return Succeeded;
  }

  /// Notes that Part has changed other than through the host copy.
  void replace(Range Part, Contents Held) {
    Map.assign(Part, Held);
    closeWindows();
  }

  /// Many small copies and fills, or a few misses between each of many
  /// launches, cut the map up. Collecting the pieces on the host costs at most
  /// one transfer for each call that made one.
  Status limitSegments() {
    const size_t SegmentLimit = 8192;
    // A slab's pieces can be nodes that the next launch would cut out again.
    if (Map.segmentCount() <= SegmentLimit || hasOpenWrite() ||
        (Slab && !mayWidenSlabMiss()))
      return Succeeded;
    MEMSHIFT_TRY(fetch(whole()));
    Map.assign(whole(), Contents{Map.completeSides(), NoFiller});
    ++LinkVersion;
    return Succeeded;
  }

private:
  static constexpr size_t ExactSlabMisses = 4;

  bool mayWidenSlabMiss() const {
    return Misses >= ExactSlabMisses && !hasOpenWrite() &&
           !isWrittenByOtherThreads();
  }

  /// The host that misses a few nodes is going to visit many, in any order.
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

  /// The first misses move just what was asked for. Each later one adds a page
  /// to the block size, so a buffer of B pages has O(sqrt(B)) misses, copies
  /// and segments, while a few hundred probes still move little of a large one.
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
    // Overwriting in sequence cuts nothing up, so it never earns a download.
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

/// Holds a buffer's mutex, if given a buffer, until the end of the scope.
class BufferLock {
public:
  /// A launch closes the shortcuts itself, if it changes anything.
  enum Purpose { ForLaunch, ForOther };

  explicit BufferLock(Buffer *Locked, Purpose Reason = ForOther)
      : Held(Locked), Guard(Locked ? &Locked->Mutex : nullptr) {
    if (Reason == ForOther)
      closeShortcuts();
  }
  ~BufferLock() {
    if (Held)
      Held->protect();
  }
  BufferLock(const BufferLock &) = delete;
  BufferLock &operator=(const BufferLock &) = delete;

private:
  Buffer *Held;
  const Lock Guard;
};

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_BUFFER_H
