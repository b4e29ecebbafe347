//===- Replicas.h - Moving bytes between an arena's copies ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_REPLICAS_H
#define MEMSHIFT_DETAIL_REPLICAS_H

#include "Patches.h"
#include "Protection.h"
#include "Translation.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// The transfers between an arena's copies. Arena decides which bytes move, and
/// when.
struct Replicas : Storage {
  Validity Map;
  PatchList Patches;
  bool IsDestroyed;

  /// Downloads the stale bytes of Parts into the host copy, but leaves them
  /// marked as stale.
  Status load(RangeList Parts) {
    Patches.enterIn(Map, Parts);
    LocalArray<Piece> Stale;
    Map.findStale(Parts, HostSide, Stale);
    if (Stale.itemCount() == 0)
      return Succeeded;
    MEMSHIFT_TRY(waitForUploads(hullOf(Stale)));
    dropThoseOn(InPlace, Stale);
    expose();
    if (Slab && Stale.itemCount() > SingleCopyLimit)
      return loadTogether(Stale);
    LocalArray<StridedPiece> Columns;
    if (PointerBearingCount == 0)
      extractColumns(
          Stale, [](Contents Held) { return !Held.isFilled(); }, Columns);
    for (const StridedPiece &Each : Columns)
      MEMSHIFT_TRY(loadRows(Each));
    for (const Piece &Each : Stale)
      MEMSHIFT_TRY(loadPiece(Each));
    return Succeeded;
  }

  /// Downloads rows that hold no pointers, and leaves them marked as stale.
  Status loadRows(const StridedPiece &Stale) {
    MEMSHIFT_TRY(waitForUploads(Stale.Extent.hull()));
    traceDownload(Stale.Extent.bytes());
    return preservingErrorAndCapture([&]() -> Status {
      DeviceCopy *Valid = nullptr;
      MEMSHIFT_TRY(findValidCopy(Stale.Held, Valid));
      const DeviceScope Scope(Valid->Device);
      noteTransfer(Stale.Extent);
      return Valid->download(Host.Memory + Stale.Extent.Start, Stale.Extent);
    });
  }

  /// Enters the patches in the map, which then tells all.
  void settlePatches() {
    if (Patches.itemCount() == 0)
      return;
    Patches.enterIn(Map, whole());
    Patches.dispose();
  }

  /// As settlePatches, before a launch on Target's device. If that is the only
  /// other side to hold the rows, an upload makes the map true as it is.
  Status uploadPatches(DeviceCopy &Target, Stream Queue) {
    const auto IsTargets = [&](Contents Held) {
      return !Held.isFilled() &&
             (Held.ValidOn & ~(HostSide | deviceSide(Target.Device))) == 0;
    };
    LocalArray<StridedPiece> Written;
    for (const Patch &Each : Patches) {
      if (!Each.IsWritten)
        continue;
      if (!Map.holdsFor(Each.Extent.hull(), IsTargets)) {
        settlePatches();
        return Succeeded;
      }
      Written.append(StridedPiece{Each.Extent, {HostSide, NoFillByte}});
    }
    Patches.dispose();
    if (Written.itemCount() == 0)
      return Succeeded;
    Upload Job = {Target, Queue, everything(), 0, Queue == unknownStream()};
    MEMSHIFT_TRY(beginUpload(Job));
    for (const StridedPiece &Each : Written)
      MEMSHIFT_TRY(uploadRows(Job, Each));
    return endUpload(Job);
  }

  /// Notes that this thread launches a kernel that may write the arena.
  void noteWritingThread() {
    HasManyWritingThreads |= isWrittenByOtherThreads();
    WritingThread = &threadState();
  }

  /// Waits for the device work that may be using Part of the host copy.
  Status waitForUploads(Range Part = everything()) {
    for (DeviceCopy *Each = firstCopy(); Each; Each = Each->Next)
      if (Each->isInPlace())
        MEMSHIFT_TRY(
            preservingErrorAndCapture([=] { return Each->waitForAllWork(); }));
    return waitForReads(HostSide, Part);
  }

  Status waitForWriters(Range Part = everything()) {
    for (DeviceCopy *Each = firstCopy(); Each; Each = Each->Next)
      if (Each->mayHaveWriters(Part))
        MEMSHIFT_TRY(preservingErrorAndCapture(
            [=] { return Each->waitForWriters(Part); }));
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

  bool isProtected() const {
    return Sole.Place && !Slab && !InPlace && isChecking();
  }

  /// Lets the runtime touch all of the host copy, until protect().
  void expose() {
    if (isProtected() && !IsExposed)
      openPages(Host);
    IsExposed = true;
  }

  /// Under MEMSHIFT_CHECK, protects the host's stale pages. It does not while a
  /// write is open, since a later argument of that launch may read them.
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

protected:
  bool hasOpenWrite() const {
    for (const DeviceCopy *Each = firstCopy(); Each; Each = Each->Next)
      if (Each->hasOpenWrite())
        return true;
    return false;
  }

  /// Whether other threads launch kernels that write the arena. One may be
  /// about to launch on a neighbouring allocation.
  bool isWrittenByOtherThreads() const {
    return HasManyWritingThreads ||
           (WritingThread && WritingThread != &threadState());
  }

  Status findValidCopy(Contents Held, DeviceCopy *&Found) {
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

  /// Brings the stale pieces of Parts to Target, on the current device.
  Status refresh(DeviceCopy &Target, RangeList Parts, Stream Queue) {
    const Sides Side = deviceSide(Target.Device);
    LocalArray<Piece> Stale;
    Map.findStale(Parts, Side, Stale);
    const bool IsWhole = extentOf(Parts.hull()).equals(everything());
    Upload Job = {Target, Queue, IsWhole ? everything() : hullOf(Stale), 0,
                  Queue == unknownStream()};
    if (Target.isInPlace()) {
      // Another device may be working on the same memory.
      if (InPlace != Side)
        MEMSHIFT_TRY(waitForUploads());
      dropThoseOn(HostSide | InPlace, Stale);
    }
    MEMSHIFT_TRY(beginUpload(Job));
    if (Slab && Stale.itemCount() > SingleCopyLimit) {
      MEMSHIFT_TRY(uploadTogether(Job, Stale));
    } else {
      LocalArray<StridedPiece> Columns;
      if (PointerBearingCount == 0)
        extractColumns(
            Stale, [](Contents Held) { return Held.needsNoDownload(); },
            Columns);
      for (const StridedPiece &Each : Columns)
        MEMSHIFT_TRY(uploadRows(Job, Each));
      for (const Piece &Each : Stale)
        MEMSHIFT_TRY(uploadPiece(Job, Each));
    }
    MEMSHIFT_TRY(endUpload(Job));
    Map.markValid(Parts, Side);
    invalidateCaches();
    return Succeeded;
  }

private:
  /// More stale pieces of a slab than this move together.
  static constexpr size_t SingleCopyLimit = 4;
  /// The bus moves this much in the time that starting a copy takes.
  static constexpr size_t BridgedGapBytes = size_t(256) << 10;

  /// Pinning commits the whole host copy, so it waits until much of it moves.
  void noteTransfer(size_t Bytes) {
    MovedBytes += Bytes;
    if (MovedBytes >= Host.Bytes / 2 && !isProtected()) {
      MovedBytes = 0;
      Host.tryToPin();
    }
  }

  void noteTransfer(const Strided &Part) {
    noteTransfer(Part.bytes() +
                 static_cast<size_t>(Part.RowCount * RowCostBytes));
  }

  /// Copies Part to To, from a device on which Held says that it is valid.
  Status download(char *To, Range Part, Contents Held) {
    traceDownload(Part.bytes());
    return preservingErrorAndCapture([&]() -> Status {
      DeviceCopy *Valid = nullptr;
      MEMSHIFT_TRY(findValidCopy(Held, Valid));
      const DeviceScope Scope(Valid->Device);
      if (To == Host.Memory + Part.Begin)
        noteTransfer(Part.bytes());
      return Valid->download(To, Strided::of(Part));
    });
  }

  Status loadPiece(Piece Stale) {
    char *To = Host.Memory + Stale.Extent.Begin;
    if (Stale.Held.isFilled()) {
      os::fillBytes(To, Stale.Held.FillByte, Stale.Extent.bytes());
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
              Last[1].Held.ValidOn == First->Held.ValidOn))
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
        os::copyBytes(Host.Memory + Each->Extent.Begin,
                      Image.Memory + (Each->Extent.Begin - Span.Begin),
                      Each->Extent.bytes());
    }
    return Succeeded;
  }

  /// A refresh in progress.
  struct Upload {
    DeviceCopy &Target;
    Stream Queue;
    Range Extent;
    /// The copies that it reads after the call that queues it has returned.
    Sides Sources;
    bool MustFinish;
  };

  Status beginUpload(Upload &Job) {
    if (Job.MustFinish)
      MEMSHIFT_TRY(privateStream(Job.Target.Device, Job.Queue));
    MEMSHIFT_TRY(Job.Target.beginRefresh(Job.Queue, Job.Extent));
    return followReads(deviceSide(Job.Target.Device), Job.Extent, Job.Queue);
  }

  static Status endUpload(const Upload &Job) {
    return Job.Target.endRefresh(Job.Queue, Job.Extent, Job.Sources,
                                 Job.MustFinish);
  }

  static void dropThoseOn(Sides Holders, Array<Piece> &Pieces) {
    size_t Kept = 0;
    for (const Piece &Each : Pieces)
      if (!Each.Held.isOn(Holders))
        Pieces[Kept++] = Each;
    Pieces.eraseBetween(Kept, Pieces.itemCount());
  }

  /// Pieces ascend, and there is one at least.
  static Range hullOf(const Array<Piece> &Pieces) {
    return Range{Pieces[0].Extent.Begin, Pieces.last().Extent.End};
  }

  /// The rows hold no pointers, and are filled or valid on the host.
  Status uploadRows(Upload &Job, const StridedPiece &Stale) {
    const Strided &Part = Stale.Extent;
    char *To = Job.Target.Memory + Part.Start;
    if (Stale.Held.isFilled())
      return enqueueRowFill(To, Stale.Held.FillByte, Part, Job.Queue);
    expose();
    traceUpload(Part.bytes());
    noteTransfer(Part);
    Job.Sources |= HostSide;
    Job.MustFinish |= isProtected();
    return enqueueRowCopy(To, Host.Memory + Part.Start, Part, Job.Queue);
  }

  /// Part of the host copy must be valid, or have just been loaded.
  Status uploadFromHost(Upload &Job, Range Part) {
    char *To = Job.Target.Memory + Part.Begin;
    const char *From = Host.Memory + Part.Begin;
    expose();
    bool HasPointers = false;
    forEachPointerBearing(Part, [&](const Allocation &Bearer) {
      Bearer.forEachPointer(
          Part, [&](size_t, const PointerField &) { HasPointers = true; });
    });
    if (!HasPointers) {
      traceUpload(Part.bytes());
      noteTransfer(Part.bytes());
      Job.Sources |= HostSide;
      Job.MustFinish |= isProtected();
      return enqueueCopy(To, From, Part.bytes(), Job.Queue);
    }
    const Scratch Image(Part.bytes());
    os::copyBytes(Image.Memory, From, Part.bytes());
    return uploadImage(Job, Part, Image.Memory);
  }

  /// Image holds Part with the host's pointers, and is free again afterwards.
  Status uploadImage(Upload &Job, Range Part, char *Image) {
    traceUpload(Part.bytes());
    translatePointers(*this, Part, Image, [&](uintptr_t Address) {
      return translatedToDevice(Address, Job.Target.Device);
    });
    MEMSHIFT_TRY(enqueueCopy(Job.Target.Memory + Part.Begin, Image,
                             Part.bytes(), Job.Queue));
    return waitForStream(Job.Queue);
  }

  Status uploadPiece(Upload &Job, Piece Stale) {
    const Range Part = Stale.Extent;
    char *To = Job.Target.Memory + Part.Begin;
    if (Stale.Held.isFilled())
      return enqueueFill(To, Stale.Held.FillByte, Part.bytes(), Job.Queue);
    if (Stale.Held.isOn(HostSide))
      return uploadFromHost(Job, Part);
    // Pointers differ between devices, and a variable's address may not.
    if (PointerBearingCount != 0 || Symbol) {
      MEMSHIFT_TRY(load(Part));
      return uploadFromHost(Job, Part);
    }
    DeviceCopy *Valid = nullptr;
    MEMSHIFT_TRY(findValidCopy(Stale.Held, Valid));
    MEMSHIFT_TRY(Valid->lend(Job.Queue, Part));
    Job.Sources |= deviceSide(Valid->Device);
    return enqueueCopy(To, Valid->Memory + Part.Begin, Part.bytes(), Job.Queue);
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
      MEMSHIFT_TRY(uploadRun(Job, First, Last));
      First = Last + 1;
    }
    // The runs have finished, so later uses need no event.
    Job.MustFinish = true;
    return Succeeded;
  }

  /// Another thread may be writing the gaps that the device lacks, so those are
  /// not read.
  Status uploadRun(Upload &Job, const Piece *First, const Piece *Last) {
    const Range Span = {First->Extent.Begin, Last->Extent.End};
    MEMSHIFT_TRY(load(Span));
    expose();
    const Scratch Image(Span.bytes());
    auto InImage = [&](size_t Offset) {
      return Image.Memory + (Offset - Span.Begin);
    };
    LocalArray<Piece> Lacking;
    Map.findStale(Span, deviceSide(Job.Target.Device), Lacking);
    size_t Done = Span.Begin;
    for (const Piece &Each : Lacking) {
      os::copyBytes(InImage(Done), Host.Memory + Done,
                    Each.Extent.Begin - Done);
      os::fillBytes(InImage(Each.Extent.Begin), 0, Each.Extent.bytes());
      Done = Each.Extent.End;
    }
    for (const Piece *Each = First; Each <= Last; ++Each)
      os::copyBytes(InImage(Each->Extent.Begin),
                    Host.Memory + Each->Extent.Begin, Each->Extent.bytes());
    return uploadImage(Job, Span, Image.Memory);
  }

  /// Bytes copied since pinning was last tried.
  size_t MovedBytes;
  const ThreadState *WritingThread;
  bool HasManyWritingThreads;
  bool IsExposed;
  uint64_t ProtectedVersion;
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_REPLICAS_H
