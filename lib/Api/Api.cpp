//===- Api.cpp - The table of known calls ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A library function with no row is read like the user's code if its body is at
// hand, which covers the standard templates. Otherwise its arguments escape.
//
//===----------------------------------------------------------------------===//

#include "Api/Api.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace memshift::api {

static constexpr Row allocator(StringLiteral Name, Memory Gives,
                               std::array<Argument, 8> Arguments = {Subject,
                                                                    Extent}) {
  return {Name, Role::Allocate, Arguments, Ignored, Gives};
}

static constexpr Row releaser(StringLiteral Name, Memory Takes) {
  return {Name, Role::Free, {Subject}, Ignored, Takes};
}

static constexpr Row event(StringLiteral Name, Event::Kind Happens,
                           std::array<Argument, 8> Arguments = {}) {
  return {Name, Role::Event, Arguments, Ignored, Memory::Host, Happens};
}

static constexpr Row hint(StringLiteral Name, Hint::Kind Hints,
                          std::array<Argument, 8> Arguments) {
  return {
      .Name = Name, .Does = Role::Hint, .Arguments = Arguments, .Hints = Hints};
}

// clang-format off
static constexpr Row Table[] = {
    allocator("gpuMallocManaged", Memory::Managed),
    allocator("gpuMalloc", Memory::Device),
    allocator("gpuMallocAsync", Memory::Device),
    allocator("gpuMallocPitch", Memory::Device, {Subject, Written}),
    allocator("gpuMallocFromPoolAsync", Memory::Device),
    allocator("memshift::malloc3D", Memory::Device, {Subject, Written}),
    allocator("gpuMalloc3D", Memory::Device, {Subject}),
    allocator("gpuMallocHost", Memory::Pinned),
    allocator("gpuHostAlloc", Memory::Pinned),
    allocator("gpuHostMalloc", Memory::Pinned),
    releaser("gpuFree", Memory::Device),
    releaser("gpuFreeHost", Memory::Pinned),
    releaser("gpuHostFree", Memory::Pinned),

    {"gpuMemcpy", Role::BlockingTransfer, {Overwritten, Read, Extent, Direction}},
    {"gpuMemcpyAsync", Role::Transfer, {Overwritten, Read, Extent, Direction, OnStream}},
    {"gpuMemcpy2D", Role::BlockingTransfer, {Written, Ignored, Read, Ignored, Ignored, Ignored, Direction}},
    {"gpuMemcpy2DAsync", Role::Transfer, {Written, Ignored, Read, Ignored, Ignored, Ignored, Direction, OnStream}},
    {"gpuMemcpyToSymbol", Role::BlockingTransfer, {DeviceSymbol, Read, Extent, Ignored, Direction}},
    {"gpuMemcpyToSymbolAsync", Role::Transfer, {DeviceSymbol, Read, Extent, Ignored, Direction, OnStream}},
    {"gpuMemcpyFromSymbol", Role::BlockingTransfer, {Overwritten, DeviceSymbol, Extent, Ignored, Direction}},
    {"gpuMemcpyFromSymbolAsync", Role::Transfer, {Overwritten, DeviceSymbol, Extent, Ignored, Direction, OnStream}},
    {"gpuMemset", Role::Transfer, {Overwritten, Ignored, Extent}},
    {"gpuMemsetAsync", Role::Transfer, {Overwritten, Ignored, Extent, OnStream}},
    {"gpuMemset2D", Role::Transfer, {Written}},
    {"gpuMemset2DAsync", Role::Transfer, {Written, Ignored, Ignored, Ignored, Ignored, OnStream}},

    // The form with a location has flags before its stream.
    hint("gpuMemPrefetchAsync", Hint::Prefetch, {Subject, Extent, Destination, OnStream, OnStream}),
    hint("gpuMemAdvise", Hint::Advice, {Subject, Extent, Value, Destination}),
    hint("gpuStreamAttachMemAsync", Hint::Attachment, {OnStream, Subject}),
    // What `prefetch --upgrade` defines.
    hint("portableMemPrefetchAsync", Hint::Prefetch, {Subject, Extent, Destination, OnStream}),
    hint("portableMemPrefetchLocation", Hint::Prefetch, {Subject, Extent, Destination, Ignored, OnStream}),
    hint("portableMemAdvise", Hint::Advice, {Subject, Extent, Value, Destination}),
    hint("portableMemAdviseLocation", Hint::Advice, {Subject, Extent, Value, Destination}),

    {"gpuLaunchKernel", Role::Launch, {Ignored, Ignored, Ignored, Ignored, Ignored, OnStream}},
    {"gpuLaunchCooperativeKernel", Role::Launch, {Ignored, Ignored, Ignored, Ignored, Ignored, OnStream}},

    event("gpuStreamDestroy", Event::Other, {Handle}),
    event("gpuDeviceSynchronize", Event::WaitForDevice),
    event("gpuThreadSynchronize", Event::WaitForDevice),
    event("gpuStreamSynchronize", Event::WaitForStream, {OnStream}),
    event("gpuStreamQuery", Event::Query, {OnStream}),
    event("gpuEventSynchronize", Event::WaitForEvent, {Value}),
    event("gpuEventQuery", Event::Query, {Value}),
    event("gpuEventRecord*", Event::RecordEvent, {Value, OnStream}),
    event("gpuStreamWaitEvent", Event::StreamWaitsForEvent, {OnStream, Value}),
    event("gpuSetDevice", Event::SetDevice, {Value}),
    event("gpuDeviceReset", Event::ResetDevice),
    event("gpuThreadExit", Event::ResetDevice),
    event("gpuStreamCreate", Event::CreateStream, {Written}),
    event("gpuStreamCreateWithFlags", Event::CreateStream, {Written, Value}),
    event("gpuStreamCreateWithPriority", Event::CreateStream, {Written, Value}),
    event("cuStreamCreate*", Event::CreateStream, {Written, Value}),
    event("gpuEventCreate*", Event::Other, {Written}),
    event("gpuStreamBeginCapture*", Event::BeginCapture, {OnStream}),
    event("gpuStreamEndCapture", Event::EndCapture, {OnStream, Written}),
    event("gpuGetLastError", Event::GetLastError),
    event("gpuPeekAtLastError", Event::GetLastError),
    event("__threadfence_system", Event::SystemFence),
    {"gpuGetDevice*", Role::Access, {Written}},
    {"gpuDeviceGetAttribute", Role::Access, {Written}},
    {"gpuEventElapsedTime", Role::Access, {Written}},
    {"gpuMemGetInfo", Role::Access, {Written, Written}},
    // These take a kernel, and do not run it.
    {"gpuFunc*", Role::Access, {Used, Used, Used}},
    {"gpuOccupancy*", Role::Access, {Used, Used}},
    {"atomic*", Role::Atomic, {Written}},
    {"*safeAtomicAdd", Role::Atomic, {Written}},
    {"unsafeAtomic*", Role::Atomic, {Written}},
    {"__ldg", Role::Access, {Read}},
    {"__sync_*", Role::Atomic, {Written}},

    {"gpuIpc*", Role::NeedsDevice},
    {"gpuFreeAsync", Role::NeedsDevice},
    {"gpuMemcpyPeer*", Role::NeedsDevice},
    {"gpuPointerGetAttribute*", Role::NeedsDevice},
    {"gpuMemGetAddressRange", Role::NeedsDevice},
    {"gpuGraphAdd*", Role::NeedsDevice},
    {"cuIpc*", Role::NeedsDevice},
    {"cuMem*", Role::NeedsDevice},
    {"cuPointer*", Role::NeedsDevice},
    {"cuFile*", Role::NeedsDevice},
    {"nccl*", Role::NeedsDevice},
    {"nvshmem*", Role::NeedsDevice},

    // Calls that set a library up, and the rest of its calls.
    {"*blasSetStream", Role::SetStream, {Handle, OnStream}},
    {"*sparseSetStream", Role::SetStream, {Handle, OnStream}},
    {"*solverDnSetStream", Role::SetStream, {Handle, OnStream}},
    {"*fftSetStream", Role::SetStream, {Handle, OnStream}},
    {"*randSetStream", Role::SetStream, {Handle, OnStream}},
    {"cublas*", Role::Offload, {Handle}},
    {"gpublas*", Role::Offload, {Handle}},
    {"cusparse*", Role::Offload, {Handle}},
    {"gpusparse*", Role::Offload, {Handle}},
    {"cusolverDn*", Role::Offload, {Handle}},
    {"gpusolver*", Role::Offload, {Handle}},
    {"cufftExec*", Role::Offload, {Handle}},
    {"gpufftExec*", Role::Offload, {Handle}},
    {"curandGenerate*", Role::Offload, {Handle}},
    {"gpurandGenerate*", Role::Offload, {Handle}},

    // The runtime of an earlier rewrite, which lets other pointers through.
    allocator("memshift::allocate", Memory::Host),
    allocator("memshift::mallocHost", Memory::Host),
    {"memshift::release", Role::Free, {Subject}},
    {"memshift::in", Role::Identity},
    {"memshift::inout", Role::Identity},
    {"memshift::address", Role::Identity},
    {"memshift::host*", Role::Identity},
    {"memshift::copy", Role::BlockingTransfer, {Overwritten, Read, Extent, Direction}},
    {"memshift::copyAsync", Role::Transfer, {Overwritten, Read, Extent, Direction, OnStream}},
    {"memshift::fill", Role::Transfer, {Overwritten, Ignored, Extent}},
    {"memshift::fillAsync", Role::Transfer, {Overwritten, Ignored, Extent, OnStream}},
    event("memshift::deviceReset", Event::ResetDevice),
    allocator("memshift::mallocManaged", Memory::Managed),
    hint("memshift::prefetch", Hint::Prefetch, {Subject, Extent, OnStream}),
    hint("memshift::prefetchAll", Hint::Prefetch, {Subject, OnStream}),
    hint("memshift::prefetchToHost", Hint::Prefetch, {Subject, Extent}),
    hint("memshift::prefetchAllToHost", Hint::Prefetch, {Subject}),
    hint("memshift::advise*", Hint::Advice, {Subject, Extent}),
    event("memshift::canPrefetch", Event::AskForPaging),
    allocator("memshift::mallocSystem", Memory::Host),
    {"memshift::freeSystem", Role::Free, {Subject}},
    {"memshift::freeHost", Role::Free, {Subject}},
    {"memshift::check*", Role::Check},
    {"memshift::row", Role::Step},
    {"memshift::at", Role::Step},
    {"memshift::copyRows", Role::BlockingTransfer, {Written, Ignored, Read, Ignored, Ignored, Ignored, Direction}},
    {"memshift::copyRowsAsync", Role::Transfer, {Written, Ignored, Read, Ignored, Ignored, Ignored, Direction, OnStream}},
    {"memshift::fillRows", Role::Transfer, {Written}},
    {"memshift::fillRowsAsync", Role::Transfer, {Written, Ignored, Ignored, Ignored, Ignored, OnStream}},

    allocator("malloc", Memory::Host, {Extent}),
    allocator("calloc", Memory::Host, {Extent, Extent}),
    allocator("aligned_alloc", Memory::Host, {Alignment, Extent}),
    allocator("alloca", Memory::Host, {}),
    allocator("posix_memalign", Memory::Host, {Subject, Alignment, Extent}),
    allocator("operator new*", Memory::Host, {}),
    allocator("operator_new", Memory::Host, {}),
    {"realloc", Role::Reallocate, {Subject}},
    {"free", Role::Free, {Subject}},
    {"operator delete*", Role::Free, {Subject}},
    {"operator_delete", Role::Free, {Subject}},
    event("setjmp", Event::HiddenJump),
    event("_setjmp", Event::HiddenJump),
    event("__sigsetjmp", Event::HiddenJump),

    {"memcpy", Role::Copy, {Overwritten, Read, Extent}},
    {"memmove", Role::Copy, {Overwritten, Read, Extent}},
    {"memset", Role::Search, {Overwritten, Ignored, Extent}},
    {"bzero", Role::Access, {Overwritten, Extent}},
    {"memcmp", Role::Access, {Read, Read, Limit}},
    {"memchr", Role::Search, {Read, Ignored, Limit}},
    {"strlen", Role::Access, {Read}},
    {"strnlen", Role::Access, {Read}},
    {"strcmp", Role::Access, {Read, Read}},
    {"strncmp", Role::Access, {Read, Read}},
    {"strcasecmp", Role::Access, {Read, Read}},
    {"strdup", Role::Access, {Read}},
    {"strcpy", Role::Search, {Written, Read}},
    {"strncpy", Role::Search, {Written, Read}},
    {"strcat", Role::Search, {Written, Read}},
    {"strncat", Role::Search, {Written, Read}},
    {"strchr", Role::Search, {Read}},
    {"strrchr", Role::Search, {Read}},
    {"strstr", Role::Search, {Read, Read}},
    {"atoi", Role::Access, {Read}},
    {"atol", Role::Access, {Read}},
    {"atof", Role::Access, {Read}},
    {"qsort", Role::Access, {Written, Limit, Limit, Comparator}},
    {"bsearch", Role::Search, {Read, Read, Ignored, Ignored, Comparator}},
    {"sincos*", Role::Access, {Ignored, Written, Written}},
    {"frexp*", Role::Access, {Ignored, Written}},
    {"modf*", Role::Access, {Ignored, Written}},

    {"printf", Role::Access, {Read}, Read},
    {"fprintf", Role::Access, {Ignored, Read}, Read},
    {"sprintf", Role::Access, {Written, Read}, Read},
    {"snprintf", Role::Access, {Written, Ignored, Read}, Read},
    {"scanf", Role::Access, {Read}, Written},
    {"fscanf", Role::Access, {Ignored, Read}, Written},
    {"sscanf", Role::Access, {Read, Read}, Written},
    {"puts", Role::Access, {Read}},
    {"fputs", Role::Access, {Read}},
    {"fgets", Role::Search, {Written}},
    {"fread", Role::Access, {Written, Limit, Limit}},
    {"fwrite", Role::Access, {Read, Limit, Limit}},
    {"read", Role::Access, {Ignored, Written, Limit}},
    {"pread", Role::Access, {Ignored, Written, Limit}},
    {"write", Role::Access, {Ignored, Read, Limit}},
    {"pwrite", Role::Access, {Ignored, Read, Limit}},

    {"move", Role::Identity},
    {"forward", Role::Identity},
    {"move_if_noexcept", Role::Identity},
    {"as_const", Role::Identity},
    {"addressof", Role::Identity},
    {"__addressof", Role::Identity},
    {"launder", Role::Identity},
    {"assume_aligned", Role::Identity},
    {"swap", Role::Swap},

    // The library is compiled with these, so their bodies are not at hand.
    {"basic_istream::*", Role::Search, {Ignored, Used}},
    {"basic_ostream::*", Role::Search, {Ignored, Used}},
    {"basic_istream&", Role::Search, {Ignored, Used}},
    {"basic_ostream&", Role::Search, {Ignored, Used}},
    {"basic_string::*", Role::Access, {Used, Used, Used, Used, Used}},
};
// clang-format on

/// Drops what the vendors' headers add for stream modes and versions.
static StringRef withoutSuffix(StringRef Name) {
  for (const StringRef Suffix : {"_ptds", "_ptsz", "_spt", "_v2"})
    Name.consume_back(Suffix);
  return Name;
}

static const Row *find(StringRef Name) {
  static const StringMap<const Row *> ByName = [] {
    StringMap<const Row *> Rows;
    for (const Row &R : Table)
      Rows[R.Name] = &R;
    return Rows;
  }();
  if (const Row *Exact = ByName.lookup(Name))
    return Exact;
  const Row *Family = find_if(Table, [&](const Row &R) {
    const auto [Prefix, Suffix] = R.Name.split('*');
    return Prefix != R.Name && Name.starts_with(Prefix) &&
           Name.ends_with(Suffix);
  });
  return Family == std::end(Table) ? nullptr : Family;
}

Match lookUp(StringRef Name) {
  const Vendor From = Name.starts_with("hip") ? Vendor::Hip : Vendor::Cuda;
  if (Name.consume_front("cuda") || Name.consume_front("hip"))
    return {find(("gpu" + withoutSuffix(Name)).str()), From};
  Name.consume_front("__builtin_");
  return {find(Name.starts_with("cu") ? withoutSuffix(Name) : Name), From};
}

std::string spell(Vendor From, StringRef Name) {
  return ((From == Vendor::Hip ? "hip" : "cuda") + Name).str();
}

std::string unchecked(Vendor From, StringRef Call) {
  return ((From == Vendor::Hip ? "(void)" : "") + Call).str();
}

} // namespace memshift::api
