//===- Globals.h - State of the process and of a thread ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_GLOBALS_H
#define MEMSHIFT_DETAIL_GLOBALS_H

#include "Entries.h"
#include "HostCache.h"
#include "Rendezvous.h"
#include "Vendor.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

struct Arena;
class DeviceCopy;
struct ManagedScope;
struct HandleRecord;
struct HostBlock;
struct ReachableSet;
struct Site;
struct Storage;

/// A set of copies (see Sides) is a 64-bit mask, and one bit is the host's.
constexpr int DeviceLimit = 63;

constexpr unsigned CachedSetLimit = 16;

/// A pointer that arithmetic has taken out of its allocation: see Strays.h.
struct Stray {
  uintptr_t Address;
  /// The start of the allocation that it was derived from.
  uintptr_t Home;
};

/// Mutexes are taken in this order: WalkMutex, SlabMutex, an arena's,
/// EvictionMutex, Mutex. It begins as all zeros.
struct ProcessState {
  /// The registry's mutex. It guards the next eight fields, and part of each
  /// Storage.
  os::Mutex Mutex;
  Storage *Arenas;
  DeviceCopy *DeviceCopies;
  Stream PrivateStreams[DeviceLimit];
  Array<Site *> Sites;
  /// The oldest first.
  Array<HostBlock> SpareBlocks;
  uint64_t LastSerial;
  /// In the order of their addresses.
  Array<Stray> Strays;
  Array<const ManagedScope *> ManagedScopes;

  /// Also guards the list of mirrors.
  os::Mutex SlabMutex;
  Array<Arena *> Slabs;
  Array<Arena *> Mirrors;
  /// Small allocations that have an arena to themselves.
  size_t SmallArenas;

  /// Held while pointers are followed, so that what they lead to is not freed.
  os::Mutex WalkMutex;
  ReachableSet *CachedSets[CachedSetLimit];
  uint64_t LastWalk;

  /// Guards the needs that are recorded for descriptors and graphs. Only Mutex
  /// is taken under it.
  os::Mutex HandleMutex;
  HandleRecord *Descriptors;
  HandleRecord *Graphs;
  HandleRecord *Executables;

  /// Held by the one thread that evicts.
  os::Mutex EvictionMutex;

  // Atomic.
  int IsMemoryShort;
  /// Set by the first kernel that may store pointers.
  int KernelsStorePointers;
  /// The clock of UseHistory.
  uint64_t Admissions;
  int DeviceCount;
  size_t PinnedBytes;
  /// Advances to invalidate the HostAccessCache of every thread.
  uint64_t Epoch;
  /// Advances to invalidate the LaunchCache of every thread.
  uint64_t LaunchCacheEpoch;
  /// Counts the calls of kept().
  uint64_t KeptClock;

  // Keeps the first capture apart from the runtime's cudaDeviceSynchronize.
  os::Mutex CaptureMutex;
  os::Condition DeviceWaitsEnded;
  unsigned DeviceWaits;
  bool MayCapture;

  // Launches that are between their arguments and their end: see WriterGate.
  os::Mutex GateMutex;
  os::Condition GateEmptied;
  unsigned GateThreads;
  int GateDevice;
};

/// An allocation for which another launch would change no record.
struct LaunchCacheEntry {
  Range Pointers;
  /// See Need::Within.
  Range Within;
  /// The device address minus the host address.
  uintptr_t Distance;
  uint64_t Serial;
  /// The strongest access that hits, on the legacy stream and on any other.
  Work OnLegacy;
  Work OnAny;
};

constexpr unsigned LaunchCacheSize = 128;

struct LaunchCache {
  uint64_t Epoch;
  LaunchCacheEntry Entries[LaunchCacheSize];
  unsigned Used;
  unsigned NextVictim;
  /// The hits whose launch has yet to be queued.
  unsigned OpenHits;
  /// A hash table from an address to the entry that last matched it.
  unsigned char Guesses[1024];
  /// A stream that an earlier argument of the current launch found not to be
  /// captured.
  Stream Uncaptured;
};

struct ThreadState {
  LaunchCache Launches;
  unsigned GateDepth;
};

inline ProcessState &processState() {
  return *static_cast<ProcessState *>(sharedState(sizeof(ProcessState)));
}

/// A shared library may have its own copy. The epochs invalidate every copy.
MEMSHIFT_VISIBLE inline ThreadState &threadState() {
  static thread_local ThreadState State;
  return State;
}

inline uint64_t currentEpoch() { return loadAcquire(&processState().Epoch); }

inline uint64_t launchCacheEpoch() {
  return loadSequential(&processState().LaunchCacheEpoch);
}

inline void invalidateLaunchCaches() {
  addAtomically(&processState().LaunchCacheEpoch, 1);
}

/// Invalidates the host access caches and the launch caches of all threads.
inline void invalidateCaches() {
  invalidateLaunchCaches();
  addAtomically(&processState().Epoch, 1);
}

inline int knownDeviceCount() {
  return loadAcquire(&processState().DeviceCount);
}

inline Status currentDevice(int &Device) {
  Device = 0;
  if (knownDeviceCount() == 0) {
    int Devices = 0;
    MEMSHIFT_TRY(MEMSHIFT_API(GetDeviceCount)(&Devices));
    storeRelease(&processState().DeviceCount, Devices);
  }
  if (knownDeviceCount() != 1)
    MEMSHIFT_TRY(MEMSHIFT_API(GetDevice)(&Device));
  if (Device >= DeviceLimit)
    abortWith("use this device", "only the first 63 are supported");
  return Succeeded;
}

/// Records that from now on any thread may be capturing a stream. The runtime
/// cannot find that out: a non-blocking stream's capture can be queried only by
/// its handle.
inline void expectCaptures() {
  ProcessState &Process = processState();
  const Lock Guard(&Process.CaptureMutex);
  Process.MayCapture = true;
  while (Process.DeviceWaits != 0)
    os::waitFor(&Process.DeviceWaitsEnded, &Process.CaptureMutex);
}

/// cudaDeviceSynchronize spoils every capture of the device, in any mode.
inline Status waitForCurrentDevice() {
  ProcessState &Process = processState();
  bool MustSpareCaptures = isLegacyStreamBarred();
  {
    const Lock Guard(&Process.CaptureMutex);
    MustSpareCaptures |= Process.MayCapture;
    Process.DeviceWaits += !MustSpareCaptures;
  }
  if (MustSpareCaptures)
    return waitByFreeing();
  const Status Waited = MEMSHIFT_API(DeviceSynchronize)();
  const Lock Guard(&Process.CaptureMutex);
  if (--Process.DeviceWaits == 0)
    os::wakeAll(&Process.DeviceWaitsEnded);
  return Waited;
}

/// A stream of the current device, Device, that none of the user's work is on.
inline Status privateStream(int Device, Stream &Queue) {
  const Lock Guard(&processState().Mutex);
  Stream &Kept = processState().PrivateStreams[Device];
  if (!Kept)
    MEMSHIFT_TRY(MEMSHIFT_API(StreamCreateWithFlags)(
        &Kept, MEMSHIFT_API(StreamNonBlocking)));
  Queue = Kept;
  return Succeeded;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_GLOBALS_H
