//===- DeviceCopy.h - A device's copy and the work on it --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Two kinds of work touch a device copy. A *use* is the program's own: a
// kernel, a copy or a fill. Uses are ordered among themselves only as the
// program orders them. A *refresh* is the runtime's: it brings stale bytes up
// to date, after every earlier use of them and before every later one.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_DEVICECOPY_H
#define MEMSHIFT_DETAIL_DEVICECOPY_H

#include "PendingWork.h"
#include "Shortage.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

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
  void openUse(Work Kind, Range Part) {
    ++(Kind == Work::Writing ? OpenWrites : OpenReads);
    Open.add(Part, Kind);
  }
  void closeUse(Work Kind) {
    --(Kind == Work::Writing ? OpenWrites : OpenReads);
    if (OpenReads == 0 && OpenWrites == 0)
      Open = Footprint();
  }
  bool hasOpenWrite() const { return OpenWrites != 0; }

  /// Notes a use that has been queued. If this fails, the caller must wait for
  /// the stream or note the use on the unknown stream.
  bool noteUse(Stream Queue, Work Kind, Range Part) {
    // A kernel can store any pointer that it is given.
    if (loadAcquire(&processState().KernelsStorePointers))
      keepAddress();
    // Another device may need this part while later kernels run here.
    const bool MayBeFetched =
        knownDeviceCount() != 1 && !Part.equals(everything());
    if (Queue == unknownStream() ||
        (Queue == legacyStream() && !MayBeFetched)) {
      (Queue == legacyStream() ? OnLegacy : OnUnknown).add(Part, Kind);
      (Queue == legacyStream() ? EverOnLegacy : EverOnUnknown).add(Part, Kind);
      return true;
    }
    if (OnUnknown.throughout(Part) >= Kind || isLaunchBound(Queue))
      return noteUse(unknownStream(), Kind, Part);
    return Uses.record(Queue, Part, Kind) != nullptr;
  }

  // The strongest access that a new use of Part can make with no event and no
  // change to these records, on any stream and on the legacy stream.
  Work coveredOnAny(Range Part) const {
    return Refreshes.isOn(Part) ? Work::Nothing : OnUnknown.throughout(Part);
  }
  Work coveredOnLegacy(Range Part) const {
    for (const Pending &Each : Refreshes)
      if (Each.isOn(Part) && !Each.PrecedesLegacy)
        return Work::Nothing;
    return greater(OnLegacy.throughout(Part), OnUnknown.throughout(Part));
  }

  /// Orders what is queued next on Queue after the refreshes of Part.
  Status followRefreshes(Stream Queue, Range Part) {
    if (Queue == unknownStream())
      return waitForRefreshes(Part);
    for (Pending &Each : Refreshes) {
      if (!Each.isOn(Part) || (Queue == legacyStream() && Each.PrecedesLegacy))
        continue;
      MEMSHIFT_TRY(enqueueWait(Each.Done, Queue));
      Each.PrecedesLegacy |= Queue == legacyStream();
    }
    return Succeeded;
  }

  /// Whether a refresh may still be reading Part of the copy on Side.
  bool isReading(Sides Side, Range Part) const {
    for (const Pending &Each : Refreshes)
      if (Each.isOn(Part) && (Each.Sources & Side))
        return true;
    return false;
  }

  /// Orders what is queued next on Queue after those reads. Any device may be
  /// current.
  Status followReads(Sides Side, Range Part, Stream Queue) {
    for (Pending &Each : Refreshes)
      if (Each.isOn(Part) && (Each.Sources & Side))
        MEMSHIFT_TRY(Queue == unknownStream() ? PendingList::finish(Each)
                                              : enqueueWait(Each.Done, Queue));
    return Succeeded;
  }

  /// Orders what is queued next on Queue after all work on Part.
  Status beginRefresh(Stream Queue, Range Part) {
    recallUses();
    if (OnUnknown.within(Part) != Work::Nothing ||
        Open.within(Part) != Work::Nothing)
      return waitForDevice();
    MEMSHIFT_TRY(followRefreshes(Queue, Part));
    MEMSHIFT_TRY(Uses.precede(Queue, Part));
    if (OnLegacy.within(Part) == Work::Nothing || Queue == legacyStream())
      return Succeeded;
    if (isLegacyStreamBarred())
      return waitForDevice();
    if (attempt([&] { return enqueueEvent(LegacyDone, legacyStream()); }))
      return enqueueWait(LegacyDone, Queue);
    return waitForStream(legacyStream());
  }

  /// Sources are the copies that the refresh reads.
  Status endRefresh(Stream Queue, Range Part, Sides Sources, bool MustFinish) {
    // The refresh follows the earlier work, so a wait for it covers that.
    Sources |= Refreshes.forget(Part);
    forgetUses(Part);
    Pending *Added =
        MustFinish ? nullptr : Refreshes.record(Queue, Part, Work::Writing);
    if (!Added)
      return waitForStream(Queue);
    Added->Sources |= Sources;
    return Succeeded;
  }

  /// Orders what is queued next on Queue after all that writes Part. Queue is
  /// of another device, which is current.
  Status lend(Stream Queue, Range Part) {
    recallUses();
    if (hasWritersWithNoEvent(Part))
      return waitForWriters(Part);
    MEMSHIFT_TRY(Refreshes.precede(Queue, Part));
    return Uses.precede(Queue, Part, Work::Writing);
  }

  bool mayHaveWriters(Range Part) const {
    return Uses.isOn(Part, Work::Writing) ||
           greater(OnLegacy.within(Part), OnUnknown.within(Part)) ==
               Work::Writing;
  }

  /// Any device may be current.
  Status waitForWriters(Range Part) {
    const DeviceScope Scope(Device);
    MEMSHIFT_TRY(waitForWritersOffLegacy(Part));
    if (OnLegacy.within(Part) == Work::Writing) {
      MEMSHIFT_TRY(isLegacyStreamBarred() ? waitForDevice()
                                          : waitForStream(legacyStream()));
      OnLegacy = Footprint();
    }
    return Succeeded;
  }

  /// Any device may be current.
  Status waitForAllWork() {
    recallUses();
    const Range All = everything();
    if (!Uses.isOn(All) && OnLegacy.within(All) == Work::Nothing &&
        OnUnknown.within(All) == Work::Nothing)
      return waitForRefreshes(All);
    const DeviceScope Scope(Device);
    return waitForDevice();
  }

  /// Any device may be current.
  Status download(char *To, const Strided &Part) {
    const DeviceScope Scope(Device);
    recallUses();
    MEMSHIFT_TRY(waitForWritersOffLegacy(Part.hull()));
    if (OnLegacy.within(Part.hull()) == Work::Writing && isLegacyStreamBarred())
      MEMSHIFT_TRY(waitForDevice());
    // Right behind a kernel, one wait serves for the kernel and the copy.
    Stream Queue = legacyStream();
    const bool FollowsLegacy = OnLegacy.within(Part.hull()) == Work::Writing;
    if (!FollowsLegacy)
      MEMSHIFT_TRY(privateStream(Device, Queue));
    MEMSHIFT_TRY(enqueueRowCopy(To, Memory + Part.Start, Part, Queue));
    MEMSHIFT_TRY(waitForStream(Queue));
    if (FollowsLegacy)
      OnLegacy = Footprint();
    return Succeeded;
  }

  /// Waits as cudaFree does. Any device may be current.
  Status dispose() {
    const DeviceScope Scope(Device);
    const Status Waited = waitForRefreshes(everything());
    Uses.destroy();
    Refreshes.destroy();
    PendingList::destroyEvent(LegacyDone);
    PendingList::destroyEvent(Probe);
    MEMSHIFT_TRY(freeMemory());
    return Waited;
  }

private:
  Status waitForRefreshes(Range Part) { return Refreshes.waitFor(Part); }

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
           attempt([&] { return waitForRefreshes(everything()); });
  }

  void recallUses() {
    if (!AreWaitsDistrusted)
      return;
    OnLegacy = EverOnLegacy;
    OnUnknown = EverOnUnknown;
  }

  void forgetUses(Range Part) {
    OnLegacy.forget(Part);
    OnUnknown.forget(Part);
    Uses.forget(Part);
    UsesSinceWait = 0;
  }

  Status waitForDevice() {
    MEMSHIFT_TRY(waitForCurrentDevice());
    forgetUses(everything());
    // A refresh for cudaMemcpyAsync can be on a stream of another device.
    return waitForRefreshes(everything());
  }

  bool hasWritersWithNoEvent(Range Part) const {
    return OnLegacy.within(Part) == Work::Writing ||
           OnUnknown.within(Part) == Work::Writing ||
           Open.within(Part) == Work::Writing;
  }

  Status waitForWritersOffLegacy(Range Part) {
    UsesSinceWait = 0;
    if (greater(OnUnknown.within(Part), Open.within(Part)) == Work::Writing)
      return waitForDevice();
    MEMSHIFT_TRY(Uses.waitFor(Part, Work::Writing));
    return waitForRefreshes(Part);
  }

  PendingList Uses;
  PendingList Refreshes;
  Footprint OnLegacy;
  Footprint OnUnknown;
  Footprint EverOnLegacy;
  Footprint EverOnUnknown;
  Footprint Open;
  bool AreWaitsDistrusted;
  unsigned OpenReads;
  unsigned OpenWrites;
  int IsAddressKept;
  const ThreadState *CachedBy;

  unsigned UsesSinceWait;
  Event Probe;
  bool IsProbing;

  Event LegacyDone;
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_DEVICECOPY_H
