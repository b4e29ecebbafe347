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

#include "Protection.h"
#include "Translation.h"

namespace memshift {
namespace detail {

enum class Access { Read, Write, Overwrite };

/// Mutex guards all but what Storage says.
struct Buffer : Storage {
  pthread_mutex_t Mutex;
  Validity Map;
  /// The device that was current at allocation, whose reset frees the buffer.
  int HomeDevice;
  /// Host accesses that found work to do since a device last had the buffer.
  size_t Misses;
  /// Bytes copied since pinning was last tried.
  size_t MovedBytes;
  /// The registry, each open use and each Reach keep the record alive.
  unsigned References;
  bool IsDestroyed;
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

  /// Writes the present contents over the stale bytes of Part of the host copy,
  /// which go on counting as stale.
  Status load(Range Part) {
    LocalArray<Piece> Stale;
    Map.findStale(Part, HostSide, Stale);
    if (Stale.itemCount() == 0)
      return Succeeded;
    MEMSHIFT_TRY(waitForUploads());
    expose();
    if (Slab && Stale.itemCount() > SingleCopyLimit)
      return loadTogether(Stale);
    for (const Piece &Each : Stale)
      MEMSHIFT_TRY(loadPiece(Each));
    return Succeeded;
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
    if (!Map.holdsForAll(Parts, [=](Contents Held) { return Held.isOn(Side); }))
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

  /// Notes that this thread launches a kernel that may write the buffer.
  void noteWritingThread() {
    HasManyWritingThreads |= isWrittenByOtherThreads();
    WritingThread = &threadState();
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

  Status waitForUploads() {
    for (DeviceCopy *Each = firstCopy(); Each; Each = Each->Next)
      if (Each->isUploading())
        MEMSHIFT_TRY(keepingLastError([=] { return Each->waitForRefresh(); }));
    return Succeeded;
  }

  Status waitForWriters() {
    for (DeviceCopy *Each = firstCopy(); Each; Each = Each->Next)
      if (Each->mayHaveWriters())
        MEMSHIFT_TRY(keepingLastError([=] { return Each->waitForWriters(); }));
    return Succeeded;
  }

  void traceUpload(size_t Bytes) const {
    if (Sole.Place)
      Sole.Place->Uploaded.record(Bytes);
  }
  void traceDownload(size_t Bytes) const {
    if (Sole.Place)
      Sole.Place->Downloaded.record(Bytes);
  }

  bool isProtected() const { return Sole.Place && !Slab && isChecking(); }

  /// Lets the runtime touch all of the host copy, until protect().
  void expose() {
    if (isProtected() && !IsExposed)
      openPages(Host);
    IsExposed = true;
  }

  /// While a use is open, a later argument may read what was fetched earlier.
  void protect() {
    if (!isProtected() || IsDestroyed)
      return;
    if (hasOpenWrite())
      return expose();
    if (IsExposed || ProtectedVersion != Map.version())
      protectPages(Host, Map);
    IsExposed = false;
    ProtectedVersion = Map.version();
  }

private:
  /// More stale pieces of a slab than this move together.
  static constexpr size_t SingleCopyLimit = 4;
  /// The bus moves this much in the time that starting a copy takes.
  static constexpr size_t BridgedGapBytes = size_t(256) << 10;
  static constexpr size_t ExactSlabMisses = 4;

  const ThreadState *WritingThread;
  bool HasManyWritingThreads;
  bool IsExposed;
  uint64_t ProtectedVersion;

  bool hasOpenWrite() const {
    for (const DeviceCopy *Each = firstCopy(); Each; Each = Each->Next)
      if (Each->hasOpenWrite())
        return true;
    return false;
  }

  /// Such a thread may be about to launch a kernel on a neighbouring parcel.
  bool isWrittenByOtherThreads() const {
    return HasManyWritingThreads ||
           (WritingThread && WritingThread != &threadState());
  }

  Status holderOf(Contents Held, DeviceCopy *&Found) {
    Found = firstCopy();
    while (Found && !Held.isOn(deviceSide(Found->Device)))
      Found = Found->Next;
    if (Found)
      return Succeeded;
    // Every device has a variable's initial contents.
    int Device = 0;
    MEMSHIFT_TRY(currentDevice(Device));
    if (!Symbol || !Held.isOn(deviceSide(Device)))
      abortWith("find a buffer's contents", "no copy holds them");
    return copyOn(Device, Found);
  }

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
    if (MovedBytes >= Host.Bytes / 2 && !isProtected()) {
      MovedBytes = 0;
      Host.tryToPin();
    }
  }

  /// Copies Part, as the holders of Held have it, to To.
  Status download(char *To, Range Part, Contents Held) {
    DeviceCopy *Holder = nullptr;
    MEMSHIFT_TRY(holderOf(Held, Holder));
    traceDownload(Part.bytes());
    return keepingLastError([&]() -> Status {
      const DeviceScope Scope(Holder->Device);
      if (To == Host.Memory + Part.Begin)
        noteTransfer(Part.bytes());
      return Holder->download(To, Part);
    });
  }

  Status loadPiece(Piece Stale) {
    char *To = Host.Memory + Stale.Extent.Begin;
    if (Stale.Held.isFilled()) {
      __builtin_memset(To, Stale.Held.Filler, Stale.Extent.bytes());
      return Succeeded;
    }
    MEMSHIFT_TRY(download(To, Stale.Extent, Stale.Held));
    translatePointers(*this, Stale.Extent, To, translatedToHost);
    return Succeeded;
  }

  /// Downloads the gaps too, into scratch memory: the host's may be newer.
  Status loadTogether(const Array<Piece> &Stale) {
    for (const Piece *First = Stale.begin(); First != Stale.end();) {
      const Piece *Last = First;
      while (!First->Held.isFilled() && Last + 1 != Stale.end() &&
             Last[1].Extent.Begin - Last->Extent.End <= BridgedGapBytes &&
             (Last[1].Held.isFilled() ||
              Last[1].Held.Holders == First->Held.Holders))
        ++Last;
      MEMSHIFT_TRY(First == Last ? loadPiece(*First) : loadRun(First, Last));
      First = Last + 1;
    }
    return Succeeded;
  }

  Status loadRun(const Piece *First, const Piece *Last) {
    const Range Span = {First->Extent.Begin, Last->Extent.End};
    const Scratch Image(Span.bytes());
    MEMSHIFT_TRY(download(Image.Memory, Span, First->Held));
    translatePointers(*this, Span, Image.Memory, translatedToHost);
    for (const Piece *Each = First; Each <= Last; ++Each) {
      if (Each->Held.isFilled())
        MEMSHIFT_TRY(loadPiece(*Each));
      else
        __builtin_memcpy(Host.Memory + Each->Extent.Begin,
                         Image.Memory + (Each->Extent.Begin - Span.Begin),
                         Each->Extent.bytes());
    }
    return Succeeded;
  }

  /// A refresh in progress.
  struct Upload {
    DeviceCopy &Target;
    Stream Queue;
    bool ReadsHost;
    bool MustFinish;
  };

  /// The host copy has the contents of Part, at least as loaded.
  Status uploadFromHost(Upload &Job, Range Part) {
    char *To = Job.Target.Memory + Part.Begin;
    const char *From = Host.Memory + Part.Begin;
    traceUpload(Part.bytes());
    expose();
    bool HasPointers = false;
    forEachHolder(Part, [&](const Parcel &) { HasPointers = true; });
    if (!HasPointers) {
      noteTransfer(Part.bytes());
      Job.ReadsHost = true;
      Job.MustFinish |= isProtected();
      return enqueueCopy(To, From, Part.bytes(), Job.Queue);
    }
    const Scratch Image(Part.bytes());
    __builtin_memcpy(Image.Memory, From, Part.bytes());
    translatePointers(*this, Part, Image.Memory, [&](uintptr_t Address) {
      return translatedToDevice(Address, Job.Target.Device);
    });
    MEMSHIFT_TRY(enqueueCopy(To, Image.Memory, Part.bytes(), Job.Queue));
    return waitForStream(Job.Queue);
  }

  Status uploadPiece(Upload &Job, Piece Stale) {
    const Range Part = Stale.Extent;
    char *To = Job.Target.Memory + Part.Begin;
    if (Stale.Held.isFilled())
      return enqueueFill(To, Stale.Held.Filler, Part.bytes(), Job.Queue);
    if (Stale.Held.isOn(HostSide))
      return uploadFromHost(Job, Part);
    // Pointers differ between devices, and a variable's address may not.
    if (HolderCount != 0 || Symbol) {
      MEMSHIFT_TRY(load(Part));
      return uploadFromHost(Job, Part);
    }
    DeviceCopy *Holder = nullptr;
    MEMSHIFT_TRY(holderOf(Stale.Held, Holder));
    MEMSHIFT_TRY(Holder->waitForWriters());
    // The other device's later uses know nothing of this read.
    Job.MustFinish = true;
    return enqueueCopy(To, Holder->Memory + Part.Begin, Part.bytes(),
                       Job.Queue);
  }

  /// Uploads the gaps too. Where the device's are up to date, they get the same
  /// bytes again; the others go on counting as stale.
  Status uploadTogether(Upload &Job, const Array<Piece> &Stale) {
    const Sides Side = deviceSide(Job.Target.Device);
    const bool MayRewrite = !isWrittenByOtherThreads();
    for (const Piece *First = Stale.begin(); First != Stale.end();) {
      const Piece *Last = First;
      for (; Last + 1 != Stale.end(); ++Last) {
        const Range Gap = {Last->Extent.End, Last[1].Extent.Begin};
        if (Gap.bytes() > BridgedGapBytes ||
            !(MayRewrite || Map.holdsFor(Gap, [=](Contents Held) {
              return !Held.isOn(Side);
            })))
          break;
      }
      const Range Span = {First->Extent.Begin, Last->Extent.End};
      MEMSHIFT_TRY(load(Span));
      MEMSHIFT_TRY(uploadFromHost(Job, Span));
      First = Last + 1;
    }
    // The host may write the gaps without asking.
    Job.MustFinish = true;
    return Succeeded;
  }

  Status refresh(DeviceCopy &Target, RangeList Parts, Stream Queue) {
    const Sides Side = deviceSide(Target.Device);
    Upload Job = {Target, Queue, false, Queue == unknownStream()};
    if (Job.MustFinish)
      MEMSHIFT_TRY(privateStream(Target.Device, Job.Queue));
    MEMSHIFT_TRY(Target.beginRefresh(Job.Queue));

    LocalArray<Piece> Stale;
    Map.findStale(Parts, Side, Stale);
    if (Slab && Stale.itemCount() > SingleCopyLimit) {
      MEMSHIFT_TRY(uploadTogether(Job, Stale));
    } else {
      for (const Piece &Each : Stale)
        MEMSHIFT_TRY(uploadPiece(Job, Each));
    }
    MEMSHIFT_TRY(Target.endRefresh(Job.Queue, Job.ReadsHost, Job.MustFinish));
    Map.addHolder(Parts, Side);
    closeWindows();
    return Succeeded;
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
