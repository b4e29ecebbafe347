//===- Api.cpp - The table of known calls ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A library function with no row is read like the user's code if its body is at
// hand, which covers the standard templates. Otherwise its arguments escape,
// and so does a pointer that a row does not list.
//
//===----------------------------------------------------------------------===//

#include "Api/Api.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift::api {

static constexpr Row allocator(StringLiteral Name, Memory Gives,
                               std::array<Argument, 8> Arguments = {Subject,
                                                                    Extent}) {
  return {Name, Role::Allocate, Arguments, Unlisted, Gives};
}

static constexpr Row releaser(StringLiteral Name, Memory Takes) {
  return {Name, Role::Free, {Subject}, Unlisted, Takes};
}

static constexpr Row event(StringLiteral Name, Event::Kind Happens,
                           std::array<Argument, 8> Arguments = {}) {
  return {Name, Role::Event, Arguments, Unlisted, Memory::Host, Happens};
}

static constexpr Row hint(StringLiteral Name, Hint::Kind Hints,
                          std::array<Argument, 8> Arguments) {
  return {
      .Name = Name, .Does = Role::Hint, .Arguments = Arguments, .Hints = Hints};
}

/// The lowering of its Role sees to every argument.
static constexpr Row generic(StringLiteral Name, Role Does) {
  return {Name, Does, {}, Subject};
}

/// It gives back its first argument, and follows no other.
static constexpr Row identity(StringLiteral Name) {
  return {Name, Role::Identity, {Subject}, Ignored};
}

/// Its Arguments count from the one after the policy.
static constexpr Row algorithm(StringLiteral Name,
                               std::array<Argument, 8> Arguments = {}) {
  return {Name, Role::Algorithm, Arguments, Used};
}

/// Every MPI takes host memory, and only some take the device's.
static constexpr Row message(StringLiteral Name) {
  return {Name, Role::LibraryCall, {}, Used};
}

// clang-format off
static constexpr Row Table[] = {
    allocator("gpuMallocManaged", Memory::Managed),
    allocator("cuMemAllocManaged", Memory::Managed),
    allocator("gpuMalloc", Memory::Device),
    allocator("gpuMallocAsync", Memory::Device),
    allocator("gpuMallocPitch", Memory::Device, {Subject, Written}),
    allocator("gpuMallocFromPoolAsync", Memory::Device),
    allocator("memshift::malloc3D", Memory::Device, {Subject, Written}),
    allocator("memshift::mallocPitched", Memory::Device, {Subject, Written}),
    allocator("gpuMalloc3D", Memory::Device, {Subject, Ignored}),
    allocator("gpuMallocHost", Memory::Pinned),
    allocator("gpuHostAlloc", Memory::Pinned),
    allocator("gpuHostMalloc", Memory::Pinned),
    releaser("gpuFree", Memory::Device),
    releaser("gpuFreeHost", Memory::Pinned),
    releaser("gpuHostFree", Memory::Pinned),

    {"gpuMemcpy", Role::BlockingTransfer, {Overwritten, Read, Extent, Direction}},
    {"gpuMemcpyAsync", Role::Transfer, {Overwritten, Read, Extent, Direction, OnStream}},
    {"gpuMemcpyWithStream", Role::BlockingTransfer, {Overwritten, Read, Extent, Direction, OnStream}},
    {"gpuMemcpyHtoD", Role::BlockingTransfer, {Overwritten, Read, Extent}},
    {"gpuMemcpyDtoH", Role::BlockingTransfer, {Overwritten, Read, Extent}},
    {"gpuMemcpyDtoD", Role::BlockingTransfer, {Overwritten, Read, Extent}},
    {"gpuMemcpyHtoDAsync", Role::Transfer, {Overwritten, Read, Extent, OnStream}},
    {"gpuMemcpyDtoHAsync", Role::Transfer, {Overwritten, Read, Extent, OnStream}},
    {"gpuMemcpyDtoDAsync", Role::Transfer, {Overwritten, Read, Extent, OnStream}},
    {"gpuMemcpy2D", Role::BlockingTransfer, {Written, Ignored, Read, Ignored, Ignored, Ignored, Direction}},
    {"gpuMemcpy2DAsync", Role::Transfer, {Written, Ignored, Read, Ignored, Ignored, Ignored, Direction, OnStream}},
    {"gpuMemcpyToSymbol", Role::BlockingTransfer, {DeviceSymbol, Read, Extent, Ignored, Direction}},
    {"gpuMemcpyToSymbolAsync", Role::Transfer, {DeviceSymbol, Read, Extent, Ignored, Direction, OnStream}},
    {"gpuMemcpyFromSymbol", Role::BlockingTransfer, {Overwritten, DeviceSymbol, Extent, Ignored, Direction}},
    {"gpuMemcpyFromSymbolAsync", Role::Transfer, {Overwritten, DeviceSymbol, Extent, Ignored, Direction, OnStream}},
    {"gpuMemset", Role::Transfer, {Overwritten, Value, Extent}},
    {"gpuMemsetAsync", Role::Transfer, {Overwritten, Value, Extent, OnStream}},
    {"gpuMemset2D", Role::Transfer, {Written, Ignored, Value}},
    {"gpuMemset2DAsync", Role::Transfer, {Written, Ignored, Value, Ignored, Ignored, OnStream}},

    // The form with a location has flags before its stream.
    hint("gpuMemPrefetchAsync", Hint::Prefetch, {Subject, Extent, Destination, OnStream, OnStream}),
    hint("gpuMemAdvise", Hint::Advice, {Subject, Extent, Value, Destination}),
    hint("gpuStreamAttachMemAsync", Hint::Attachment, {OnStream, Subject}),
    // What `prefetch --upgrade` defines.
    hint("portableMemPrefetchAsync", Hint::Prefetch, {Subject, Extent, Destination, OnStream}),
    hint("portableMemPrefetchLocation", Hint::Prefetch, {Subject, Extent, Destination, Ignored, OnStream}),
    hint("portableMemAdvise", Hint::Advice, {Subject, Extent, Value, Destination}),
    hint("portableMemAdviseLocation", Hint::Advice, {Subject, Extent, Value, Destination}),

    {"gpuLaunchKernel", Role::Launch, {Subject, Ignored, Ignored, Subject, Ignored, OnStream}},
    {"gpuLaunchCooperativeKernel", Role::Launch, {Subject, Ignored, Ignored, Subject, Ignored, OnStream}},
    {"gpuLaunchKernelEx", Role::Launch, {Config}, Subject},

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
    event("gpuStreamBeginCaptureToGraph", Event::BeginCapture, {OnStream, Value}),
    event("gpuStreamBeginCapture*", Event::BeginCapture, {OnStream}),
    event("gpuStreamEndCapture", Event::EndCapture, {OnStream, Written}),
    event("gpuGraphInstantiate", Event::InstantiateGraph, {Written, Value, Written, Written}),
    event("gpuGraphInstantiateWithFlags", Event::InstantiateGraph, {Written, Value}),
    event("gpuGraphLaunch", Event::LaunchGraph, {Value, OnStream}),
    event("gpuGraphInstantiate*", Event::EditGraph, {Written}),
    event("gpuGraphClone", Event::EditGraph, {Written}),
    event("gpuGraphExecUpdate", Event::EditGraph),
    event("*ChildGraphNode", Event::EditGraph, {Written}),
    event("*ChildGraphNodeSetParams", Event::EditGraph),
    event("cuGraphInstantiate*", Event::EditGraph, {Written}),
    event("cuGraphLaunch", Event::EditGraph),
    event("gpuGetLastError", Event::GetLastError),
    event("gpuPeekAtLastError", Event::GetLastError),
    event("__threadfence_system", Event::SystemFence),
    {"gpuGetDevice*", Role::Access, {Written}},
    {"gpuDeviceGetAttribute", Role::Access, {Written}},
    {"gpuEventElapsedTime", Role::Access, {Written}},
    {"gpuMemGetInfo", Role::Access, {Written, Written}},
    // These take a kernel, and do not run it.
    {"gpuFunc*", Role::Access, {Used, Used, Used}},
    {"gpuOccupancy*", Role::Access, {Used, Used, Used}},
    {"atomic*", Role::Atomic, {Written}},
    {"*safeAtomicAdd", Role::Atomic, {Written}},
    {"unsafeAtomic*", Role::Atomic, {Written}},
    {"__ldg", Role::Element, {Read}},
    {"__sync_*", Role::Atomic, {Written}},

    generic("gpuIpc*", Role::NeedsDevice),
    generic("gpuFreeAsync", Role::NeedsDevice),
    generic("gpuMemcpyPeer*", Role::NeedsDevice),
    generic("gpuPointerGetAttribute*", Role::NeedsDevice),
    generic("gpuMemGetAddressRange", Role::NeedsDevice),
    generic("gpuGraphAdd*", Role::NeedsDevice),
    generic("cuIpc*", Role::NeedsDevice),
    generic("cuMem*", Role::NeedsDevice),
    generic("cuPointer*", Role::NeedsDevice),
    generic("cuFile*", Role::NeedsDevice),
    generic("nccl*", Role::NeedsDevice),
    generic("nvshmem*", Role::NeedsDevice),

    generic("thrust::device_pointer_cast", Role::Adaptor),
    generic("thrust::device_ptr", Role::Adaptor),
    generic("thrust::make_tuple", Role::Adaptor),
    generic("thrust::*_iterator", Role::Adaptor),
    generic("thrust::operator+", Role::Adaptor),
    generic("thrust::operator-", Role::Adaptor),
    // An iterator whose role is not given may be written, unless it is const.
    algorithm("thrust::reduce", {Read, Read}),
    algorithm("thrust::transform_reduce", {Read, Read}),
    algorithm("thrust::inner_product", {Read, Read, Read}),
    algorithm("thrust::equal", {Read, Read, Read}),
    algorithm("thrust::count*", {Read, Read}),
    algorithm("thrust::find*", {Read, Read}),
    algorithm("thrust::*_of", {Read, Read}),
    algorithm("thrust::*_element", {Read, Read}),
    algorithm("thrust::is_*", {Read, Read}),
    algorithm("thrust::*_bound", {Read, Read}),
    algorithm("thrust::binary_search", {Read, Read}),
    algorithm("thrust::transform", {Read, Read}),
    algorithm("thrust::copy_n", {Read}),
    algorithm("thrust::copy*", {Read, Read}),
    algorithm("thrust::*_copy", {Read, Read}),
    algorithm("thrust::*_copy_if", {Read, Read}),
    algorithm("thrust::*_scan", {Read, Read}),
    algorithm("thrust::*_scan_by_key", {Read, Read, Read}),
    algorithm("thrust::reduce_by_key", {Read, Read, Read}),
    algorithm("thrust::adjacent_difference", {Read, Read}),
    algorithm("thrust::gather*", {Read, Read, Read}),
    algorithm("thrust::scatter*", {Read, Read, Read}),
    algorithm("thrust::merge*", {Read, Read, Read, Read}),
    algorithm("thrust::set_*", {Read, Read, Read, Read}),
    algorithm("thrust::transform_if"),
    algorithm("thrust::for_each*"),
    algorithm("thrust::fill*"),
    algorithm("thrust::generate*"),
    algorithm("thrust::sequence"),
    algorithm("thrust::tabulate"),
    algorithm("thrust::replace*"),
    algorithm("thrust::remove*"),
    algorithm("thrust::reverse"),
    algorithm("thrust::unique*"),
    algorithm("thrust::shuffle"),
    algorithm("thrust::swap_ranges"),
    algorithm("thrust::*sort"),
    algorithm("thrust::*sort_by_key"),
    algorithm("thrust::*partition"),

    // A send may read on after it returns, since a later download brings the
    // same bytes. A call that writes after it returns has no row.
    message("MPI_I{,s,r,b}send"),
    message("MPI_Send"), message("MPI_Ssend"), message("MPI_Rsend"), message("MPI_Bsend"),
    message("MPI_Recv"), message("MPI_Sendrecv*"), message("MPI_Bcast"),
    message("MPI_Reduce"), message("MPI_Reduce_scatter"), message("MPI_Allreduce"),
    message("MPI_Scan"), message("MPI_Exscan"),
    message("MPI_Gather"), message("MPI_Gatherv"), message("MPI_Allgather"), message("MPI_Allgatherv"),
    message("MPI_Scatter"), message("MPI_Scatterv"), message("MPI_Alltoall"), message("MPI_Alltoallv"),
    message("MPI_Pack"), message("MPI_Unpack"), message("MPI_Comm_rank"), message("MPI_Comm_size"),
    message("MPI_File_read"), message("MPI_File_read_all"), message("MPI_File_read_at"), message("MPI_File_read_at_all"),
    message("MPI_File_write"), message("MPI_File_write_all"), message("MPI_File_write_at"), message("MPI_File_write_at_all"),

    {"pthread_create", Role::Spawn, {Written, Ignored, Subject, Subject}},
    {"thread::thread", Role::Spawn, {Ignored, Subject}, Subject},
    event("pthread_join", Event::JoinThread, {Ignored, Written}),
    event("thread::join", Event::JoinThread, {Ignored}),

    // The runtime of an earlier rewrite, which lets other pointers through.
    allocator("memshift::allocate*", Memory::Host, {Subject, Extent, Ignored, Ignored, Ignored}),
    allocator("memshift::mallocHost", Memory::Host),
    allocator("memshift::mallocDevice", Memory::Device),
    {"memshift::release", Role::Free, {Subject}},
    identity("memshift::in"),
    identity("memshift::inout"),
    identity("memshift::address"),
    identity("memshift::derived*"),
    identity("memshift::deep*"),
    identity("memshift::capture*"),
    identity("memshift::stayManaged"),
    identity("memshift::kept"),
    identity("memshift::*Kept"),
    {"memshift::writing", Role::Access, {}, Ignored},
    {"memshift::onlyReading", Role::Access, {}, Ignored},
    generic("memshift::arguments", Role::List),
    {"ArgumentArray::*", Role::Access, {}, Ignored},
    identity("memshift::host*"),
    {"memshift::copy", Role::BlockingTransfer, {Overwritten, Read, Extent, Direction}},
    {"memshift::copyAsync", Role::Transfer, {Overwritten, Read, Extent, Direction, OnStream}},
    {"memshift::fill", Role::Transfer, {Overwritten, Value, Extent}},
    {"memshift::fillAsync", Role::Transfer, {Overwritten, Value, Extent, OnStream}},
    event("memshift::streamBeginCapture", Event::BeginCapture, {OnStream}),
    event("memshift::graphInstantiate*", Event::InstantiateGraph, {Written, Ignored, Written, Written}),
    event("memshift::graphLaunch", Event::LaunchGraph, {Ignored, OnStream}),
    event("memshift::deviceReset", Event::ResetDevice),
    allocator("memshift::mallocManaged", Memory::Managed),
    hint("memshift::prefetch", Hint::Prefetch, {Subject, Extent, OnStream}),
    hint("memshift::prefetchAll", Hint::Prefetch, {Subject, OnStream}),
    hint("memshift::prefetchOnce", Hint::Prefetch, {Subject, Extent, OnStream}),
    hint("memshift::prefetchAllOnce", Hint::Prefetch, {Subject, OnStream}),
    hint("memshift::prefetchToHost", Hint::Prefetch, {Subject, Extent}),
    hint("memshift::prefetchAllToHost", Hint::Prefetch, {Subject}),
    hint("memshift::advise*", Hint::Advice, {Subject, Extent}),
    event("memshift::canPrefetch", Event::QueryConcurrentAccess),
    allocator("memshift::mallocSystem", Memory::Host),
    {"memshift::freeSystem", Role::Free, {Subject}},
    {"memshift::freeHost", Role::Free, {Subject}},
    {"memshift::check*", Role::Check, {}, Ignored},
    {"memshift::row", Role::Step, {Subject}, Ignored},
    {"memshift::at", Role::Step, {Subject}, Ignored},
    {"memshift::copyRows", Role::BlockingTransfer, {Written, Ignored, Read, Ignored, Ignored, Ignored, Direction}},
    {"memshift::copyRowsAsync", Role::Transfer, {Written, Ignored, Read, Ignored, Ignored, Ignored, Direction, OnStream}},
    {"memshift::fillRows", Role::Transfer, {Written, Ignored, Value}},
    {"memshift::fillRowsAsync", Role::Transfer, {Written, Ignored, Value, Ignored, Ignored, OnStream}},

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
    {"atexit", Role::AtExit, {Subject}},
    event("dlsym", Event::LoadSymbols, {Ignored, Read}),
    event("dlvsym", Event::LoadSymbols, {Ignored, Read, Read}),
    event("setjmp", Event::HiddenJump, {Ignored}),
    event("_setjmp", Event::HiddenJump, {Ignored}),
    event("__sigsetjmp", Event::HiddenJump, {Ignored}),

    {"memcpy", Role::Copy, {Overwritten, Read, Extent}},
    {"memmove", Role::Copy, {Overwritten, Read, Extent}},
    {"memset", Role::Search, {Overwritten, Ignored, Extent}},
    {"bzero", Role::Access, {Overwritten, Extent}},
    {"memcmp", Role::Access, {Read, Read, Limit}},
    {"memchr", Role::Search, {Read, Ignored, Limit}},
    {"memrchr", Role::Search, {Read, Ignored, Limit}},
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
    {"strcasestr", Role::Search, {Read, Read}},
    {"strpbrk", Role::Search, {Read, Read}},
    {"str{spn,cspn,coll,ncasecmp}", Role::Access, {Read, Read}},
    {"strndup", Role::Access, {Read}},
    {"stp{cpy,ncpy}", Role::Search, {Written, Read}},
    {"strtok", Role::Tokenize, {Written, Read}},
    {"strtok_r", Role::Tokenize, {Written, Read, Cursor}},
    {"strto{l,ll,ul,ull,f,d,ld,imax,umax}", Role::Access, {Read, Cursor}},
    {"ato{i,l,ll,f}", Role::Access, {Read}},
    {"strftime", Role::Access, {Written, Ignored, Read, Read}},
    {"{rand_r,time}", Role::Element, {Written}},
    {"{e,n,j}rand48", Role::Access, {Written}},
    {"qsort", Role::Access, {Written, Limit, Limit, Comparator}},
    {"bsearch", Role::Search, {Read, Read, Ignored, Ignored, Comparator}},
    {"frexp*", Role::Element, {Ignored, Written}},
    {"modf*", Role::Element, {Ignored, Written}},
    {"sincos*", Role::Element, {Ignored, Written, Written}},
    {"__sincosf", Role::Element, {Ignored, Written, Written}},

    {"printf", Role::Access, {Read}, Read},
    {"fprintf", Role::Access, {Ignored, Read}, Read},
    {"sprintf", Role::Access, {Written, Read}, Read},
    {"snprintf", Role::Access, {Written, Ignored, Read}, Read},
    {"scanf", Role::Access, {Read}, Written},
    {"fscanf", Role::Access, {Ignored, Read}, Written},
    {"sscanf", Role::Access, {Read, Read}, Written},
    {"puts", Role::Access, {Read}},
    {"fputs", Role::Access, {Read, Ignored}},
    {"fgets", Role::Search, {Written, Ignored, Ignored}},
    {"fopen", Role::Access, {Read, Read}},
    {"perror", Role::Access, {Read}},
    {"fread", Role::Access, {Written, Limit, Limit, Ignored}},
    {"fwrite", Role::Access, {Read, Limit, Limit, Ignored}},
    {"read", Role::Access, {Ignored, Written, Limit}},
    {"pread", Role::Access, {Ignored, Written, Limit}},
    {"write", Role::Access, {Ignored, Read, Limit}},
    {"pwrite", Role::Access, {Ignored, Read, Limit}},

    identity("move"),
    identity("forward"),
    identity("move_if_noexcept"),
    identity("as_const"),
    identity("addressof"),
    identity("__addressof"),
    identity("launder"),
    identity("assume_aligned"),
    {"swap", Role::Swap, {Subject, Subject}},

    // The library is compiled with these, so their bodies are not at hand.
    {"basic_istream::*", Role::Search, {Receiver, Used}},
    {"basic_ostream::*", Role::Search, {Receiver, Used}},
    {"basic_istream&", Role::Search, {Receiver, Used}},
    {"basic_ostream&", Role::Search, {Receiver, Used}},
    {"basic_{,i,o}{fstream,stringstream}::{basic_*,~*,open,is_open,close,str}", Role::Access, {Receiver, Used, Used}},
    {"basic_ios::{good,eof,fail,bad,clear,operator*}", Role::Access, {Receiver}},
    {"ios_base::{precision,width,setf,unsetf,flags}", Role::Access, {Receiver}},
    {"basic_string::*", Role::Search, {Receiver, Used, Used, Used, Used}},
    {"_Prime_rehash_policy::_M_{need_rehash,next_bkt}", Role::Access, {Receiver}},
    {"_Hash_bytes", Role::Access, {Read, Limit}},
};
// clang-format on

/// Drops what the vendors' headers add for stream modes and versions.
static StringRef withoutSuffix(StringRef Name) {
  for (const StringRef Suffix : {"_ptds", "_ptsz", "_spt", "_64", "_v2"})
    Name.consume_back(Suffix);
  return Name;
}

ArrayRef<Row> runtimeRows() { return Table; }

Mode modeOf(Argument Role) {
  if (is_contained({Read, DeviceRead, TableRead, DescriptorRead, ScalarRead},
                   Role))
    return Mode::Read;
  if (is_contained({Written, DeviceWritten, TableWritten, DescriptorWritten,
                    ScalarWritten, Generated},
                   Role))
    return Mode::Write;
  return Role == Overwritten ? Mode::Overwrite : Mode::None;
}

bool isOnDevice(Argument Role) {
  return is_contained({DeviceRead, DeviceWritten, DeviceUsed, DeviceAddress,
                       TableRead, TableWritten, DescriptorRead,
                       DescriptorWritten, Kept, Generated},
                      Role);
}

namespace {

struct RowIndex {
  RowIndex() {
    constexpr size_t MaxAlternatives = 64;
    for (const Row &R : concat<const Row>(runtimeRows(), libraryRows()))
      if (R.Name.find_first_of("*[{") == StringRef::npos)
        ByName[R.Name] = &R;
      else
        Patterns.emplace_back(
            cantFail(GlobPattern::create(R.Name, MaxAlternatives)), &R);
  }

  StringMap<const Row *> ByName;
  std::vector<std::pair<GlobPattern, const Row *>> Patterns;
};

} // namespace

static const Row *find(StringRef Name) {
  static const RowIndex Index;
  if (const Row *Exact = Index.ByName.lookup(Name))
    return Exact;
  for (const auto &[Pattern, Family] : Index.Patterns)
    if (Pattern.match(Name))
      return Family;
  return nullptr;
}

StringRef libraryOf(StringRef Function) {
  if (Function.consume_front("cu") || Function.consume_front("hip"))
    for (const StringRef Library :
         {"blasLt", "blas", "sparse", "solver", "fft", "rand"})
      if (Function.starts_with(Library))
        return Library;
  return "";
}

bool isDescriptor(StringRef Type) {
  static const Regex Descriptor("sparse.*(Sp|Dn)(Mat|Vec)Descr");
  return Descriptor.match(Type);
}

Match lookUp(StringRef Name) {
  const Vendor From = Name.starts_with("hip") ? Vendor::Hip : Vendor::Cuda;
  if (Name.consume_front("cuda") || Name.consume_front("hip") ||
      (!libraryOf(Name).empty() && Name.consume_front("cu")))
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
