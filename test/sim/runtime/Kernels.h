//===- Kernels.h - Kernels and the threads that run them --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_RUNTIME_KERNELS_H
#define MEMSHIFT_SIM_RUNTIME_KERNELS_H

#include "Abi.h"
#include "Api.h"

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace memshift::sim {

struct Kernel {
  const char *Name;
  /// Runs one thread, given a pointer to each argument.
  void (*Run)(void **);
  std::span<const std::uint64_t> ArgumentSizes;
  unsigned WarpSize;
  std::size_t DynamicSharedLimit;
};

/// The device's address of a variable that the host names, or null.
char *findVariable(const void *Shadow);
std::vector<std::span<char>> &sharedVariables();

/// Blocks run one after another, or side by side if \p Cooperative.
void runGrid(const Kernel &K, LaunchShape Shape, void **Arguments,
             bool Cooperative);

// What follows is for the running device thread.

extern "C" std::array<unsigned, RegisterCount> MemshiftSimRegisters;

unsigned threadRank();
unsigned warpSize();
inline unsigned laneId() { return threadRank() % warpSize(); }
std::size_t dynamicSharedBytes();
bool isOnDeviceStack(const void *Pointer);
/// Device memory for the grid's barrier; null unless launched cooperatively.
void *gridWorkspace();

/// Lets the block's other threads run.
void yieldThread();
/// The same, but only now and then, for what may or may not be a spin loop.
void pollThread();
[[noreturn]] void exitThread();

struct BarrierVotes {
  unsigned Yes;
  unsigned All;
};
BarrierVotes blockBarrier(bool Vote);

using LaneMask = std::uint64_t;

/// What the lanes of a warp brought to a meeting.
struct Meeting {
  LaneMask Present;
  std::array<std::uint64_t, 64> Values;
};

struct WarpRequest {
  /// The lanes to wait for; if none, whichever reach the same site.
  LaneMask Mask;
  const void *Site;
  std::uint64_t Value;
  std::uint64_t Parameter;
  std::uint64_t (*Answer)(const Meeting &, unsigned Lane,
                          std::uint64_t Parameter);
};
std::uint64_t meetWarp(const WarpRequest &Request);

} // namespace memshift::sim

/// Begins the definition of a function that lowered device code calls.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SIM_DEVICE(Result, Name, Parameters)                                   \
  extern "C" Result device##Name Parameters __asm__(SIM_DEVICE_PREFIX #Name);  \
  Result device##Name Parameters
// NOLINTEND(bugprone-macro-parentheses)

#endif // MEMSHIFT_SIM_RUNTIME_KERNELS_H
