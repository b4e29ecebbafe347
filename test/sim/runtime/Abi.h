//===- Abi.h - What lowered device code relies on ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The driver emits code against these names and layouts, and the runtime
/// defines them.
///
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_RUNTIME_ABI_H
#define MEMSHIFT_SIM_RUNTIME_ABI_H

#include <cstdint>

/// Device symbols get this prefix, so that a `__host__ __device__` function can
/// exist twice in one program.
#define SIM_DEVICE_PREFIX "device."

namespace memshift::sim {

inline constexpr unsigned PageShift = 12;
inline constexpr std::uintptr_t PageSize = std::uintptr_t{1} << PageShift;

/// Bytes that the running device may touch, and how far away they are stored.
/// Device code looks in `MemshiftSimWindows` by page number before each access,
/// and calls `memshiftSimTranslate` when the window there does not cover it.
struct Window {
  std::uintptr_t Begin;
  std::uintptr_t End;
  /// 0 where a write must first drop other copies of the page.
  std::uintptr_t WriteEnd;
  std::uintptr_t Offset;
};
inline constexpr unsigned WindowCount = 1U << 16;

/// Indices into `MemshiftSimRegisters`, the running thread's coordinates.
enum Register : std::uint8_t {
  ThreadIndex = 0,
  BlockIndex = 3,
  BlockSize = 6,
  GridSize = 9,
  RegisterCount = 12
};

enum class VariableKind : std::uint8_t {
  /// `__device__` or `__constant__`, on pages of its own.
  Device,
  /// `__managed__`, on pages of its own.
  Managed,
  Shared,
  /// What the host cannot name: strings, virtual tables, static locals.
  Internal
};

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_RUNTIME_ABI_H
