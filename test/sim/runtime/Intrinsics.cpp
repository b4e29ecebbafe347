//===- Intrinsics.cpp - Barriers, warp operations and registers -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The names are those of the NVVM intrinsics and AMD builtins that they stand
/// for, as the driver spells them.
///
//===----------------------------------------------------------------------===//

#include "Kernels.h"
#include "Memory.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <optional>

namespace memshift::sim {

using std::uint64_t;

/// The place in device code that called the enclosing function.
#define SITE __builtin_return_address(0)

SIM_DEVICE(void, sim_yield, ()) { yieldThread(); }
SIM_DEVICE(void, sim_exit, ()) { exitThread(); }
SIM_DEVICE(void, sim_poll, ()) { pollThread(); }

SIM_DEVICE(void, sim_fence, ()) {
  std::atomic_thread_fence(std::memory_order_acq_rel);
}

SIM_DEVICE(void, sim_lacks, (const char *What)) {
  fatal("kernel '%s' reached %s, which the simulator lacks", runningKernel(),
        What);
}

SIM_DEVICE(void, sim_trap, ()) {
  fatal("kernel '%s' trapped", runningKernel());
}

SIM_DEVICE(void, sim_barrier, ()) { blockBarrier(false); }
SIM_DEVICE(int, sim_barrier_popc, (int Vote)) {
  return static_cast<int>(blockBarrier(Vote).Yes);
}
SIM_DEVICE(int, sim_barrier_or, (int Vote)) {
  return blockBarrier(Vote).Yes != 0;
}
SIM_DEVICE(int, sim_barrier_and, (int Vote)) {
  BarrierVotes Votes = blockBarrier(Vote);
  return Votes.Yes == Votes.All;
}

static uint64_t lanesWithValue(const Meeting &M, unsigned, uint64_t Value) {
  LaneMask Lanes = 0;
  for (LaneMask Rest = M.Present; Rest; Rest &= Rest - 1)
    if (M.Values[std::countr_zero(Rest)] == Value)
      Lanes |= Rest & -Rest;
  return Lanes;
}

static uint64_t valueOfLane(const Meeting &M, unsigned Lane, uint64_t Source) {
  return M.Values[(M.Present >> Source & 1) ? Source : Lane];
}

static uint64_t allAgree(const Meeting &M, unsigned Lane, uint64_t Value) {
  return lanesWithValue(M, Lane, Value) == M.Present;
}

static LaneMask ballot(LaneMask Mask, const void *Site, bool Vote) {
  return meetWarp({Mask, Site, Vote, 1, lanesWithValue});
}

SIM_DEVICE(unsigned, sim_ballot, (unsigned Mask, int Vote)) {
  return ballot(Mask, SITE, Vote);
}
SIM_DEVICE(int, sim_any, (unsigned Mask, int Vote)) {
  return ballot(Mask, SITE, Vote) != 0;
}
SIM_DEVICE(int, sim_all, (unsigned Mask, int Vote)) {
  return ballot(Mask, SITE, !Vote) == 0;
}
SIM_DEVICE(int, sim_uni, (unsigned Mask, uint64_t Value)) {
  return meetWarp({Mask, SITE, Value, Value, allAgree}) != 0;
}
SIM_DEVICE(unsigned, sim_match, (unsigned Mask, uint64_t Value)) {
  return meetWarp({Mask, SITE, Value, Value, lanesWithValue});
}

/// \p Control packs a segment mask above the last lane, as PTX's `shfl` does.
static std::optional<int> shuffleSource(int Mode, int Operand, int Control) {
  enum : char { Index, Up, Down, Butterfly };
  int Lane = static_cast<int>(laneId());
  int Segment = Control >> 8 & 31;
  int Bound = (Lane & Segment) | (Control & 31 & ~Segment);
  Operand &= 31;
  int Source = Mode == Index  ? (Lane & Segment) | (Operand & ~Segment)
               : Mode == Up   ? Lane - Operand
               : Mode == Down ? Lane + Operand
                              : Lane ^ Operand;
  if (Mode == Up ? Source < Bound : Source > Bound)
    return std::nullopt;
  return Source;
}

SIM_DEVICE(int, sim_shuffle_is_in_range, (int Mode, int Operand, int Control)) {
  return shuffleSource(Mode, Operand, Control).has_value();
}

SIM_DEVICE(unsigned, sim_shuffle,
           (int Mode, unsigned Mask, unsigned Value, int Operand,
            int Control)) {
  const uint64_t Source =
      shuffleSource(Mode, Operand, Control).value_or(laneId());
  return meetWarp({Mask, SITE, Value, Source, valueOfLane});
}

static uint64_t reduce(const Meeting &M, unsigned, uint64_t Operation) {
  enum : char { Add, And, Or, Xor, Min, Max, UnsignedMin, UnsignedMax };
  unsigned A = M.Values[std::countr_zero(M.Present)];
  for (LaneMask Rest = M.Present; (Rest &= Rest - 1);) {
    unsigned B = M.Values[std::countr_zero(Rest)];
    bool Less = Operation < UnsignedMin ? int(B) < int(A) : B < A;
    if (Operation >= Min)
      A = Less == (Operation == Min || Operation == UnsignedMin) ? B : A;
    else
      A = Operation == Add   ? A + B
          : Operation == And ? A & B
          : Operation == Or  ? A | B
                             : A ^ B;
  }
  return A;
}

SIM_DEVICE(unsigned, sim_reduce,
           (unsigned Operation, unsigned Value, unsigned Mask)) {
  return meetWarp({Mask, SITE, Value, Operation, reduce});
}

/// The position of the \p Offset-th set bit, counting from \p Base.
SIM_DEVICE(int, sim_fns, (unsigned Mask, int Base, int Offset)) {
  if (!Offset)
    return (Mask >> Base & 1) ? Base : -1;
  int Step = Offset > 0 ? 1 : -1;
  for (int Bit = Base; Bit >= 0 && Bit < 32; Bit += Step)
    if ((Mask >> Bit & 1) && !(Offset -= Step))
      return Bit;
  return -1;
}

SIM_DEVICE(uint64_t, sreg_laneid, ()) { return laneId(); }
SIM_DEVICE(uint64_t, sreg_warpid, ()) { return threadRank() / warpSize(); }
SIM_DEVICE(uint64_t, sreg_warpsize, ()) { return warpSize(); }
SIM_DEVICE(uint64_t, sreg_smid, ()) { return 0; }
SIM_DEVICE(uint64_t, sreg_lanemask_eq, ()) { return 1ULL << laneId(); }
SIM_DEVICE(uint64_t, sreg_lanemask_lt, ()) { return ~(~0ULL << laneId()); }
SIM_DEVICE(uint64_t, sreg_lanemask_le, ()) { return ~(~1ULL << laneId()); }
SIM_DEVICE(uint64_t, sreg_lanemask_gt, ()) { return ~1ULL << laneId(); }
SIM_DEVICE(uint64_t, sreg_lanemask_ge, ()) { return ~0ULL << laneId(); }
SIM_DEVICE(uint64_t, sreg_dynamic_smem_size, ()) {
  return dynamicSharedBytes();
}
SIM_DEVICE(uint64_t, sreg_envreg1, ()) {
  return reinterpret_cast<std::uintptr_t>(gridWorkspace()) >> 32;
}
SIM_DEVICE(uint64_t, sreg_envreg2, ()) {
  return reinterpret_cast<std::uintptr_t>(gridWorkspace());
}
SIM_DEVICE(uint64_t, sreg_clock, ()) {
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

SIM_DEVICE(int, sim_is_local, (const void *Pointer)) {
  return isOnDeviceStack(Pointer);
}
SIM_DEVICE(int, sim_is_global, (const void *Pointer)) {
  const Region *R = findRegion(Pointer);
  return R && R->Kind != RegionKind::Internal;
}
SIM_DEVICE(int, sim_is_shared, (const void *Pointer)) {
  return !devicesim_is_global(Pointer) && !isOnDeviceStack(Pointer);
}

SIM_DEVICE(int, amdgcn_ds_bpermute, (int ByteIndex, int Value)) {
  return static_cast<int>(meetWarp(
      {0, SITE, unsigned(Value), uint64_t(ByteIndex >> 2 & 63), valueOfLane}));
}
SIM_DEVICE(uint64_t, amdgcn_ballot, (int Vote)) {
  return ballot(0, SITE, Vote);
}
SIM_DEVICE(unsigned, amdgcn_mbcnt_lo, (unsigned Mask, unsigned Base)) {
  return Base + std::popcount(Mask & devicesreg_lanemask_lt());
}
SIM_DEVICE(unsigned, amdgcn_mbcnt_hi, (unsigned Mask, unsigned Base)) {
  return Base + std::popcount(Mask & devicesreg_lanemask_lt() >> 32);
}

SIM_DEVICE(unsigned, ockl_lane_u32, ()) { return laneId(); }
SIM_DEVICE(bool, ockl_wfany_i32, (int Vote)) {
  return ballot(0, SITE, Vote) != 0;
}
SIM_DEVICE(bool, ockl_wfall_i32, (int Vote)) {
  return ballot(0, SITE, !Vote) == 0;
}
SIM_DEVICE(int, ockl_wgred_add_i32, (int Vote)) {
  return devicesim_barrier_popc(Vote);
}
SIM_DEVICE(int, ockl_wgred_and_i32, (int Vote)) {
  return devicesim_barrier_and(Vote);
}
SIM_DEVICE(int, ockl_wgred_or_i32, (int Vote)) {
  return devicesim_barrier_or(Vote);
}
SIM_DEVICE(uint64_t, ockl_get_local_id, (unsigned Axis)) {
  return MemshiftSimRegisters[ThreadIndex + Axis];
}
SIM_DEVICE(uint64_t, ockl_get_group_id, (unsigned Axis)) {
  return MemshiftSimRegisters[BlockIndex + Axis];
}
SIM_DEVICE(uint64_t, ockl_get_local_size, (unsigned Axis)) {
  return MemshiftSimRegisters[BlockSize + Axis];
}
SIM_DEVICE(uint64_t, ockl_get_num_groups, (unsigned Axis)) {
  return MemshiftSimRegisters[GridSize + Axis];
}
SIM_DEVICE(uint64_t, ockl_get_global_size, (unsigned Axis)) {
  return deviceockl_get_local_size(Axis) * deviceockl_get_num_groups(Axis);
}

} // namespace memshift::sim
