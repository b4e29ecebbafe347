//===- DeviceCopy.h - A device's copy and the work on it --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Two kinds of work touch a device copy. A *use* is the program's own: a
// kernel, a copy or a fill. Uses are ordered among themselves only as the
// program orders them. A *refresh* is the runtime's: it brings stale bytes up
// to date, after every earlier use and before every later one.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_DEVICECOPY_H
#define MEMSHIFT_DETAIL_DEVICECOPY_H

#include "Shortage.h"

namespace memshift {
namespace detail {

enum class MemorySource {
  Allocator,
  Pool,
  Symbol,
  /// The device has no room, and works on the host copy in place.
  HostCopy,
  /// The same, on other memory of the host.
  Mapped
};

/// Unless a function says otherwise, the copy's device must be current.
class DeviceCopy {
public:
  DeviceCopy *Next;
  int Device;
  char *Memory;
  MemorySource Source;

  // Its place in the registry of device addresses.
  Storage *Owner;
  DeviceCopy *Lower;
  DeviceCopy *Higher;
  uintptr_t start() const { return addressOf(Memory); }

  /// From now on, a wait does not prove that the noted uses have ended. A need
  /// that is a statement of its own is noted before its launch, and the runtime
  /// may wait for this copy in between, on behalf of another argument.
  void distrustWaits() { AreWaitsDistrusted = true; }

  bool isInPlace() const { return Source == MemorySource::HostCopy; }

  /// Notes that its address is held where the runtime cannot follow it: in a
  /// graph, a descriptor, another device copy or a variable of the program's.
  void keepAddress() { storeRelease(&IsAddressKept, 1); }
  bool isAddressKept() const { return loadAcquire(&IsAddressKept) != 0; }

  /// Notes that this thread's launch cache has it. A hit leaves no record that
  /// another thread could read.
  void noteCached() {
    if (CachedBy && CachedBy != &threadState())
      keepAddress();
    CachedBy = &threadState();
  }

  /// Whether only queued work can have its address.
  bool isMovable() const {
    const ThreadState &Own = threadState();
    return !isAddressKept() && OpenReads == 0 && OpenWrites == 0 &&
           (!CachedBy || (CachedBy == &Own && Own.Launches.OpenHits == 0));
  }

  /// Whether to evict it would be safe, and would make room.
  bool isIdle() const {
    return isMovable() &&
           (Source == MemorySource::Allocator || Source == MemorySource::Pool);
  }

  /// A use is open from when it gets the address until it has been queued. It
  /// may be on any stream by then.
  void openUse(Work Kind) {
    ++(Kind == Work::Writing ? OpenWrites : OpenReads);
  }
  void closeUse(Work Kind) {
    --(Kind == Work::Writing ? OpenWrites : OpenReads);
  }
  bool hasOpenWrite() const { return OpenWrites != 0; }

  /// Notes a use that has been queued. If this fails, the caller must wait for
  /// the stream or note the use on the unknown stream.
  bool noteUse(Stream Queue, Work Kind) {
    // A kernel can store any pointer that it is given.
    if (loadAcquire(&processState().KernelsStorePointers))
      keepAddress();
    if (Queue == legacyStream() || Queue == unknownStream()) {
      Work &Noted = Queue == legacyStream() ? OnLegacy : OnUnknown;
      Noted = greater(Noted, Kind);
      Work &Ever = Queue == legacyStream() ? EverOnLegacy : EverOnUnknown;
      Ever = greater(Ever, Kind);
      return true;
    }
    if (OnUnknown >= Kind || isLaunchBound(Queue))
      return noteUse(unknownStream(), Kind);
    StreamUse *Slot = slotFor(Queue);
    if (!Slot || !attempt([&] { return moveEvent(*Slot); }))
      return false;
    Slot->Kind = greater(Slot->Kind, Kind);
    return true;
  }

  // The strongest access that a new use can make with no event and no change to
  // these records, on any stream and on the legacy stream.
  Work coveredOnAny() const { return IsRefreshing ? Work::Nothing : OnUnknown; }
  Work coveredOnLegacy() const {
    return IsRefreshing && !IsLegacyAfterRefresh ? Work::Nothing
                                                 : greater(OnLegacy, OnUnknown);
  }

  /// Orders what is queued next on Queue after the last refresh.
  Status followRefresh(Stream Queue) {
    if (!IsRefreshing || (Queue == legacyStream() && IsLegacyAfterRefresh))
      return Succeeded;
    if (Queue == unknownStream())
      return waitForRefresh();
    MEMSHIFT_TRY(enqueueWait(Refreshed, Queue));
    IsLegacyAfterRefresh |= Queue == legacyStream();
    return Succeeded;
  }

  /// Orders what is queued next on Queue after all work on this copy.
  Status beginRefresh(Stream Queue) {
    recallUses();
    if (OnUnknown != Work::Nothing || OpenReads || OpenWrites)
      return waitForDevice();
    MEMSHIFT_TRY(followRefresh(Queue));
    for (const StreamUse &Each : Uses)
      if (Each.Kind != Work::Nothing)
        MEMSHIFT_TRY(enqueueWait(Each.Done, Queue));
    if (OnLegacy == Work::Nothing || Queue == legacyStream())
      return Succeeded;
    if (isLegacyStreamBarred())
      return waitForDevice();
    if (attempt([&] { return enqueueEvent(LegacyDone, legacyStream()); }))
      return enqueueWait(LegacyDone, Queue);
    return waitForStream(legacyStream());
  }

  Status endRefresh(Stream Queue, bool ReadsHost, bool MustFinish) {
    if (MustFinish ||
        !attempt([&] { return enqueueEvent(Refreshed, Queue); })) {
      MEMSHIFT_TRY(waitForStream(Queue));
      IsRefreshing = IsUploading = false;
    } else {
      IsRefreshing = true;
      IsUploading |= ReadsHost;
      IsLegacyAfterRefresh = Queue == legacyStream();
    }
    // The refresh follows all earlier uses, so a wait for it covers them.
    forgetUses();
    return Succeeded;
  }

  bool mayHaveWriters() const {
    for (const StreamUse &Each : Uses)
      if (Each.Kind == Work::Writing)
        return true;
    return OnLegacy == Work::Writing || OnUnknown == Work::Writing;
  }

  /// Whether a refresh may still be reading the host copy.
  bool isUploading() const { return IsUploading; }

  /// Any device may be current.
  Status waitForRefresh() {
    if (IsRefreshing)
      MEMSHIFT_TRY(MEMSHIFT_API(EventSynchronize)(Refreshed));
    IsRefreshing = IsUploading = false;
    return Succeeded;
  }

  /// Any device may be current.
  Status waitForWriters() {
    const DeviceScope Scope(Device);
    MEMSHIFT_TRY(waitForWritersOffLegacy());
    if (OnLegacy == Work::Writing) {
      MEMSHIFT_TRY(isLegacyStreamBarred() ? waitForDevice()
                                          : waitForStream(legacyStream()));
      OnLegacy = Work::Nothing;
    }
    return Succeeded;
  }

  /// Any device may be current.
  Status waitForAllWork() {
    recallUses();
    bool HasUses = OnLegacy != Work::Nothing || OnUnknown != Work::Nothing;
    for (const StreamUse &Each : Uses)
      HasUses |= Each.Kind != Work::Nothing;
    if (!HasUses)
      return waitForRefresh();
    const DeviceScope Scope(Device);
    return waitForDevice();
  }

  /// Any device may be current.
  Status download(char *To, const Strided &Part) {
    const DeviceScope Scope(Device);
    recallUses();
    MEMSHIFT_TRY(waitForWritersOffLegacy());
    if (OnLegacy == Work::Writing && isLegacyStreamBarred())
      MEMSHIFT_TRY(waitForDevice());
    // Right behind a kernel, one wait serves for the kernel and the copy.
    Stream Queue = legacyStream();
    const bool FollowsLegacy = OnLegacy == Work::Writing;
    if (!FollowsLegacy)
      MEMSHIFT_TRY(privateStream(Device, Queue));
    MEMSHIFT_TRY(enqueueRowCopy(To, Memory + Part.Start, Part, Queue));
    MEMSHIFT_TRY(waitForStream(Queue));
    if (FollowsLegacy)
      OnLegacy = Work::Nothing;
    return Succeeded;
  }

  /// Waits as cudaFree does. Any device may be current.
  Status dispose() {
    const DeviceScope Scope(Device);
    const Status Waited = waitForRefresh();
    for (const StreamUse &Each : Uses)
      destroyEvent(Each.Done);
    Uses.dispose();
    destroyEvent(Refreshed);
    destroyEvent(LegacyDone);
    destroyEvent(Probe);
    MEMSHIFT_TRY(freeMemory());
    return Waited;
  }

private:
  /// The last use on one stream. The stream may have been destroyed since, so
  /// its handle is only compared.
  struct StreamUse {
    Stream Queue;
    /// Tells the per-thread streams apart, which share a handle.
    const ThreadState *Thread;
    Event Done;
    Work Kind;
  };

  Status freeMemory() const {
    if (Source == MemorySource::Allocator)
      return MEMSHIFT_API(Free)(Memory);
    const Status Waited = waitForCurrentDevice();
    if (Source == MemorySource::Mapped)
      MEMSHIFT_TRY(freeMapped(Memory));
    // cudaFree takes the pool's memory too.
    if (Source == MemorySource::Pool)
      MEMSHIFT_TRY(isLegacyStreamBarred()
                       ? MEMSHIFT_API(Free)(Memory)
                       : MEMSHIFT_API(FreeAsync)(Memory, legacyStream()));
    return Waited;
  }

  /// Whether the device has kept up with a long run of uses. Their events then
  /// cost more than one wait for the whole device will.
  bool isLaunchBound(Stream Queue) {
    const unsigned RunLength = 128;
    const unsigned Step = ++UsesSinceWait % RunLength;
    if (Step == RunLength / 2)
      IsProbing = attempt([&] { return enqueueEvent(Probe, Queue); });
    if (Step != 0 || !IsProbing)
      return false;
    const RelaxedCapture Relaxed;
    return attempt([&] { return MEMSHIFT_API(EventQuery)(Probe); }) &&
           attempt([&] { return waitForRefresh(); });
  }

  void recallUses() {
    if (!AreWaitsDistrusted)
      return;
    OnLegacy = EverOnLegacy;
    OnUnknown = EverOnUnknown;
  }

  static void destroyEvent(Event Marker) {
    if (Marker)
      (void)MEMSHIFT_API(EventDestroy)(Marker);
  }

  /// Records the slot's event again, after a wait for its last record: a new
  /// stream can have the handle of a destroyed one whose work still runs.
  static Status moveEvent(StreamUse &Slot) {
    if (Slot.Kind != Work::Nothing)
      MEMSHIFT_TRY(enqueueWait(Slot.Done, Slot.Queue));
    return enqueueEvent(Slot.Done, Slot.Queue);
  }

  StreamUse *slotFor(Stream Queue) {
    const size_t SlotLimit = 64;
    const ThreadState *Thread =
        Queue == MEMSHIFT_API(StreamPerThread) ? &threadState() : nullptr;
    StreamUse *Spare = nullptr;
    for (StreamUse &Each : Uses) {
      if (Each.Queue == Queue && Each.Thread == Thread)
        return &Each;
      if (Each.Kind == Work::Nothing)
        Spare = &Each;
    }
    if (!Spare) {
      if (Uses.itemCount() == SlotLimit)
        return nullptr;
      Uses.insertAt(0, StreamUse());
      Spare = Uses.begin();
    }
    Spare->Queue = Queue;
    Spare->Thread = Thread;
    return Spare;
  }

  void forgetUses() {
    OnLegacy = OnUnknown = Work::Nothing;
    UsesSinceWait = 0;
    for (StreamUse &Each : Uses)
      Each.Kind = Work::Nothing;
  }

  Status waitForDevice() {
    MEMSHIFT_TRY(waitForCurrentDevice());
    forgetUses();
    // A refresh for cudaMemcpyAsync can be on a stream of another device.
    return waitForRefresh();
  }

  Status waitForWritersOffLegacy() {
    UsesSinceWait = 0;
    if (OnUnknown == Work::Writing || OpenWrites)
      return waitForDevice();
    for (StreamUse &Each : Uses) {
      if (Each.Kind != Work::Writing)
        continue;
      MEMSHIFT_TRY(MEMSHIFT_API(EventSynchronize)(Each.Done));
      Each.Kind = Work::Nothing;
    }
    return waitForRefresh();
  }

  Array<StreamUse> Uses;
  Work OnLegacy;
  Work OnUnknown;
  Work EverOnLegacy;
  Work EverOnUnknown;
  bool AreWaitsDistrusted;
  unsigned OpenReads;
  unsigned OpenWrites;
  int IsAddressKept;
  const ThreadState *CachedBy;

  unsigned UsesSinceWait;
  Event Probe;
  bool IsProbing;

  Event LegacyDone;
  Event Refreshed;
  bool IsRefreshing;
  bool IsUploading;
  bool IsLegacyAfterRefresh;
};

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_DEVICECOPY_H
