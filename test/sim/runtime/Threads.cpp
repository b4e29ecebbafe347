//===- Threads.cpp - Running a grid on one processor ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A block runs in rounds: each thread goes on until it ends or must wait, and
/// then the warps and barriers that are complete are released. A thread that
/// ends hands its fiber to the next, so a kernel that never waits uses one.
///
//===----------------------------------------------------------------------===//

#include "Fiber.h"
#include "Kernels.h"
#include "Memory.h"

#include <algorithm>
#include <bit>
#include <csetjmp>
#include <cstring>
#include <sys/mman.h>

namespace memshift::sim {

extern "C" {
std::array<unsigned, RegisterCount> MemshiftSimRegisters;
alignas(PageSize) std::array<char, MaxSharedBytes> MemshiftSimDynamicShared;
}

constexpr std::size_t MaxFibers =
    std::size_t{Multiprocessors} * MultiprocessorThreads;

static std::size_t stackBytes() {
  static const std::size_t Bytes = std::min<std::size_t>(
      1 << 20, std::bit_floor(addressSpaceLimit() / 8 / MaxFibers));
  return Bytes;
}

namespace {
enum class ThreadState : char { Ended, Ready, AtBarrier, InMeeting };

struct Thread {
  ThreadState State = ThreadState::Ended;
  Fiber *Stack = nullptr;
  const WarpRequest *Request = nullptr;
  std::uint64_t Answer = 0;
};

struct Worker : Fiber {
  /// Where it goes on after a thread that exits early.
  std::jmp_buf Restart;
};

struct Block {
  Dim3 Index{};
  std::vector<Thread> Threads;
  unsigned Started = 0;
  unsigned Unfinished = 0;
  unsigned Polls = 0;
  BarrierVotes Arriving{};
  BarrierVotes Released{};
  /// Its shared memory while another block runs.
  std::vector<char> SavedShared;
};

struct Processor {
  Processor() {
    void *Mapped = mmap(nullptr, MaxFibers * stackBytes(), PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (Mapped == MAP_FAILED)
      fatal("cannot reserve stacks for device threads");
    Stacks = static_cast<char *>(Mapped);
    adopt(RegionKind::Internal, MemshiftSimDynamicShared.data(),
          MaxSharedBytes);
  }

  char *Stacks;
  std::size_t FiberCount = 0;
  std::vector<Fiber *> Idle;
  Fiber Scheduler;

  const Kernel *Running = nullptr;
  LaunchShape Shape{};
  void **Arguments = nullptr;
  void *Workspace = nullptr;
  std::vector<Dim3> ThreadIndices;
  Block *CurrentBlock = nullptr;
  Fiber *CurrentFiber = nullptr;
  unsigned Rank = 0;
};
} // namespace

/// Made by the first launch, and never destroyed.
static Processor *Cpu;

static void setRegisters(Register First, Dim3 Value) {
  std::memcpy(&MemshiftSimRegisters[First], &Value, sizeof(Value));
}

static void becomeThread(unsigned Rank) {
  Cpu->Rank = Rank;
  setRegisters(ThreadIndex, Cpu->ThreadIndices[Rank]);
}

[[noreturn]] static void runThreads() {
  auto *const Self = static_cast<Worker *>(Cpu->CurrentFiber);
  if (setjmp(Self->Restart))
    --Cpu->CurrentBlock->Unfinished;
  for (;;) {
    Block &B = *Cpu->CurrentBlock;
    for (std::size_t Count = B.Threads.size(); B.Started < Count;) {
      becomeThread(B.Started++);
      Cpu->Running->Run(Cpu->Arguments);
      --B.Unfinished;
    }
    Cpu->Idle.push_back(Self);
    Self->switchTo(Cpu->Scheduler);
  }
}

void exitThread() {
  std::longjmp(static_cast<Worker *>(Cpu->CurrentFiber)->Restart, 1);
}

static Fiber *takeFiber() {
  if (!Cpu->Idle.empty()) {
    Fiber *Reused = Cpu->Idle.back();
    Cpu->Idle.pop_back();
    return Reused;
  }
  // A guard page comes first. Tops are staggered to spread over the cache.
  std::size_t Number = Cpu->FiberCount++;
  char *Stack = Cpu->Stacks + Number * stackBytes() + PageSize;
  std::size_t Bytes = stackBytes() - PageSize;
  if (mprotect(Stack, Bytes, PROT_READ | PROT_WRITE) != 0)
    fatal("cannot allocate a stack for a device thread");
  adopt(RegionKind::Internal, Stack, Bytes);
  auto *New = new Worker;
  New->prepare(Stack, Bytes - Number % 256 * 320, runThreads);
  return New;
}

static void resume(Fiber *Next) {
  Cpu->CurrentFiber = Next;
  Cpu->Scheduler.switchTo(*Next);
}

static Thread &suspend(ThreadState State) {
  Thread &Self = Cpu->CurrentBlock->Threads[Cpu->Rank];
  Self.State = State;
  Self.Stack = Cpu->CurrentFiber;
  Self.Stack->switchTo(Cpu->Scheduler);
  return Self;
}

template <typename Predicate>
static LaneMask lanesWhere(std::span<Thread> Warp, Predicate Holds) {
  LaneMask Lanes = 0;
  for (std::size_t Lane = 0; Lane < Warp.size(); ++Lane)
    Lanes |= LaneMask{Holds(Warp[Lane])} << Lane;
  return Lanes;
}

static LaneMask lanesIn(std::span<Thread> Warp, ThreadState State) {
  return lanesWhere(Warp, [&](const Thread &T) { return T.State == State; });
}

static void holdMeeting(std::span<Thread> Warp, LaneMask Lanes) {
  Meeting Held{Lanes, {}};
  for (LaneMask Rest = Lanes; Rest; Rest &= Rest - 1) {
    unsigned Lane = std::countr_zero(Rest);
    Held.Values[Lane] = Warp[Lane].Request->Value;
  }
  for (LaneMask Rest = Lanes; Rest; Rest &= Rest - 1) {
    unsigned Lane = std::countr_zero(Rest);
    Thread &T = Warp[Lane];
    T.Answer = T.Request->Answer(Held, Lane, T.Request->Parameter);
    T.State = ThreadState::Ready;
  }
}

/// With \p Stalled, a meeting goes ahead without the lanes that cannot come.
static void releaseMeetings(std::span<Thread> Warp, bool Stalled) {
  LaneMask Waiting = lanesIn(Warp, ThreadState::InMeeting);
  if (!Waiting)
    return;
  LaneMask Live = lanesWhere(
      Warp, [](const Thread &T) { return T.State != ThreadState::Ended; });
  LaneMask Earliest = 0;
  const void *EarliestSite = nullptr;
  while (Waiting) {
    const WarpRequest &First = *Warp[std::countr_zero(Waiting)].Request;
    LaneMask Group = lanesWhere(Warp, [&](const Thread &T) {
      return T.State == ThreadState::InMeeting &&
             T.Request->Mask == First.Mask &&
             (First.Mask || T.Request->Site == First.Site);
    });
    Waiting &= ~Group;
    if (First.Mask) {
      if (Stalled || !(First.Mask & Live & ~Group))
        holdMeeting(Warp, Group);
    } else if (!Earliest || First.Site < EarliestSite) {
      Earliest = Group;
      EarliestSite = First.Site;
    }
  }
  // Serving the earliest code first lets lanes that diverged catch up.
  if (Earliest && !lanesIn(Warp, ThreadState::Ready))
    holdMeeting(Warp, Earliest);
}

static void releaseWaiters(Block &B) {
  if (B.Arriving.All == B.Unfinished) {
    B.Released = std::exchange(B.Arriving, {});
    for (Thread &T : B.Threads)
      if (T.State == ThreadState::AtBarrier)
        T.State = ThreadState::Ready;
    return;
  }
  std::span<Thread> All = B.Threads;
  for (bool Stalled : {false, true}) {
    for (std::size_t First = 0; First < All.size(); First += warpSize())
      releaseMeetings(All.subspan(First, std::min<std::size_t>(
                                             warpSize(), All.size() - First)),
                      Stalled);
    if (std::ranges::find(All, ThreadState::Ready, &Thread::State) != All.end())
      return;
  }
}

static void runRound(Block &B) {
  Cpu->CurrentBlock = &B;
  setRegisters(BlockIndex, B.Index);
  for (unsigned Rank = 0, Count = B.Started; Rank < Count; ++Rank) {
    Thread &T = B.Threads[Rank];
    if (T.State != ThreadState::Ready)
      continue;
    // It will say so if it stops short of the end.
    T.State = ThreadState::Ended;
    becomeThread(Rank);
    resume(T.Stack);
  }
  while (B.Started < B.Threads.size())
    resume(takeFiber());
  if (B.Unfinished)
    releaseWaiters(B);
}

static void swapSharedMemory(Block &B) {
  std::size_t Offset = 0;
  auto Swap = [&](std::span<char> Bytes) {
    B.SavedShared.resize(std::max(B.SavedShared.size(), Offset + Bytes.size()));
    std::ranges::swap_ranges(Bytes, std::span(B.SavedShared).subspan(Offset));
    Offset += Bytes.size();
  };
  std::ranges::for_each(sharedVariables(), Swap);
  Swap({MemshiftSimDynamicShared.data(), dynamicSharedBytes()});
}

static void runSideBySide(std::vector<Block> &Blocks) {
  constexpr std::size_t WorkspaceBytes = 64;
  Region &Workspace =
      *allocate(RegionKind::Device, WorkspaceBytes, runningDevice());
  std::memset(backingForCopy(Workspace.Begin, WorkspaceBytes, 0), 0,
              WorkspaceBytes);
  Cpu->Workspace = Workspace.Begin;
  while (std::ranges::any_of(Blocks, &Block::Unfinished))
    for (Block &B : Blocks) {
      swapSharedMemory(B);
      runRound(B);
      swapSharedMemory(B);
    }
  Cpu->Workspace = nullptr;
  release(Workspace);
}

template <typename Visitor> static void forEachIndex(Dim3 Size, Visitor Visit) {
  for (unsigned Z = 0; Z < Size.Z; ++Z)
    for (unsigned Y = 0; Y < Size.Y; ++Y)
      for (unsigned X = 0; X < Size.X; ++X)
        Visit(Dim3{X, Y, Z});
}

void runGrid(const Kernel &K, LaunchShape Shape, void **Arguments,
             bool Cooperative) {
  if (!Cpu)
    Cpu = new Processor;
  Cpu->Running = &K;
  Cpu->Shape = Shape;
  Cpu->Arguments = Arguments;
  setRegisters(GridSize, Shape.Grid);
  setRegisters(BlockSize, Shape.Block);
  Cpu->ThreadIndices.clear();
  forEachIndex(Shape.Block,
               [](Dim3 Index) { Cpu->ThreadIndices.push_back(Index); });

  Block B;
  B.Threads.resize(Cpu->ThreadIndices.size());
  std::vector<Block> Resident;
  forEachIndex(Shape.Grid, [&](Dim3 Index) {
    B.Index = Index;
    B.Started = B.Polls = 0;
    B.Unfinished = B.Threads.size();
    if (Cooperative)
      Resident.push_back(B);
    else
      while (B.Unfinished)
        runRound(B);
  });
  if (Cooperative)
    runSideBySide(Resident);
}

unsigned threadRank() { return Cpu->Rank; }
unsigned warpSize() { return Cpu->Running->WarpSize; }
std::size_t dynamicSharedBytes() { return Cpu->Shape.SharedBytes; }
void *gridWorkspace() { return Cpu->Workspace; }

bool isOnDeviceStack(const void *Pointer) {
  return Pointer >= Cpu->Stacks &&
         Pointer < Cpu->Stacks + MaxFibers * stackBytes();
}

void yieldThread() { suspend(ThreadState::Ready); }

void pollThread() {
  constexpr unsigned Patience = 4096;
  // Once a block seems to spin, every poll yields.
  unsigned &Polls = Cpu->CurrentBlock->Polls;
  if (Polls < Patience)
    ++Polls;
  else
    yieldThread();
}

BarrierVotes blockBarrier(bool Vote) {
  Block &B = *Cpu->CurrentBlock;
  ++B.Arriving.All;
  B.Arriving.Yes += Vote;
  suspend(ThreadState::AtBarrier);
  return B.Released;
}

std::uint64_t meetWarp(const WarpRequest &Request) {
  Cpu->CurrentBlock->Threads[Cpu->Rank].Request = &Request;
  return suspend(ThreadState::InMeeting).Answer;
}

} // namespace memshift::sim
