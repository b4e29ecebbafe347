//===- Globals.h - State of the process and of a thread ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_GLOBALS_H
#define MEMSHIFT_DETAIL_GLOBALS_H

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

/// Mutexes are taken in this order: ReachMutex, SlabMutex, a buffer's, Mutex.
struct ProcessState {
  /// Guards the next six, and what Storage says it does.
  pthread_mutex_t Mutex = PTHREAD_MUTEX_INITIALIZER;
  Storage *Buffers = nullptr;
  DeviceCopy *DeviceCopies = nullptr;
  Stream PrivateStreams[DeviceLimit] = {};
  Array<Site *> Sites = {};
  /// The oldest first.
  Array<HostBlock> SpareBlocks = {};
  uint64_t LastSerial = 0;

  /// Also guards the list of mirrors.
  pthread_mutex_t SlabMutex = PTHREAD_MUTEX_INITIALIZER;
  Array<Buffer *> Slabs = {};
  Array<Buffer *> Mirrors = {};
  /// Small allocations that have a buffer to themselves.
  size_t SmallBuffers = 0;

  /// Held while pointers are followed, so that what they lead to is not freed.
  pthread_mutex_t ReachMutex = PTHREAD_MUTEX_INITIALIZER;
  Reach *KeptReaches[KeptReachLimit] = {};
  uint64_t LastWalk = 0;

  /// What descriptors and graphs use. Only Mutex is taken under it.
  pthread_mutex_t HandleMutex = PTHREAD_MUTEX_INITIALIZER;
  HandleRecord *Descriptors = nullptr;
  HandleRecord *Graphs = nullptr;
  HandleRecord *Executables = nullptr;

  // Atomic.
  int DeviceCount = 0;
  size_t PinnedBytes = 0;
  /// Advances whenever a Window may have stopped being true.
  uint64_t Epoch = 0;
  /// The same for a Shortcut.
  uint64_t ShortcutEpoch = 0;
  /// Counts the calls of kept().
  uint64_t KeptClock = 0;

  // Launches that are between their arguments and their end: see WriterGate.
  pthread_mutex_t GateMutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t GateEmptied = PTHREAD_COND_INITIALIZER;
  unsigned GateThreads = 0;
  int GateDevice = 0;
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
  ShortcutSet Resident;
  unsigned GateDepth;
};

// Visible, so that the dynamic linker merges those of all shared libraries.

__attribute__((visibility("default"))) inline ProcessState &processState() {
  static ProcessState State;
  return State;
}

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
