//===- Eviction.h - Making room on a device ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Once an allocation on a device has failed, memory is *short*. A device copy
// is then made when work needs it, and idle copies (see DeviceCopy::isIdle) are
// evicted for it. If that cannot help, the device works on the host copy *in
// place*.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_EVICTION_H
#define MEMSHIFT_DETAIL_EVICTION_H

#include "Arena.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline Arena &arenaOf(const DeviceCopy &Part) {
  return *static_cast<Arena *>(Part.Owner);
}

/// Downloads the bytes that only Saved has. Its arena is locked.
inline Status writeBack(const DeviceCopy &Saved) {
  Arena &Owner = arenaOf(Saved);
  Owner.settlePatches();
  LocalArray<Piece> Stale;
  Owner.Map.findStale(Owner.whole(), HostSide, Stale);
  for (const Piece &Each : Stale)
    if (Each.Held.isOnlyOn(deviceSide(Saved.Device)))
      MEMSHIFT_TRY(Owner.fetch(Each.Extent));
  return Succeeded;
}

/// Removes an idle copy, and returns its memory. That is null if another thread
/// has just taken its address. Its arena is locked.
inline void *evict(DeviceCopy &Victim) {
  const char *const Action = "make room on the device";
  Arena &Owner = arenaOf(Victim);
  require(Victim.waitForAllWork(), Action);
  require(Owner.waitForReads(deviceSide(Victim.Device)), Action);
  require(writeBack(Victim), Action);
  {
    const Lock Guard(&processState().Mutex);
    if (Victim.isAddressKept())
      return nullptr;
    Owner.unlinkCopy(Victim);
  }
  const Sides Side = deviceSide(Victim.Device);
  Owner.Map.transform(Owner.whole(), [=](Contents Old) {
    return Contents{Old.ValidOn & ~Side, Old.FillByte};
  });
  // The host may now write its pointers with no record of that.
  ++Owner.LinkVersion;
  invalidateCaches();
  void *Memory = Victim.Memory;
  Victim.Memory = nullptr;
  Victim.Source = MemorySource::Allocator;
  require(Victim.dispose(), Action);
  os::freeHeap(&Victim);
  return Memory;
}

/// Finds memory on the current device. From its first search for idle copies
/// until the end of its scope it holds their arenas' mutexes. It only tries
/// those, so its caller may hold any.
class Evictor {
public:
  explicit Evictor(int Current) : Device(Current) {}
  Evictor(const Evictor &) = delete;
  Evictor &operator=(const Evictor &) = delete;
  ~Evictor() {
    // By now the newcomer's upload is queued, and the bus has two directions.
    if (NextVictim)
      require(writeBack(*NextVictim), "make room on the device");
    for (Arena *Each : Locked) {
      Each->protect();
      os::unlockMutex(&Each->Mutex);
    }
    if (HasSearched)
      os::unlockMutex(&processState().EvictionMutex);
  }

  /// The copy of Owner, made if there is none. Owner is locked, and the copy
  /// may be evicted once it is not.
  Status admit(Arena &Owner, DeviceCopy *&Result) {
    Result = Owner.findCopy(Device);
    if (!Result && !Owner.Symbol)
      addCopy(Owner);
    MEMSHIFT_TRY(Owner.copyOn(Device, Result));
    Owner.Turns.note();
    // Another device's reset may have undone the registration.
    void *Unchanged = nullptr;
    return Result->isInPlace() && !Owner.Host.IsPinned
               ? Owner.Host.mapToDevice(Device, Unchanged)
               : Succeeded;
  }

  /// Null if eviction does not give that much.
  void *takeMemory(size_t Bytes) {
    const RelaxedCapture Relaxed;
    void *Memory = nullptr;
    if (!isMemoryShort() && tryDeviceMalloc(Device, Memory, Bytes) == Succeeded)
      return Memory;
    size_t Unused = 0;
    size_t Total = 0;
    require(MEMSHIFT_API(MemGetInfo)(&Unused, &Total), "ask for free memory");
    if (Unused < Bytes || Unused - Bytes < ReserveLimit)
      findIdleCopies();
    // Libraries allocate too, and so does a kernel's first launch.
    const size_t Reserve =
        lesser((Unused + IdleBytes) / 16, size_t(ReserveLimit));
    while (Bytes <= Unused + IdleBytes && Idle.itemCount() != 0) {
      if (Unused >= Bytes + Reserve &&
          tryDeviceMalloc(Device, Memory, Bytes) == Succeeded)
        return Memory;
      const Candidate Victim = Idle.takeLast();
      const bool IsReusable = Victim.Bytes == Bytes && Unused >= Reserve &&
                              Victim.Copy->Source == MemorySource::Allocator;
      IdleBytes -= Victim.Bytes;
      LastDistance = Victim.Distance;
      Memory = evict(*Victim.Copy);
      if (Memory && IsReusable)
        return Memory;
      Unused += Memory ? Victim.Bytes : 0;
      require(MEMSHIFT_API(Free)(Memory), "make room on the device");
    }
    return tryDeviceMalloc(Device, Memory, Bytes) == Succeeded ? Memory
                                                               : nullptr;
  }

  /// Frees the copies that were made at allocation, and have had no use.
  void dropUnusedCopies() {
    const RelaxedCapture Relaxed;
    findIdleCopies();
    while (Idle.itemCount() != 0 && Idle.last().Distance == UseHistory::Never)
      require(MEMSHIFT_API(Free)(evict(*Idle.takeLast().Copy)),
              "make room on the device");
  }

private:
  static constexpr size_t ReserveLimit = size_t(256) << 20;

  struct Candidate {
    DeviceCopy *Copy;
    size_t Bytes;
    uint64_t Distance;
  };

  /// If this fails, Storage::copyOn has a last resort.
  void addCopy(Arena &Owner) {
    const RelaxedCapture Relaxed;
    addAtomically(&processState().Admissions, 1);
    MemorySource Source = MemorySource::Allocator;
    void *Memory = takeMemory(Storage::deviceBytes(Owner.Host.Bytes));
    if (Memory)
      chooseNextVictim();
    else if (!Owner.mayWorkInPlace() ||
             Owner.Host.mapToDevice(Device, Memory) != Succeeded)
      return;
    else
      Source = MemorySource::HostCopy;
    // MEMSHIFT_CHECK cannot protect pages that a device uses.
    Owner.expose();
    Owner.settlePatches();
    {
      const Lock Guard(&processState().Mutex);
      // The translation of a pointer to Owner may have made a copy meanwhile.
      if (!Owner.findCopy(Device))
        return (void)Owner.addCopy(Device, Memory, Source);
    }
    if (Source == MemorySource::Allocator)
      require(MEMSHIFT_API(Free)(Memory), "make room on the device");
  }

  /// In a sweep over more buffers than fit, the copy that goes next is written
  /// back during this upload. One that is needed again soon is not.
  void chooseNextVictim() {
    if (Idle.itemCount() == 0 || LastDistance < 2 ||
        Idle.last().Distance < LastDistance / 2)
      return;
    NextVictim = Idle.last().Copy;
    arenaOf(*NextVictim).Turns.IsNextVictim = true;
    // Afterwards, a wait for its stream would be one for the upload too.
    require(NextVictim->waitForAllWork(), "make room on the device");
  }

  void findIdleCopies() {
    os::lockMutex(&processState().EvictionMutex);
    HasSearched = true;
    invalidateLaunchCaches();
    {
      const Lock Guard(&processState().Mutex);
      search(processState().Arenas);
    }
    if (Idle.itemCount() != 0)
      os::sortItems(Idle.begin(), Idle.itemCount(), sizeof(Candidate), compare);
  }

  void search(Storage *Node) {
    for (; Node; Node = Node->Higher) {
      search(Node->Lower);
      Arena &Owner = *static_cast<Arena *>(Node);
      DeviceCopy *Found = Owner.findCopy(Device);
      if (!Found || !os::tryMutex(&Owner.Mutex))
        continue;
      if (!Found->isIdle()) {
        os::unlockMutex(&Owner.Mutex);
        continue;
      }
      Locked.append(&Owner);
      Idle.append(Candidate{Found, Storage::deviceBytes(Owner.Host.Bytes),
                            Owner.Turns.distance()});
      IdleBytes += Idle.last().Bytes;
    }
  }

  /// The best victim comes last.
  static int compare(const void *Left, const void *Right) {
    const auto RankOf = [](const void *Item) {
      const auto *Ranked = static_cast<const Candidate *>(Item);
      return arenaOf(*Ranked->Copy).Turns.IsNextVictim ? UseHistory::Never - 1
                                                       : Ranked->Distance;
    };
    return (RankOf(Left) > RankOf(Right)) - (RankOf(Left) < RankOf(Right));
  }

  const int Device;
  bool HasSearched = false;
  LocalArray<Arena *> Locked;
  LocalArray<Candidate> Idle;
  size_t IdleBytes = 0;
  /// Of the copy that was evicted last.
  uint64_t LastDistance = 0;
  DeviceCopy *NextVictim = nullptr;
};

/// Gives Owner a copy on the current device that is never evicted, for an
/// address that outlives the full expression.
inline void keepOnDevice(Arena &Owner) {
  int Device = 0;
  require(currentDevice(Device), "find the current device");
  const ArenaLock Guard(&Owner, ArenaLock::ForLaunch);
  if (Owner.IsDestroyed)
    return;
  DeviceCopy *Kept = nullptr;
  require(Evictor(Device).admit(Owner, Kept),
          "allocate a buffer's device copy");
  Kept->keepAddress();
}

/// cudaMalloc, for which idle copies make room.
inline Status allocateUntracked(void **Result, size_t Bytes) {
  int Device = 0;
  if (!Result || currentDevice(Device) != Succeeded)
    return MEMSHIFT_API(Malloc)(Result, Bytes);
  const Status Tried = tryDeviceMalloc(Device, *Result, Bytes);
  if (Tried != OutOfMemory)
    return Tried;
  *Result = Evictor(Device).takeMemory(Bytes);
  return *Result ? Succeeded : raiseOutOfMemory();
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_EVICTION_H
