//===- DeviceApi.cpp - Choosing and configuring devices -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Memory.h"
#include "Streams.h"

#include <array>

namespace memshift::sim {

SIM_API(GetDeviceCount, (int *Count), (Count)) {
  *Count = settings().Devices;
  return Success;
}

SIM_API(GetDevice, (int *Device), (Device)) {
  *Device = currentDevice();
  return Success;
}

SIM_API(SetDevice, (int Device), (Device)) {
  if (!isDevice(Device))
    return InvalidDevice;
  currentDevice() = Device;
  return Success;
}

SIM_API(ChooseDevice, (int *Device), (Device)) {
  *Device = 0;
  return Success;
}

SIM_API(DeviceSynchronize, (), ()) {
  return synchronizeDevice(currentDevice());
}
SIM_API(ThreadSynchronize, (), ()) { return doDeviceSynchronize(); }

SIM_API(DeviceReset, (), ()) {
  if (Status Error = doDeviceSynchronize())
    return Error;
  setStickyError(Success);
  resetDeviceStreams(currentDevice());
  resetDeviceMemory(currentDevice());
  return Success;
}
SIM_API(ThreadExit, (), ()) { return doDeviceReset(); }

SIM_API(DeviceCanAccessPeer, (int *Can, int Device, int Peer),
        (Can, Device, Peer)) {
  if (!isDevice(Device) || !isDevice(Peer))
    return InvalidDevice;
  *Can = Device != Peer;
  return Success;
}

static Status changePeerAccess(int Peer, bool Enable) {
  if (!isDevice(Peer) || Peer == currentDevice())
    return InvalidDevice;
  if (hasPeerAccess(currentDevice(), Peer) == Enable)
    return Enable ? PeerAccessAlreadyEnabled : PeerAccessNotEnabled;
  // Kernels that were launched earlier run under the earlier rights.
  synchronizeDevice(currentDevice());
  setPeerAccess(currentDevice(), Peer, Enable);
  return Success;
}

SIM_API(DeviceEnablePeerAccess, (int Peer), (Peer)) {
  return changePeerAccess(Peer, true);
}

SIM_API(DeviceDisablePeerAccess, (int Peer), (Peer)) {
  return changePeerAccess(Peer, false);
}

SIM_API(DeviceGetStreamPriorityRange, (int *Least, int *Greatest),
        (Least, Greatest)) {
  if (Least)
    *Least = 0;
  if (Greatest)
    *Greatest = -5;
  return Success;
}

/// Remembered, but not enforced: the stack, printf buffer and heap come first.
static std::array<std::size_t, 8> Limits{1024, 1 << 20, 8 << 20};
static unsigned DeviceFlags;

SIM_API(DeviceSetLimit, (unsigned Limit, std::size_t Value), (Limit, Value)) {
  if (Limit >= Limits.size())
    return InvalidValue;
  Limits[Limit] = Value;
  return Success;
}

SIM_API(DeviceGetLimit, (std::size_t *Value, unsigned Limit), (Value, Limit)) {
  if (Limit >= Limits.size())
    return InvalidValue;
  *Value = Limits[Limit];
  return Success;
}

SIM_API(SetDeviceFlags, (unsigned Flags), (Flags)) {
  DeviceFlags = Flags;
  return Success;
}

SIM_API(GetDeviceFlags, (unsigned *Flags), (Flags)) {
  *Flags = DeviceFlags;
  return Success;
}

// These affect only speed or profiling.
SIM_API(DeviceSetCacheConfig, (), ()) { return Success; }
SIM_API(DeviceSetSharedMemConfig, (), ()) { return Success; }
SIM_API(FuncSetCacheConfig, (), ()) { return Success; }
SIM_API(FuncSetSharedMemConfig, (), ()) { return Success; }
SIM_API(ProfilerStart, (), ()) { return Success; }
SIM_API(ProfilerStop, (), ()) { return Success; }
SIM_API(Init, (), ()) { return Success; }

} // namespace memshift::sim
