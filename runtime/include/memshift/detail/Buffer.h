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

#include "DeviceCopy.h"
#include "HostMemory.h"
#include "Validity.h"

namespace memshift {
namespace detail {

enum class Access { Read, Write, Overwrite };

/// Mutex guards all but the place of the host copy, which never changes, and
/// the registry's links.
struct Buffer {
  Buffer *Lower;
  Buffer *Higher;

  pthread_mutex_t Mutex;
  HostBlock Host;
  DeviceCopy *Copies;
  Validity Map;
  /// The device that was current at allocation, whose reset frees the buffer.
  int HomeDevice;
  /// Host accesses that found work to do since a device last had the buffer.
  size_t Misses;
  /// Bytes copied since pinning was last tried.
  size_t MovedBytes;
  /// The registry and each open use keep the record alive.
  unsigned References;

  uintptr_t start() const { return addressOf(Host.Memory); }
  Range whole() const { return Range{0, Host.Bytes}; }

  DeviceCopy *findCopy(int Device) const {
    DeviceCopy *Found = Copies;
    while (Found && Found->Device != Device)
      Found = Found->Next;
    return Found;
  }

  /// Takes over memory of Device, which holds nothing yet.
  DeviceCopy *addCopy(int Device, void *Memory) {
    DeviceCopy *Added = newZeroed<DeviceCopy>();
    Added->Next = Copies;
    Added->Device = Device;
    Added->Memory = static_cast<char *>(Memory);
    Copies = Added;
    return Added;
  }

  /// The copy on the current device, Device, made if there is none.
  Status copyOn(int Device, DeviceCopy *&Result) {
    Result = findCopy(Device);
    if (Result)
      return Succeeded;
    void *Memory = nullptr;
    MEMSHIFT_TRY(MEMSHIFT_API(Malloc)(&Memory, Host.Bytes));
    Result = addCopy(Device, Memory);
    return Succeeded;
  }

  Status removeCopy(DeviceCopy *Removed) {
    DeviceCopy **Link = &Copies;
    while (*Link != Removed)
      Link = &(*Link)->Next;
    *Link = Removed->Next;
    const Status Result = Removed->dispose();
    free(Removed);
    return Result;
  }

  /// Brings Part of the host copy up to date.
  Status fetch(Range Part) {
    if (Map.holdsFor(Part, [](Contents Held) { return Held.isOn(HostSide); }))
      return Succeeded;
    MEMSHIFT_TRY(waitForUploads());
    for (Range Rest = Part; !Rest.isEmpty();) {
      const Piece Next = Map.firstPiece(Rest);
      if (!Next.Held.isOn(HostSide))
        MEMSHIFT_TRY(fetchPiece(Next));
      Rest.Begin = Next.Extent.End;
    }
    Map.addHolder(Part, HostSide);
    return Succeeded;
  }

  /// Readies Part of the host copy, which is not empty, for an access.
  Status prepareHost(Range Part, Access Kind) {
    if (Kind != Access::Read)
      MEMSHIFT_TRY(waitForUploads());
    if (Map.holdsFor(Part, [=](Contents Held) { return allows(Held, Kind); }))
      return Succeeded;

    const Range Block = blockForMiss(Part, Kind);
    if (Kind == Access::Overwrite) {
      MEMSHIFT_TRY(fetch(Range{Block.Begin, Part.Begin}));
      MEMSHIFT_TRY(fetch(Range{Part.End, Block.End}));
    } else {
      MEMSHIFT_TRY(fetch(Block));
    }
    if (Kind != Access::Read)
      Map.assign(Block, Contents{HostSide, NoFiller});
    return Succeeded;
  }

  static bool allows(Contents Held, Access Kind) {
    return Kind == Access::Read ? Held.isOn(HostSide) : Held.isOnlyOn(HostSide);
  }

  /// Brings Part of Target, on the current device, up to date for what is
  /// queued next on Queue.
  Status prepareDevice(DeviceCopy &Target, Range Part, Stream Queue) {
    const Sides Side = deviceSide(Target.Device);
    if (!(Map.completeSides() & Side) &&
        !Map.holdsFor(Part, [=](Contents Held) { return Held.isOn(Side); }))
      MEMSHIFT_TRY(refresh(Target, Part, Queue));
    return Target.followRefresh(Queue);
  }

  /// Makes the other copies stale wherever Device's is up to date.
  void claimFor(int Device) {
    const Sides Side = deviceSide(Device);
    if (Map.holdsFor(whole(),
                     [=](Contents Held) { return Held.isOnlyOn(Side); }))
      return;
    Map.transform(whole(), [=](Contents Old) {
      return Old.isOn(Side) ? Contents{Side, NoFiller} : Old;
    });
    closeWindows();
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
    if (Map.segmentCount() <= SegmentLimit || hasOpenWrite())
      return Succeeded;
    MEMSHIFT_TRY(fetch(whole()));
    Map.assign(whole(), Contents{Map.completeSides(), NoFiller});
    return Succeeded;
  }

  Status waitForUploads() {
    for (DeviceCopy *Each = Copies; Each; Each = Each->Next)
      if (Each->isUploading())
        MEMSHIFT_TRY(keepingLastError([=] { return Each->waitForRefresh(); }));
    return Succeeded;
  }

  Status waitForWriters() {
    for (DeviceCopy *Each = Copies; Each; Each = Each->Next)
      if (Each->mayHaveWriters())
        MEMSHIFT_TRY(keepingLastError([=] { return Each->waitForWriters(); }));
    return Succeeded;
  }

private:
  bool hasOpenWrite() const {
    for (const DeviceCopy *Each = Copies; Each; Each = Each->Next)
      if (Each->hasOpenWrite())
        return true;
    return false;
  }

  DeviceCopy &holderOf(Contents Held) const {
    DeviceCopy *Found = Copies;
    while (Found && !Held.isOn(deviceSide(Found->Device)))
      Found = Found->Next;
    if (!Found)
      abortWith("find a buffer's contents", "no copy holds them");
    return *Found;
  }

  /// The first misses move just what was asked for. Each later one adds a page
  /// to the block size, so a buffer of B pages has O(sqrt(B)) misses, copies
  /// and segments, while a few hundred probes still move little of a large one.
  Range blockForMiss(Range Part, Access Kind) {
    const size_t ExactMisses = 24;
    Range Block = Part;
    // Bytes that an open launch is about to write must stay the device's.
    if (Misses >= ExactMisses && (Kind == Access::Read || !hasOpenWrite())) {
      // A power of two, so that a new block never straddles an old one.
      size_t Grain = SmallPageBytes;
      while (Grain <= (Misses - ExactMisses) * SmallPageBytes)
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

  /// Pinning commits the whole host copy, so it waits until much of it moves.
  void noteTransfer(size_t Bytes) {
    MovedBytes += Bytes;
    if (MovedBytes >= Host.Bytes / 2) {
      MovedBytes = 0;
      Host.tryToPin();
    }
  }

  Status fetchPiece(Piece Stale) {
    if (Stale.Held.isFilled()) {
      __builtin_memset(Host.Memory + Stale.Extent.Begin, Stale.Held.Filler,
                       Stale.Extent.bytes());
      return Succeeded;
    }
    return keepingLastError([&]() -> Status {
      DeviceCopy &Holder = holderOf(Stale.Held);
      const DeviceScope Scope(Holder.Device);
      noteTransfer(Stale.Extent.bytes());
      return Holder.download(Host.Memory, Stale.Extent);
    });
  }

  Status refresh(DeviceCopy &Target, Range Part, Stream Queue) {
    const Sides Side = deviceSide(Target.Device);
    bool MustFinish = Queue == unknownStream();
    if (MustFinish)
      MEMSHIFT_TRY(privateStream(Target.Device, Queue));
    MEMSHIFT_TRY(Target.beginRefresh(Queue));

    bool ReadsHost = false;
    for (Range Rest = Part; !Rest.isEmpty();) {
      const Piece Next = Map.firstPiece(Rest);
      Rest.Begin = Next.Extent.End;
      if (Next.Held.isOn(Side))
        continue;
      const size_t Offset = Next.Extent.Begin;
      const size_t Bytes = Next.Extent.bytes();
      char *To = Target.Memory + Offset;
      if (Next.Held.isFilled()) {
        MEMSHIFT_TRY(enqueueFill(To, Next.Held.Filler, Bytes, Queue));
      } else if (Next.Held.isOn(HostSide)) {
        noteTransfer(Bytes);
        MEMSHIFT_TRY(enqueueCopy(To, Host.Memory + Offset, Bytes, Queue));
        ReadsHost = true;
      } else {
        DeviceCopy &Holder = holderOf(Next.Held);
        MEMSHIFT_TRY(Holder.waitForWriters());
        MEMSHIFT_TRY(enqueueCopy(To, Holder.Memory + Offset, Bytes, Queue));
        // The other device's later uses know nothing of this read.
        MustFinish = true;
      }
    }
    MEMSHIFT_TRY(Target.endRefresh(Queue, ReadsHost, MustFinish));
    Map.addHolder(Part, Side);
    closeWindows();
    return Succeeded;
  }
};

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_BUFFER_H
