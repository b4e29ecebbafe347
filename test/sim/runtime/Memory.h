//===- Memory.h - Who may touch which bytes ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Every allocation has two addresses. The program gets one, which is protected
/// whenever the host must not touch it. Kernels and copies use the other, the
/// backing, after a check.
///
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_RUNTIME_MEMORY_H
#define MEMSHIFT_SIM_RUNTIME_MEMORY_H

#include "Abi.h"
#include "Api.h"
#include "FaultLog.h"

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

namespace memshift::sim {

enum class RegionKind : char { Device, Managed, Pinned, Registered, Internal };

/// A set of the host and the devices.
using Sides = std::uint16_t;
constexpr Sides sideOf(int Device) { return 1U << (Device - HostDevice); }

struct PageState {
  /// Managed memory: who has a copy. More than one only if `ReadMostly`.
  Sides Holders = sideOf(HostDevice);
  bool ReadMostly = false;
  /// Other kinds: whether a device has touched it.
  bool Touched = false;
};

struct Region {
  RegionKind Kind;
  char *Begin;
  std::size_t Size;
  /// A device variable has one copy per device, one after another.
  char *Backing;
  int Device = 0;
  /// Set for a variable.
  const char *Name = nullptr;
  unsigned Flags = 0;
  /// From `cudaMallocAsync`, and so spared by a reset.
  bool Pooled = false;
  /// False until a stream reaches the allocation.
  bool Usable = true;
  /// The program asked for the device's address of this host memory.
  bool Mapped = false;
  /// Managed memory that a busy device does not own.
  bool Attached = false;
  std::vector<PageState> Pages;

  bool covers(const void *Pointer, std::size_t Bytes) const;
};

/// Null if the memory has run out.
Region *allocate(RegionKind Kind, std::size_t Bytes, int Device);
Region &adopt(RegionKind Kind, void *Begin, std::size_t Bytes);
void addVariable(VariableKind Kind, void *Begin, std::size_t Bytes,
                 const char *Name);
void release(Region &Released);
void resetDeviceMemory(int Device);
std::size_t bytesInUse(int Device);

Region *findRegion(const void *Pointer);
bool overlapsRegion(const void *Pointer, std::size_t Bytes);
/// What `ulimit -v` allows. The simulator's reservations take under two thirds.
std::size_t addressSpaceLimit();
/// Whether only an allocation of ours can be, or has been, at this address.
bool isReservedAddress(const void *Pointer);
/// Whether this is the host's own memory, on a machine whose devices can use
/// it.
bool isSystemMemory(const void *Pointer);

/// Where a copy on \p Device finds these bytes. No page moves.
char *backingForCopy(const void *Pointer, std::size_t Bytes, int Device);
/// Moves managed pages without counting faults.
void migrate(const void *Pointer, std::size_t Bytes, int Device);
void setReadMostly(const void *Pointer, std::size_t Bytes, bool Enabled);
/// Brings any managed pages in the range to the host, as a write would.
void touchFromHost(const void *Pointer, std::size_t Bytes);
/// Takes managed memory from the host, as a launch does on a device without
/// concurrent access.
void lockManagedMemory();

bool hasPeerAccess(int Device, int Peer);
void setPeerAccess(int Device, int Peer, bool Enabled);

void beginKernelAccess(const char *KernelName, int Device);
/// Gives the faults of the kernel, in order of address.
std::vector<Faults> endKernelAccess();
int runningDevice();
const char *runningKernel();

/// Checks an access by the running kernel, and gives the address to use.
extern "C" void *memshiftSimTranslate(const void *Pointer, std::size_t Bytes,
                                      bool Writes);

template <typename T> T &deviceObject(T *Pointer) {
  return *static_cast<T *>(
      memshiftSimTranslate(Pointer, sizeof(T), !std::is_const_v<T>));
}

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_RUNTIME_MEMORY_H
