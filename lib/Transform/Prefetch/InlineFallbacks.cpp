//===- InlineFallbacks.cpp - Hints with no runtime ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The text is C that is also C++. In it, "gpu" stands for the vendor's prefix.
//
//===----------------------------------------------------------------------===//

#include "Transform/Prefetch/InlineFallbacks.h"
#include "Api/Api.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace memshift::prefetch {
namespace {

struct StandIn {
  StringLiteral RuntimeName;
  StringLiteral Name;
  StringLiteral Comment;
  bool IsForHost = false;
  /// The advice that it gives, if it is not a prefetch.
  StringLiteral Advice = "";
};

constexpr StandIn StandIns[] = {
    {"prefetch", "prefetchManaged",
     "Starts to move managed memory to the current device."},
    {"prefetchToHost", "prefetchManagedToHost",
     "Moves managed memory to the host, and waits for nothing else.", true},
    {"adviseReadMostly", "adviseManagedReadMostly",
     "Lets each side keep a copy until one of them writes.", false,
     "SetReadMostly"},
    {"advisePreferDevice", "adviseManagedPreferDevice",
     "Keeps managed memory on the current device.", false,
     "SetPreferredLocation"},
    {"adviseAccessedByHost", "adviseManagedAccessedByHost",
     "Lets the host reach managed memory without moving it.", true,
     "SetAccessedBy"},
};

constexpr StringLiteral CanPrefetchName = "canPrefetchManaged";
constexpr const char *CanPrefetch =
    R"(/* Hints fail where the host and the device cannot share pages. */
static inline int canPrefetchManaged(void) {{
  const int savedErrno = errno;
  int device = 0, concurrent = 0;
  if (gpuPeekAtLastError() == gpuSuccess) {{
    if (gpuGetDevice(&device) == gpuSuccess)
      (void)gpuDeviceGetAttribute(&concurrent,
                                   {0}, device);
    (void)gpuGetLastError();
  }
  errno = savedErrno;
  return concurrent;
})";

constexpr const char *Frame = R"(/* {0} */
static inline void {1}(const volatile void *memory, size_t bytes{2}) {{
  const void *ptr = (const void *)memory;
  const int savedErrno = errno;
  {3}Status capture;
  {3}Mode mode = gpuStreamCaptureModeRelaxed;
  {4} attributes;
  int device;
{5}  if (!ptr || !bytes || !canPrefetchManaged())
    return;
  /* In any other mode, these calls would spoil another stream's capture. */
  (void)gpuThreadExchangeStreamCaptureMode(&mode);
  if (gpuGetDevice(&device) == gpuSuccess &&
      gpuStreamIsCapturing(stream, &capture) == gpuSuccess &&
      capture == gpuStreamCaptureStatusNone &&
      gpuPointerGetAttributes(&attributes, ptr) == gpuSuccess &&
      {6}) {{
{7}  }
  (void)gpuThreadExchangeStreamCaptureMode(&mode);
  (void)gpuGetLastError(); /* A hint that fails is no error. */
  errno = savedErrno;
})";

constexpr const char *BothForms = R"(#if CUDART_VERSION >= 13000
    struct cudaMemLocation location;
    location.type = cudaMemLocationType{0};
    location.id = {1};
    (void){2}location{3};
#else
    (void){2}{4}{5};
#endif
)";

} // namespace

static std::string definitionOf(const StandIn &Kind, bool IsHip) {
  const bool IsPrefetch = Kind.Advice.empty();
  const bool HasOwnStream = IsPrefetch && Kind.IsForHost;
  const std::string Call =
      IsPrefetch
          ? "gpuMemPrefetchAsync(ptr, bytes, "
          : ("gpuMemAdvise(ptr, bytes, gpuMemAdvise" + Kind.Advice + ", ")
                .str();
  const StringRef Number = Kind.IsForHost ? "gpuCpuDeviceId" : "device";
  const StringRef End = IsPrefetch ? ", stream)" : ")";
  std::string Body =
      IsHip ? ("    (void)" + Call + Number + End + ";\n").str()
            : formatv(BothForms, Kind.IsForHost ? "Host" : "Device",
                      Kind.IsForHost ? "0" : "device", Call,
                      IsPrefetch ? ", 0, stream)" : ")", Number, End)
                  .str();
  if (HasOwnStream)
    Body += "    (void)gpuStreamSynchronize(stream);\n    "
            "(void)gpuStreamDestroy(stream);\n";
  std::string Test = IsHip ? "attributes.isManaged"
                           : "attributes.type == cudaMemoryTypeManaged";
  if (HasOwnStream)
    Test += " &&\n      gpuStreamCreateWithFlags(&stream, "
            "gpuStreamNonBlocking) == gpuSuccess";
  const bool TakesStream = IsPrefetch && !HasOwnStream;
  if (TakesStream)
    Test += " &&\n      gpuMemGetInfo(&unused, &total) == gpuSuccess && bytes "
            "<= total";
  return formatv(
      Frame, Kind.Comment, Kind.Name,
      TakesStream ? ",\n                                   gpuStream_t stream"
                  : "",
      IsHip ? "hipStreamCapture" : "enum cudaStreamCapture",
      IsHip ? "hipPointerAttribute_t" : "struct cudaPointerAttributes",
      TakesStream ? "  size_t unused, total;\n" : "  gpuStream_t stream = 0;\n",
      Test, Body);
}

static void define(const Program &Prog, FileId File, StringRef Name,
                   StringRef Text, Vendor From, const Owners &For,
                   EditSet &Edits) {
  // A header and the file that includes it may both need it.
  std::string Guard = convertToSnakeFromCamelCase(Name);
  Guard = StringRef(Guard).upper() + "_DEFINED";
  if (StringRef(Prog.Files[File].Text).contains(Guard))
    return;
  SmallVector<StringRef> Pieces;
  Text.split(Pieces, "gpu");
  Edits.define(File,
               "#ifndef " + Guard + "\n#define " + Guard + '\n' +
                   join(Pieces, api::spell(From, "")) + "\n#endif",
               For);
}

std::string defineStandIn(const Program &Prog, FileId File, StringRef Name,
                          Vendor From, const Owners &For, EditSet &Edits) {
  const bool IsHip = From == Vendor::Hip;
  const StringRef Header = IsHip ? "hip/hip_runtime" : "cuda_runtime";
  if (!StringRef(Prog.Files[File].Path).ends_with(".cu") &&
      !StringRef(Prog.Files[File].Text).contains(Header))
    Edits.include(File, ("<" + Header + "_api.h>").str(), For);
  Edits.include(File, "<errno.h>", For);
  define(Prog, File, CanPrefetchName,
         formatv(CanPrefetch, IsHip
                                  ? "hipDeviceAttributeConcurrentManagedAccess"
                                  : "cudaDevAttrConcurrentManagedAccess")
             .str(),
         From, For, Edits);
  const StandIn *Kind = find_if(
      StandIns, [&](const StandIn &Some) { return Some.RuntimeName == Name; });
  if (Kind == std::end(StandIns))
    return CanPrefetchName.str();
  define(Prog, File, Kind->Name, definitionOf(*Kind, IsHip), From, For, Edits);
  return Kind->Name.str();
}

} // namespace memshift::prefetch
