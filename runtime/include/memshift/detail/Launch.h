//===- Launch.h - Readying a buffer for a kernel ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_LAUNCH_H
#define MEMSHIFT_DETAIL_LAUNCH_H

#include "Registry.h"

namespace memshift {
namespace detail {

/// Lets threads launch kernels that write tracked buffers on one device at a
/// time. Otherwise a thread could take a buffer to its device after another has
/// got the address but before it has launched, and that kernel's writes would
/// be lost. A lock for each buffer would deadlock on arguments in two orders.
struct WriterGate {
  static void enter(int Device) {
    if (knownDeviceCount() == 1 || threadState().GateDepth++ != 0)
      return;
    ProcessState &Process = processState();
    const Lock Guard(&Process.GateMutex);
    while (Process.GateThreads != 0 && Process.GateDevice != Device)
      pthread_cond_wait(&Process.GateEmptied, &Process.GateMutex);
    Process.GateDevice = Device;
    ++Process.GateThreads;
  }

  static void leave() {
    if (knownDeviceCount() == 1 || --threadState().GateDepth != 0)
      return;
    ProcessState &Process = processState();
    const Lock Guard(&Process.GateMutex);
    if (--Process.GateThreads == 0)
      pthread_cond_broadcast(&Process.GateEmptied);
  }
};

inline int requireCurrentDevice() {
  int Device = 0;
  require(currentDevice(Device), "find the current device");
  return Device;
}

inline DeviceCopy &requireCopy(Buffer &Owner, int Device) {
  DeviceCopy *Found = nullptr;
  require(Owner.copyOn(Device, Found), "allocate a buffer's device copy");
  return *Found;
}

inline void *deviceAddress(const volatile void *Pointer) {
  Buffer *Owner = findBuffer(Pointer);
  if (!Owner)
    return const_cast<void *>(Pointer);
  const Lock Guard(&Owner->Mutex);
  const size_t Offset = addressOf(Pointer) - Owner->start();
  return requireCopy(*Owner, requireCurrentDevice()).Memory + Offset;
}

/// One argument of a launch. As a default argument it lives until the end of
/// the full expression, so its destructor runs after the launch.
class LaunchUse {
public:
  LaunchUse() = default;
  LaunchUse(const LaunchUse &) = delete;
  LaunchUse &operator=(const LaunchUse &) = delete;
  ~LaunchUse() {
    if (Owner)
      finish();
  }

  /// Returns the device address.
  void *prepare(const volatile void *Pointer, Stream Target, Work Purpose) {
    Owner = findBuffer(Pointer);
    if (!Owner)
      return const_cast<void *>(Pointer);
    Queue = canonicalStream(Target);
    Kind = Purpose;
    Device = requireCurrentDevice();
    refuseCapture(Queue);
    if (Kind == Work::Writing)
      WriterGate::enter(Device);

    const Lock Guard(&Owner->Mutex);
    DeviceCopy &Used = requireCopy(*Owner, Device);
    require(Owner->prepareDevice(Used, Owner->whole(), Queue),
            "bring a buffer to the device");
    if (Kind == Work::Writing)
      Owner->claimFor(Device);
    Owner->Misses = 0;
    ++Owner->References;
    Used.openUse(Kind);
    return Used.Memory + (addressOf(Pointer) - Owner->start());
  }

private:
  void finish() {
    bool IsUnreferenced = false;
    {
      const Lock Guard(&Owner->Mutex);
      // The same expression may have freed the buffer.
      if (DeviceCopy *Used = Owner->findCopy(Device)) {
        Used->closeUse(Kind);
        if (!Used->noteUse(Queue, Kind))
          Used->noteUse(unknownStream(), Kind);
        // Another argument may have read the buffer on the host.
        if (Kind == Work::Writing)
          Owner->claimFor(Device);
      }
      IsUnreferenced = --Owner->References == 0;
    }
    if (IsUnreferenced)
      deleteRecord(Owner);
    if (Kind == Work::Writing)
      WriterGate::leave();
  }

  Buffer *Owner = nullptr;
  Stream Queue = nullptr;
  Work Kind = Work::Nothing;
  int Device = 0;
};

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_LAUNCH_H
