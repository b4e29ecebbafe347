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

/// A set of copies is one word, with a bit for the host.
constexpr int DeviceLimit = 63;

struct ProcessState {
  /// Guards Buffers and PrivateStreams. Never held while waiting for a buffer.
  pthread_mutex_t Mutex = PTHREAD_MUTEX_INITIALIZER;
  Buffer *Buffers = nullptr;
  Stream PrivateStreams[DeviceLimit] = {};

  // Atomic.
  int DeviceCount = 0;
  size_t PinnedBytes = 0;
  /// Advances whenever a Window may have stopped being true.
  uint64_t Epoch = 0;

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

struct ThreadState {
  uint64_t Epoch;
  WindowSet Readable;
  WindowSet Writable;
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

inline void closeWindows() {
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
