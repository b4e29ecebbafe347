//===- Globals.h - State of the process and of a thread ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_GLOBALS_H
#define MEMSHIFT_DETAIL_GLOBALS_H

#include "Rendezvous.h"
#include "Vendor.h"

namespace memshift {
namespace detail {

struct Buffer;
class DeviceCopy;
struct HandleRecord;
struct HostBlock;
struct Reach;
struct Site;
struct Storage;

/// A set of copies is one word, with a bit for the host.
constexpr int DeviceLimit = 63;

constexpr unsigned KeptReachLimit = 16;

/// A pointer that arithmetic has taken out of its buffer: see Strays.h.
struct Stray {
  uintptr_t Address;
  /// The start of the parcel that it was derived from.
  uintptr_t Home;
};

/// Mutexes are taken in this order: ReachMutex, SlabMutex, a buffer's, Mutex.
/// It begins as all zeros.
struct ProcessState {
  /// Guards the next seven, and what Storage says it does.
  os::Mutex Mutex;
  Storage *Buffers;
  DeviceCopy *DeviceCopies;
  Stream PrivateStreams[DeviceLimit];
  Array<Site *> Sites;
  /// The oldest first.
  Array<HostBlock> SpareBlocks;
  uint64_t LastSerial;
  /// In the order of their addresses.
  Array<Stray> Strays;

  /// Also guards the list of mirrors.
  os::Mutex SlabMutex;
  Array<Buffer *> Slabs;
  Array<Buffer *> Mirrors;
  /// Small allocations that have a buffer to themselves.
  size_t SmallBuffers;

  /// Held while pointers are followed, so that what they lead to is not freed.
  os::Mutex ReachMutex;
  Reach *KeptReaches[KeptReachLimit];
  uint64_t LastWalk;

  /// What descriptors and graphs use. Only Mutex is taken under it.
  os::Mutex HandleMutex;
  HandleRecord *Descriptors;
  HandleRecord *Graphs;
  HandleRecord *Executables;

  // Atomic.
  int DeviceCount;
  size_t PinnedBytes;
  /// Advances whenever a Window may have stopped being true.
  uint64_t Epoch;
  /// The same for a Shortcut.
  uint64_t ShortcutEpoch;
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

/// Addresses that the host may use as they are, when it comes by them through
/// one of Pointers.
struct Window {
  Range Pointers;
  Range Usable;
};

constexpr unsigned WindowLimit = 8;

struct WindowSet {
  Window Windows[WindowLimit];
  unsigned Used;
  unsigned NextVictim;
};

/// What unfinished work may be doing to a copy. Each includes those before it.
enum class Work { Nothing, Reading, Writing };

/// A parcel for which another launch would change no record.
struct Shortcut {
  Range Pointers;
  /// From a host address to the device's.
  uintptr_t Distance;
  uint64_t Serial;
  /// The most that such a launch may do, by its stream.
  Work OnLegacy;
  Work OnAny;
};

constexpr unsigned ShortcutLimit = 128;

struct ShortcutSet {
  uint64_t Epoch;
  Shortcut Shortcuts[ShortcutLimit];
  unsigned Used;
  unsigned NextVictim;
  /// By a hash of an address, the slot that last served it.
  unsigned char Guesses[1024];
  /// A stream that an argument of the launch in hand found not to be captured.
  Stream Uncaptured;
};

struct ThreadState {
  uint64_t Epoch;
  WindowSet Readable;
  WindowSet Writable;
  /// Addresses between which a pointer may move unnoticed.
  Range Roamed;
  ShortcutSet Resident;
  unsigned GateDepth;
};

inline ProcessState &processState() {
  return *static_cast<ProcessState *>(sharedState(sizeof(ProcessState)));
}

/// A shared library may have its own: the epochs keep each of them true.
__attribute__((visibility("default"))) inline ThreadState &threadState() {
  static __thread ThreadState State;
  return State;
}

inline uint64_t currentEpoch() {
  return __atomic_load_n(&processState().Epoch, __ATOMIC_ACQUIRE);
}

inline uint64_t shortcutEpoch() {
  return __atomic_load_n(&processState().ShortcutEpoch, __ATOMIC_SEQ_CST);
}

inline void closeShortcuts() {
  __atomic_add_fetch(&processState().ShortcutEpoch, 1, __ATOMIC_SEQ_CST);
}

/// And the shortcuts.
inline void closeWindows() {
  closeShortcuts();
  __atomic_add_fetch(&processState().Epoch, 1, __ATOMIC_ACQ_REL);
}

inline int knownDeviceCount() {
  return __atomic_load_n(&processState().DeviceCount, __ATOMIC_RELAXED);
}

inline Status currentDevice(int &Device) {
  Device = 0;
  if (knownDeviceCount() == 0) {
    int Devices = 0;
    MEMSHIFT_TRY(MEMSHIFT_API(GetDeviceCount)(&Devices));
    __atomic_store_n(&processState().DeviceCount, Devices, __ATOMIC_RELAXED);
  }
  if (knownDeviceCount() != 1)
    MEMSHIFT_TRY(MEMSHIFT_API(GetDevice)(&Device));
  if (Device >= DeviceLimit)
    abortWith("use this device", "only the first 63 are supported");
  return Succeeded;
}

/// From now on, any thread may be capturing a stream. The vendor can be asked
/// about the capture of a non-blocking stream only by its handle.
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
} // namespace memshift

#endif // MEMSHIFT_DETAIL_GLOBALS_H
