//===- LaunchApi.cpp - Registering and launching kernels ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"
#include "Memory.h"
#include "Streams.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace memshift::sim {

using std::size_t;

namespace {
struct Registry {
  std::map<const void *, Kernel> Kernels;
  std::map<const void *, char *> Variables;
  std::vector<std::span<char>> Shared;
};

struct Configuration {
  LaunchShape Shape;
  void *Stream;
  LaunchSite Site;
};

/// The arguments of a launch, as they were when it was made.
struct SavedArguments {
  SavedArguments(const Kernel &K, void **Arguments) {
    for (size_t Size : K.ArgumentSizes) {
      const char *Begin = static_cast<char *>(*Arguments++);
      Pointers.push_back(Values.emplace_back(Begin, Begin + Size).data());
    }
  }
  std::deque<std::vector<char>> Values;
  std::vector<void *> Pointers;
};
} // namespace

static Registry &registry() {
  static auto *Instance = new Registry;
  return *Instance;
}

static Kernel *findKernel(const void *Stub) {
  auto Found = registry().Kernels.find(Stub);
  return Found == registry().Kernels.end() ? nullptr : &Found->second;
}

char *findVariable(const void *Shadow) {
  auto Found = registry().Variables.find(Shadow);
  return Found == registry().Variables.end() ? nullptr : Found->second;
}

std::vector<std::span<char>> &sharedVariables() { return registry().Shared; }

extern "C" void memshiftSimAddKernel(const void *Stub, const char *Name,
                                     void (*Run)(void **),
                                     const std::uint64_t *Sizes, unsigned Count,
                                     unsigned WarpSize) {
  // A wavefront of 64 means an AMD device, which has 64 KiB without asking.
  size_t Shared = WarpSize == 64 ? 64 << 10 : DefaultSharedBytes;
  registry().Kernels[Stub] = {Name, Run, {Sizes, Count}, WarpSize, Shared};
}

extern "C" void memshiftSimAddVariable(const void *Shadow, const char *Name,
                                       char *Begin, size_t Bytes,
                                       unsigned Kind) {
  addVariable(VariableKind(Kind), Begin, Bytes, Name);
  if (Shadow)
    registry().Variables[Shadow] = Begin;
  if (VariableKind(Kind) == VariableKind::Shared)
    sharedVariables().emplace_back(Begin, Bytes);
}

/// Where the thread's next launch is written. A stub marks its own call too, so
/// the site that came with a `<<<...>>>` counts first.
static thread_local LaunchSite MarkedSite;
static thread_local LaunchSite ConfiguredSite;

extern "C" void memshiftSimMarkLaunch(const char *File, unsigned Line) {
  MarkedSite = {File, Line};
}

static LaunchSite takeLaunchSite() {
  LaunchSite Marked = std::exchange(MarkedSite, {});
  LaunchSite Configured = std::exchange(ConfiguredSite, {});
  return Configured.File ? Configured : Marked;
}

/// A launch's arguments may themselves launch, hence a stack.
static thread_local std::array<Configuration, 32> Configurations;
static thread_local unsigned ConfigurationDepth;

extern "C" unsigned
pushConfiguration(Dim3 Grid, Dim3 Block, size_t SharedBytes,
                  void *Handle) __asm__("__cudaPushCallConfiguration");
unsigned pushConfiguration(Dim3 Grid, Dim3 Block, size_t SharedBytes,
                           void *Handle) {
  Configurations[ConfigurationDepth++ % Configurations.size()] = {
      {Grid, Block, SharedBytes}, Handle, takeLaunchSite()};
  return 0;
}

extern "C" unsigned
popConfiguration(Dim3 *Grid, Dim3 *Block, size_t *SharedBytes,
                 void **Handle) __asm__("__cudaPopCallConfiguration");
unsigned popConfiguration(Dim3 *Grid, Dim3 *Block, size_t *SharedBytes,
                          void **Handle) {
  const Configuration &C =
      Configurations[--ConfigurationDepth % Configurations.size()];
  *Grid = C.Shape.Grid;
  *Block = C.Shape.Block;
  *SharedBytes = C.Shape.SharedBytes;
  *Handle = C.Stream;
  ConfiguredSite = C.Site;
  return 0;
}

static size_t volume(Dim3 Size) { return size_t{Size.X} * Size.Y * Size.Z; }

static int residentBlocks(size_t Threads, size_t SharedBytes) {
  return static_cast<int>(
      std::min<size_t>({MultiprocessorBlocks, MultiprocessorThreads / Threads,
                        MaxSharedBytes / std::max<size_t>(SharedBytes, 1)}));
}

static Status prepare(Work &Result, const void *Stub, LaunchShape Shape,
                      void **Arguments, bool Cooperative, LaunchSite Site) {
  const Kernel *K = findKernel(Stub);
  if (!K)
    return InvalidDeviceFunction;
  auto [Grid, Block, SharedBytes] = Shape;
  if (!volume(Grid) || !volume(Block) || volume(Block) > MaxBlockThreads ||
      Block.Z > 64 || Grid.X > 0x7fffffff || std::max(Grid.Y, Grid.Z) > 0xffff)
    return InvalidConfiguration;
  if (SharedBytes > K->DynamicSharedLimit)
    return InvalidValue;
  if (Cooperative &&
      volume(Grid) >
          size_t{Multiprocessors} * residentBlocks(volume(Block), SharedBytes))
    return CooperativeLaunchTooLarge;
  auto Saved = std::make_shared<SavedArguments>(*K, Arguments);
  Result = {[=, Device = currentDevice()] {
              beginKernelAccess(K->Name, Device);
              runGrid(*K, Shape, Saved->Pointers.data(), Cooperative);
              logFaults(K->Name, Site, Device, endKernelAccess());
            },
            true};
  return Success;
}

Status launch(const void *Stub, LaunchShape Shape, void **Arguments,
              void *StreamHandle, bool Cooperative) {
  LaunchSite Site = takeLaunchSite();
  Stream &S = getStream(StreamHandle);
  if (S.Device != currentDevice())
    return InvalidResourceHandle;
  Work Job;
  Status Error = prepare(Job, Stub, Shape, Arguments, Cooperative, Site);
  return Error ? Error : submit(S, std::move(Job));
}

Status addKernelNode(NodePlace Place, const void *Stub, LaunchShape Shape,
                     void **Arguments) {
  Work Job;
  Status Error = prepare(Job, Stub, Shape, Arguments, false, takeLaunchSite());
  return Error ? Error : addNode(Place, std::move(Job));
}

SIM_STREAM_API(LaunchKernel,
               (const void *Stub, Dim3 Grid, Dim3 Block, void **Arguments,
                size_t SharedBytes, void *Handle),
               (Stub, Grid, Block, Arguments, SharedBytes, Handle)) {
  return launch(Stub, {Grid, Block, SharedBytes}, Arguments, Handle);
}

// HIP passes the size in 32 bits, and no size needs more.
SIM_STREAM_API(LaunchCooperativeKernel,
               (const void *Stub, Dim3 Grid, Dim3 Block, void **Arguments,
                unsigned SharedBytes, void *Handle),
               (Stub, Grid, Block, Arguments, SharedBytes, Handle)) {
  return launch(Stub, {Grid, Block, SharedBytes}, Arguments, Handle, true);
}

SIM_API(FuncSetAttribute, (const void *Stub, int Attribute, int Value),
        (Stub, Attribute, Value)) {
  constexpr int MaxDynamicSharedMemorySize = 8;
  Kernel *K = findKernel(Stub);
  if (!K)
    return InvalidDeviceFunction;
  if (Attribute != MaxDynamicSharedMemorySize)
    return Success;
  if (Value < 0 || Value > MaxSharedBytes)
    return InvalidValue;
  K->DynamicSharedLimit = Value;
  return Success;
}

SIM_API(OccupancyMaxActiveBlocksPerMultiprocessor,
        (int *Blocks, const void *Stub, int Threads, size_t SharedBytes),
        (Blocks, Stub, Threads, SharedBytes)) {
  if (!findKernel(Stub))
    return InvalidDeviceFunction;
  if (Threads <= 0)
    return InvalidValue;
  *Blocks = residentBlocks(Threads, SharedBytes);
  return Success;
}

SIM_API(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
        (int *Blocks, const void *Stub, int Threads, size_t SharedBytes),
        (Blocks, Stub, Threads, SharedBytes)) {
  return doOccupancyMaxActiveBlocksPerMultiprocessor(Blocks, Stub, Threads,
                                                     SharedBytes);
}

static Status bestBlockSize(int *Blocks, int *Threads, size_t SharedBytes,
                            int Limit) {
  *Threads = Limit > 0 ? std::min(Limit, MaxBlockThreads) : MaxBlockThreads;
  *Blocks = Multiprocessors * residentBlocks(*Threads, SharedBytes);
  return Success;
}
SIM_ENTRY(hipOccupancyMaxPotentialBlockSize,
          "hipOccupancyMaxPotentialBlockSize", Legacy, bestBlockSize,
          (int *Blocks, int *Threads, const void *, size_t Shared, int Limit),
          (Blocks, Threads, Shared, Limit))

} // namespace memshift::sim
