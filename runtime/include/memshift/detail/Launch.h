//===- Launch.h - Preparing an argument for a kernel ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_LAUNCH_H
#define MEMSHIFT_DETAIL_LAUNCH_H

#include "LaunchCache.h"
#include "Needs.h"
#include "ReachableSet.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// Lets threads launch kernels that write tracked arenas on one device at a
/// time. Otherwise a thread could take an arena to its device after another has
/// got the address but before it has launched, and that kernel's writes would
/// be lost. A lock for each arena would deadlock on arguments in two orders.
struct WriterGate {
  static void enter(int Device) {
    if (knownDeviceCount() == 1 || threadState().GateDepth++ != 0)
      return;
    ProcessState &Process = processState();
    const Lock Guard(&Process.GateMutex);
    while (Process.GateThreads != 0 && Process.GateDevice != Device)
      os::waitFor(&Process.GateEmptied, &Process.GateMutex);
    Process.GateDevice = Device;
    ++Process.GateThreads;
  }

  static void leave() {
    if (knownDeviceCount() == 1 || --threadState().GateDepth != 0)
      return;
    ProcessState &Process = processState();
    const Lock Guard(&Process.GateMutex);
    if (--Process.GateThreads == 0)
      os::wakeAll(&Process.GateEmptied);
  }
};

inline int requireCurrentDevice() {
  int Device = 0;
  require(currentDevice(Device), "find the current device");
  return Device;
}

/// The address stays good for as long as the allocation lives.
inline void *deviceAddress(const volatile void *Pointer) {
  const Allocation *Found = allocationFor(addressOf(Pointer));
  if (!Found)
    return const_cast<void *>(Pointer);
  keepOnDevice(arenaOf(*Found));
  return deviceAddressOf(Pointer);
}

/// One argument of a launch. As a default argument it lives until the end of
/// the full expression, so its destructor runs after the launch.
class LaunchUse {
public:
  /// Leaves First and Others uninitialised: most uses hit the launch cache, and
  /// never need them.
  LaunchUse() {} // NOLINT(modernize-use-equals-default)
  LaunchUse(const LaunchUse &) = delete;
  LaunchUse &operator=(const LaunchUse &) = delete;
  ~LaunchUse() {
    if (HasAskedForCapture)
      threadState().Launches.Uncaptured = nullptr;
    if (Cached.Serial != 0)
      --threadState().Launches.OpenHits;
    if (IsOpen)
      finish();
    else if (Cached.Serial != 0 && Cached.Epoch != launchCacheEpoch())
      replayCachedUse();
  }

  /// Tells that the launch writes no allocation with one of these names, as
  /// hashes. The last is 0.
  void spare(const uint64_t *Names) { SparedNames = Names; }

  /// Returns the device address.
  void *prepare(const volatile void *Pointer, Stream Target, Work Purpose,
                Range Within = everything()) {
    LaunchCache &Known = threadState().Launches;
    const uintptr_t Address = addressOf(Pointer);
    Queue = canonicalStream(Target);
    const bool IsLegacy = Queue == legacyStream();
    const LaunchCacheEntry *Found =
        findInLaunchCache(Known, Address, Within, Purpose, IsLegacy);
    if (!Found || (!IsLegacy && isCaptured(Known)))
      return prepare(flatNeed(Pointer, Purpose, Within), Order{Target, false});
    ++Known.OpenHits;
    Cached = CachedUse{Address, Within, Found->Serial, Known.Epoch, Purpose};
    return reinterpret_cast<void *>(Address + Found->Distance);
  }

  /// Returns the device address. All needs of one use have the same order.
  MEMSHIFT_NOINLINE void *prepare(const Need &Wanted, Order When) {
    if (Wanted.Extent == Depth::Relinking) {
      // All arguments of this launch will now come to DeviceCopy::noteUse.
      storeRelease(&processState().KernelsStorePointers, 1);
      invalidateLaunchCaches();
    }
    Allocation *Root = allocationFor(Wanted.Address);
    if (!Root)
      return reinterpret_cast<void *>(Wanted.Address);
    Queue = canonicalStream(When.Queue);
    IsAhead = When.IsAhead;
    Device = requireCurrentDevice();
    Arena &Owner = arenaOf(*Root);

    const Capture Open = captureOf(Queue);
    const RelaxedCapture Relaxed;
    if (Open.Recorded) {
      recordCaptured(Open, KeptNeed{Wanted, Root->Serial, Device, 0});
      // A buffer that is known to hold pointers is not used in place.
      if (Wanted.isDeep() && isMemoryShort())
        (void)holdsPointers(*Root, Wanted);
      return deviceAddress(reinterpret_cast<void *>(Wanted.Address));
    }
    if (Wanted.Kind == Work::Writing && !IsInGate) {
      WriterGate::enter(Device);
      IsInGate = true;
    }
    OpenUse Added = {&Owner,      Root,        nullptr,          nullptr,
                     0,           Wanted.Kind, Wanted.relinks(), Wanted.Within,
                     Root->Extent};
    if (isSpared(Owner))
      Added.Kind = Work::Reading;
    if (!Wanted.isDeep() || !holdsPointers(*Root, Wanted)) {
      open(Added);
      return addressIn(Owner, Wanted.Address);
    }
    ReachableSet &Reached = reachableFrom(*Root);
    // The translation of a pointer needs its target's copy, and cannot evict.
    if (isMemoryShort())
      for (const ReachableParts &Each : Reached.PerArena)
        if (Each.Owner != &Owner)
          keepOnDevice(*Each.Owner);
    for (ReachableParts &Each : Reached.PerArena) {
      Added.Owner = Each.Owner;
      Added.Shared = &Each;
      Added.Kind = isSpared(*Each.Owner) ? Work::Reading : Wanted.Kind;
      // The last use to be closed drops the reference to the set.
      Added.Reached = &Each == &Reached.PerArena.last() ? &Reached : nullptr;
      open(Added);
    }
    return addressIn(Owner, Wanted.Address);
  }

private:
  /// The use of one arena.
  struct OpenUse {
    Arena *Owner;
    /// What is used, unless Shared is set. It lives as long as Owner.
    const Allocation *Only;
    ReachableParts *Shared;
    ReachableSet *Reached;
    uint64_t MapVersion;
    Work Kind;
    bool Relinks;
    Range Within;
    /// The offsets of Only that are within that.
    Range Part;

    RangeList parts() const {
      return Shared ? RangeList(Shared->Parts) : RangeList(Part);
    }
    Range extent() const {
      return Shared ? everything() : Owner->extentOf(Part);
    }
  };

  /// A use that hit the launch cache.
  struct CachedUse {
    uintptr_t Address;
    Range Within;
    uint64_t Serial;
    uint64_t Epoch;
    Work Kind;
  };

  /// Whether Queue is being captured. One query serves all arguments of a
  /// launch.
  bool isCaptured(LaunchCache &Known) {
    if (Queue == unknownStream() || Queue == Known.Uncaptured)
      return false;
    if (captureOf(Queue).Recorded)
      return true;
    Known.Uncaptured = Queue;
    HasAskedForCapture = true;
    return false;
  }

  /// Records a use that hit the cache, when the cache was invalidated before
  /// the launch, as by another argument: `k<<<g, b>>>(inout(a), *hostRead(a))`.
  MEMSHIFT_NOINLINE void replayCachedUse() {
    Allocation *Passed = lookUp(Cached.Address).Found;
    if (!Passed || Passed->Serial != Cached.Serial)
      return;
    Arena &Owner = arenaOf(*Passed);
    const ArenaLock Guard(&Owner, ArenaLock::ForLaunch);
    DeviceCopy *Used = Owner.findCopy(Device);
    if (!Used)
      return;
    const Range Part = partWithin(*Passed, Cached.Within);
    // The cache tells only the legacy stream from all others.
    Used->noteUse(Queue == legacyStream() ? Queue : unknownStream(),
                  Cached.Kind, Owner.extentOf(Part));
    if (Cached.Kind == Work::Writing)
      Owner.claimFor(Device, Part);
    Owner.Misses = 0;
    addToLaunchCache(*Passed, Cached.Within, *Used);
  }

  /// A slab is never spared, since its allocations' turns would cut up its map.
  bool isSpared(const Arena &Owner) const {
    for (const uint64_t *Name = SparedNames; Name && *Name; ++Name)
      if (!Owner.Slab && !Owner.Symbol && Owner.Sole.NameHash == *Name)
        return true;
    return false;
  }

  /// A use of Owner is open, so its copy stays.
  void *addressIn(Arena &Owner, uintptr_t Address) const {
    const Lock Guard(&Owner.Mutex);
    return Owner.findCopy(Device)->Memory + (Address - Owner.start());
  }

  static bool holdsPointers(Allocation &Root, const Need &Wanted) {
    const ArenaLock Guard(&arenaOf(Root), Wanted.Shape ? ArenaLock::ForLaunch
                                                       : ArenaLock::ForUpload);
    learnView(Root, Wanted.Address, Wanted.Shape);
    return Root.Views != nullptr;
  }

  void open(OpenUse Added) {
    Arena &Owner = *Added.Owner;
    addReference(Owner);
    {
      const ArenaLock Guard(&Owner, ArenaLock::ForUpload);
      // A pointer that the kernel never follows may lead to what another thread
      // has just freed.
      if (!Owner.IsDestroyed)
        bringToDevice(Added);
    }
    if (IsOpen)
      return Others.append(Added);
    First = Added;
    Others = Array<OpenUse>();
    IsOpen = true;
  }

  void bringToDevice(OpenUse &Added) const {
    Arena &Owner = *Added.Owner;
    Evictor Room(Device);
    DeviceCopy *Admitted = nullptr;
    require(Room.admit(Owner, Admitted), "allocate a buffer's device copy");
    DeviceCopy &Used = *Admitted;
    ReachableParts *Shared = Added.Shared;
    const char *const Action = "bring a buffer to the device";
    require(Owner.uploadPatches(Used, Queue), Action);
    if (!Shared)
      Added.Part = partWithin(*Added.Only, Added.Within);
    if (!Added.Part.equals(Added.Only->Extent)) {
      require(Owner.limitSegments(), Action);
      require(Owner.readAhead(Used, Added.Part, Queue), Action);
    }
    if (Shared && Shared->ReadyFor >= Added.Kind && Shared->ReadyOn == Device &&
        Shared->ReadyVersion == Owner.Map.version()) {
      require(Owner.followTransfers(Used, everything(), Added.Kind, Queue),
              Action);
    } else {
      require(Owner.prepareDevice(Used, Added.parts(), Queue, Added.Kind),
              Action);
      if (Added.Kind == Work::Writing)
        Owner.claimFor(Device, Added.parts());
      if (Shared) {
        Shared->ReadyVersion = Owner.Map.version();
        Shared->ReadyFor = Added.Kind;
        Shared->ReadyOn = Device;
      }
    }
    if (Added.Kind == Work::Writing)
      Owner.noteWritingThread();
    // A later argument's Walk may download the arena before the launch.
    if (Added.Relinks)
      Used.distrustWaits();
    Added.MapVersion = Owner.SweptVersion = Owner.Map.version();
    Owner.Misses = 0;
    Used.openUse(Added.Kind, Added.extent());
  }

  void close(const OpenUse &Ended) const {
    Arena &Owner = *Ended.Owner;
    {
      const ArenaLock Guard(&Owner, ArenaLock::ForLaunch);
      // The same expression may have freed the arena.
      if (DeviceCopy *Used = Owner.findCopy(Device)) {
        Used->closeUse(Ended.Kind);
        // The need of a device variable is a statement of its own, before the
        // launch.
        const bool IsLate =
            (IsAhead || Owner.Symbol) && Queue != legacyStream();
        if (IsLate || !Used->noteUse(Queue, Ended.Kind, Ended.extent()))
          Used->noteUse(unknownStream(), Ended.Kind, Ended.extent());
        // Another argument may have read the arena on the host.
        if (Ended.Kind == Work::Writing &&
            Ended.MapVersion != Owner.Map.version())
          Owner.claimFor(Device, Ended.parts());
        if (Ended.Relinks)
          Owner.noteRelinking(Ended.parts());
        if (!Ended.Shared && Ended.Only->Serial != 0)
          addToLaunchCache(*Ended.Only, Ended.Within, *Used);
      }
    }
    dropReference(Owner);
    if (Ended.Reached)
      dropReference(*Ended.Reached);
  }

  MEMSHIFT_NOINLINE void finish() {
    close(First);
    for (const OpenUse &Each : Others)
      close(Each);
    Others.dispose();
    if (IsInGate)
      WriterGate::leave();
  }

  OpenUse First;
  Array<OpenUse> Others;
  CachedUse Cached = {};
  const uint64_t *SparedNames = nullptr;
  Stream Queue = nullptr;
  int Device = 0;
  bool IsOpen = false;
  bool IsAhead = false;
  bool IsInGate = false;
  bool HasAskedForCapture = false;
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_LAUNCH_H
