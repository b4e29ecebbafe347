//===- Glue.cpp - The calls that depend on the vendor's headers -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Structures, enumerations and some signatures differ between CUDA and HIP and
/// between their versions. So this file is compiled whenever a program is
/// linked, against the headers that the program saw.
///
//===----------------------------------------------------------------------===//

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#define API(Name) hip##Name
#define API_NAME(Name) "hip" #Name
#define EITHER(Cuda, Hip) Hip
#else
#include <cuda_runtime_api.h>
#define API(Name) cuda##Name
#define API_NAME(Name) "cuda" #Name
#define EITHER(Cuda, Hip) Cuda
#endif

#include "Api.h"

using namespace memshift::sim;

using Error = API(Error_t);
using Properties = EITHER(cudaDeviceProp, hipDeviceProp_t);
using Attribute = EITHER(cudaDeviceAttr, hipDeviceAttribute_t);

template <typename Body>
static Error enter(const char *Name, Body Implementation,
                   DefaultStream Default = DefaultStream::Legacy) {
  return static_cast<Error>(Call(Name, Default).run(Implementation));
}

constexpr int ClockKilohertz = 1000000;
constexpr int Version = EITHER(CUDART_VERSION, HIP_VERSION);

static Properties makeProperties() {
  Properties P = {};
  __builtin_strcpy(P.name, "memshift-sim");
  P.totalGlobalMem = settings().DeviceBytes;
  P.totalConstMem = 64 << 10;
  P.sharedMemPerBlock = EITHER(DefaultSharedBytes, 64 << 10);
  P.EITHER(sharedMemPerMultiprocessor, maxSharedMemoryPerMultiProcessor) =
      MaxSharedBytes;
  P.regsPerBlock = 64 << 10;
  P.warpSize = EITHER(32, 64);
  P.maxThreadsPerBlock = MaxBlockThreads;
  P.maxThreadsDim[0] = P.maxThreadsDim[1] = MaxBlockThreads;
  P.maxThreadsDim[2] = 64;
  P.maxGridSize[0] = 0x7fffffff;
  P.maxGridSize[1] = P.maxGridSize[2] = 0xffff;
  P.major = EITHER(8, 9);
  P.multiProcessorCount = Multiprocessors;
  P.maxThreadsPerMultiProcessor = MultiprocessorThreads;
  P.memoryBusWidth = 256;
  P.l2CacheSize = 4 << 20;
  P.memPitch = MaxPitch;
  P.textureAlignment = PitchAlignment;
  P.texturePitchAlignment = 32;
  P.concurrentKernels = P.canMapHostMemory = P.managedMemory = 1;
  P.cooperativeLaunch = EITHER(1, 0);
  P.concurrentManagedAccess = settings().ConcurrentManaged;
  P.pageableMemoryAccess = settings().PageableAccess;
#if defined(__HIP_PLATFORM_AMD__) || CUDART_VERSION < 13000
  P.clockRate = P.memoryClockRate = ClockKilohertz;
#endif
#ifdef __HIP_PLATFORM_AMD__
  __builtin_strcpy(P.gcnArchName, "gfx90a");
#else
  P.unifiedAddressing = P.hostRegisterSupported = P.memoryPoolsSupported = 1;
  P.streamPrioritiesSupported = P.canUseHostPointerForRegisteredMem = 1;
  P.asyncEngineCount = 2;
  P.regsPerMultiprocessor = P.regsPerBlock;
  P.sharedMemPerBlockOptin = MaxSharedBytes;
  P.maxBlocksPerMultiProcessor = MultiprocessorBlocks;
#if CUDART_VERSION < 13000
  P.deviceOverlap = 1;
#endif
#endif
  return P;
}

/// Whatever is not listed is a feature that the device does not have.
static size_t valueOf(Attribute Asked) {
  Properties P = makeProperties();
#define NAMED(Cuda, Hip) EITHER(cudaDevAttr##Cuda, hipDeviceAttribute##Hip)
#define SAME(Name) NAMED(Name, Name)
  const struct {
    Attribute Name;
    long Value;
  } Known[] = {
      {SAME(MaxThreadsPerBlock), P.maxThreadsPerBlock},
      {SAME(MaxBlockDimX), P.maxThreadsDim[0]},
      {SAME(MaxBlockDimY), P.maxThreadsDim[1]},
      {SAME(MaxBlockDimZ), P.maxThreadsDim[2]},
      {SAME(MaxGridDimX), P.maxGridSize[0]},
      {SAME(MaxGridDimY), P.maxGridSize[1]},
      {SAME(MaxGridDimZ), P.maxGridSize[2]},
      {SAME(MaxSharedMemoryPerBlock), long(P.sharedMemPerBlock)},
      {SAME(MaxSharedMemoryPerMultiprocessor), MaxSharedBytes},
      {NAMED(MaxSharedMemoryPerBlockOptin, SharedMemPerBlockOptin),
       MaxSharedBytes},
      {SAME(TotalConstantMemory), long(P.totalConstMem)},
      {SAME(WarpSize), P.warpSize},
      {SAME(MaxPitch), MaxPitch},
      {SAME(MaxRegistersPerBlock), P.regsPerBlock},
      {SAME(MaxRegistersPerMultiprocessor), P.regsPerBlock},
      {SAME(ClockRate), ClockKilohertz},
      {SAME(MemoryClockRate), ClockKilohertz},
      {NAMED(GlobalMemoryBusWidth, MemoryBusWidth), P.memoryBusWidth},
      {SAME(L2CacheSize), P.l2CacheSize},
      {SAME(TextureAlignment), long(P.textureAlignment)},
      {SAME(TexturePitchAlignment), long(P.texturePitchAlignment)},
      {NAMED(MultiProcessorCount, MultiprocessorCount), Multiprocessors},
      {SAME(MaxThreadsPerMultiProcessor), MultiprocessorThreads},
      {NAMED(MaxBlocksPerMultiprocessor, MaxBlocksPerMultiProcessor),
       MultiprocessorBlocks},
      {SAME(ComputeCapabilityMajor), P.major},
      {SAME(AsyncEngineCount), 2},
      {NAMED(GpuOverlap, DeviceOverlap), 1},
      {SAME(ConcurrentKernels), 1},
      {SAME(CanMapHostMemory), 1},
      {SAME(CanUseHostPointerForRegisteredMem), 1},
      {SAME(UnifiedAddressing), 1},
      {SAME(StreamPrioritiesSupported), 1},
      {SAME(MemoryPoolsSupported), 1},
      {SAME(ManagedMemory), 1},
#ifndef __HIP_PLATFORM_AMD__
      {cudaDevAttrHostRegisterSupported, 1},
#endif
      {SAME(CooperativeLaunch), P.cooperativeLaunch},
      {SAME(PageableMemoryAccess), P.pageableMemoryAccess},
      {SAME(ConcurrentManagedAccess), P.concurrentManagedAccess}};
  for (const auto &Entry : Known)
    if (Entry.Name == Asked)
      return Entry.Value;
  return 0;
}

Error API(GetDeviceProperties)(Properties *Result, int Device) {
  return enter(API_NAME(GetDeviceProperties), [&] {
    if (!isDevice(Device))
      return InvalidDevice;
    *Result = makeProperties();
    return Success;
  });
}

Error API(DeviceGetAttribute)(int *Result, Attribute Asked, int Device) {
  return enter(API_NAME(DeviceGetAttribute), [&] {
    if (!isDevice(Device))
      return InvalidDevice;
    *Result = static_cast<int>(valueOf(Asked));
    return Success;
  });
}

Error API(RuntimeGetVersion)(int *Result) {
  *Result = Version;
  return API(Success);
}

Error API(DriverGetVersion)(int *Result) {
  return API(RuntimeGetVersion)(Result);
}

Error API(FuncGetAttributes)(API(FuncAttributes) * Result, const void *) {
  return enter(API_NAME(FuncGetAttributes), [&] {
    *Result = {};
    Result->maxThreadsPerBlock = MaxBlockThreads;
    Result->maxDynamicSharedSizeBytes = DefaultSharedBytes;
    Result->numRegs = 32;
    Result->ptxVersion = Result->binaryVersion = 80;
    return Success;
  });
}

Error API(PointerGetAttributes)(EITHER(cudaPointerAttributes,
                                       hipPointerAttribute_t) *
                                    Result,
                                const void *Pointer) {
  return enter(API_NAME(PointerGetAttributes), [&] {
    auto [Type, Device] = describePointer(Pointer);
    void *Address = const_cast<void *>(Pointer);
    *Result = {};
    Result->device = Device;
    Result->devicePointer = Type == MemoryType::Pageable ? nullptr : Address;
    Result->hostPointer = Type == MemoryType::Device ? nullptr : Address;
#ifdef __HIP_PLATFORM_AMD__
    Result->isManaged = Type == MemoryType::Managed;
#endif
#if defined(__HIP_PLATFORM_AMD__) && HIP_VERSION_MAJOR < 6
    Result->memoryType =
        Type == MemoryType::Device ? hipMemoryTypeDevice : hipMemoryTypeHost;
    return Type == MemoryType::Pageable ? InvalidValue : Success;
#else
    Result->type = static_cast<API(MemoryType)>(Type);
    return Success;
#endif
  });
}

static Dim3 toDim3(dim3 Size) { return {Size.x, Size.y, Size.z}; }

#ifndef __HIP_PLATFORM_AMD__
static Error launchConfigured(const cudaLaunchConfig_t *C, const void *Stub,
                              void **Arguments, DefaultStream Default) {
  auto Launch = [&] {
    bool Cooperative = false;
    for (unsigned I = 0; I < C->numAttrs; ++I) {
      if (C->attrs[I].id == cudaLaunchAttributeClusterDimension)
        fatal("the simulator lacks clusters");
      Cooperative |= C->attrs[I].id == cudaLaunchAttributeCooperative &&
                     C->attrs[I].val.cooperative;
    }
    return launch(
        Stub, {toDim3(C->gridDim), toDim3(C->blockDim), C->dynamicSmemBytes},
        Arguments, C->stream, Cooperative);
  };
  return enter("cudaLaunchKernelExC", Launch, Default);
}

Error cudaLaunchKernelExC(const cudaLaunchConfig_t *C, const void *Stub,
                          void **Arguments) {
  return launchConfigured(C, Stub, Arguments, DefaultStream::Legacy);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" Error cudaLaunchKernelExC_ptsz(const cudaLaunchConfig_t *C,
                                          const void *Stub, void **Arguments) {
  return launchConfigured(C, Stub, Arguments, DefaultStream::PerThread);
}
#endif

Error API(GraphAddKernelNode)(API(GraphNode_t) * Handle, API(Graph_t) Graph,
                              const API(GraphNode_t) * After, size_t Count,
                              const API(KernelNodeParams) * P) {
  return enter(API_NAME(GraphAddKernelNode), [&] {
    return addKernelNode(
        {Handle, Graph, After, Count}, P->func,
        {toDim3(P->gridDim), toDim3(P->blockDim), P->sharedMemBytes},
        P->kernelParams);
  });
}

Error API(GraphAddMemsetNode)(API(GraphNode_t) * Handle, API(Graph_t) Graph,
                              const API(GraphNode_t) * After, size_t Count,
                              const API(MemsetParams) * P) {
  return enter(API_NAME(GraphAddMemsetNode), [&] {
    return addFillNode({Handle, Graph, After, Count}, P->dst, P->pitch,
                       P->value, P->elementSize, P->width, P->height);
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PREFETCH(Symbol, Default, Device, ...)                                 \
  extern "C" Error Symbol(const void *Pointer, size_t Bytes, __VA_ARGS__,      \
                          API(Stream_t) Handle) {                              \
    return enter(                                                              \
        API_NAME(MemPrefetchAsync),                                            \
        [&] { return prefetch(Pointer, Bytes, Device, Handle); },              \
        DefaultStream::Default);                                               \
  }
#define ADVISE(Symbol, Device, Parameter)                                      \
  extern "C" Error Symbol(const void *Pointer, size_t Bytes,                   \
                          API(MemoryAdvise) Advice, Parameter) {               \
    return enter(API_NAME(MemAdvise),                                          \
                 [&] { return advise(Pointer, Bytes, Advice, Device); });      \
  }
// NOLINTEND(bugprone-macro-parentheses)

#if defined(__HIP_PLATFORM_AMD__) || CUDART_VERSION < 13000
PREFETCH(API(MemPrefetchAsync), Legacy, Device, int Device)
PREFETCH(API(MemPrefetchAsync_ptsz), PerThread, Device, int Device)
ADVISE(API(MemAdvise), Device, int Device)
#endif

#if !defined(__HIP_PLATFORM_AMD__) && CUDART_VERSION >= 12020
static int deviceAt(cudaMemLocation Where) {
  bool Invalid = Where.type == cudaMemLocationTypeInvalid ||
                 (Where.type == cudaMemLocationTypeDevice && Where.id < 0);
  return Invalid                                   ? MaxDevices
         : Where.type == cudaMemLocationTypeDevice ? Where.id
                                                   : HostDevice;
}

#if CUDART_VERSION >= 13000
#define LOCATED(Name, Suffix) Name##Suffix
#else
#define LOCATED(Name, Suffix) Name##_v2##Suffix
#endif
PREFETCH(LOCATED(cudaMemPrefetchAsync, ), Legacy, deviceAt(Where),
         cudaMemLocation Where, unsigned)
PREFETCH(LOCATED(cudaMemPrefetchAsync, _ptsz), PerThread, deviceAt(Where),
         cudaMemLocation Where, unsigned)
ADVISE(LOCATED(cudaMemAdvise, ), deviceAt(Where), cudaMemLocation Where)
#endif
