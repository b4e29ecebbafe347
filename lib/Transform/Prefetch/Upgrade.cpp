//===- Upgrade.cpp - Hints that compile on CUDA 12 and 13 -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Prefetch/Upgrade.h"
#include "Edit/Layout.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift {
namespace {

/// The table of known calls has a row for each of these names.
struct Shim {
  StringLiteral Name;
  StringLiteral Guard;
  /// An @ stands for the stream's default.
  StringLiteral Definition;
};

} // namespace

static constexpr Shim PrefetchToNumber{"portableMemPrefetchAsync",
                                       "PORTABLE_MEM_PREFETCH_ASYNC", R"(
static inline cudaError_t portableMemPrefetchAsync(
    const void *devPtr, size_t count, int device, cudaStream_t stream@) {
#if CUDART_VERSION >= 13000
  struct cudaMemLocation location = {cudaMemLocationTypeDevice, device};
  if (device == cudaCpuDeviceId)
    location.type = cudaMemLocationTypeHost;
  return cudaMemPrefetchAsync(devPtr, count, location, 0, stream);
#else
  return cudaMemPrefetchAsync(devPtr, count, device, stream);
#endif
})"};

static constexpr Shim AdviseOfNumber{"portableMemAdvise", "PORTABLE_MEM_ADVISE",
                                     R"(
static inline cudaError_t portableMemAdvise(
    const void *devPtr, size_t count, enum cudaMemoryAdvise advice, int device) {
#if CUDART_VERSION >= 13000
  struct cudaMemLocation location = {cudaMemLocationTypeDevice, device};
  if (device == cudaCpuDeviceId)
    location.type = cudaMemLocationTypeHost;
  return cudaMemAdvise(devPtr, count, advice, location);
#else
  return cudaMemAdvise(devPtr, count, advice, device);
#endif
})"};

static constexpr Shim PrefetchToLocation{"portableMemPrefetchLocation",
                                         "PORTABLE_MEM_PREFETCH_LOCATION", R"(
static inline cudaError_t portableMemPrefetchLocation(
    const void *devPtr, size_t count, struct cudaMemLocation location,
    unsigned flags, cudaStream_t stream@) {
#if CUDART_VERSION >= 13000
  return cudaMemPrefetchAsync(devPtr, count, location, flags, stream);
#elif CUDART_VERSION >= 12020
  return cudaMemPrefetchAsync_v2(devPtr, count, location, flags, stream);
#else
  (void)flags;
  if (location.type != cudaMemLocationTypeDevice)
    location.id = cudaCpuDeviceId;
  return cudaMemPrefetchAsync(devPtr, count, location.id, stream);
#endif
})"};

static constexpr Shim AdviseOfLocation{"portableMemAdviseLocation",
                                       "PORTABLE_MEM_ADVISE_LOCATION", R"(
static inline cudaError_t portableMemAdviseLocation(
    const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
    struct cudaMemLocation location) {
#if CUDART_VERSION >= 13000
  return cudaMemAdvise(devPtr, count, advice, location);
#elif CUDART_VERSION >= 12020
  return cudaMemAdvise_v2(devPtr, count, advice, location);
#else
  if (location.type != cudaMemLocationTypeDevice)
    location.id = cudaCpuDeviceId;
  return cudaMemAdvise(devPtr, count, advice, location.id);
#endif
})"};

static constexpr StringLiteral HintNames[] = {
    "cudaMemPrefetchAsync", "cudaMemPrefetchAsync_v2", "cudaMemAdvise",
    "cudaMemAdvise_v2"};

/// Whether an #if around Loc asks for the release, itself or through a macro
/// that the same file defines.
static bool isUnderVersionTest(const Program &Prog, Location Loc) {
  if (!Loc)
    return false;
  SmallVector<StringRef> Versions{"CUDART_VERSION", "CUDA_VERSION",
                                  "__CUDACC_VER_MAJOR__"};
  SmallVector<bool> Open;
  const Layout Lines(Prog.Files[Loc.File].Text);
  for (StringRef Rest =
           Prog.text({Loc.File, 0, unsigned(Lines.nextLine(Loc.Offset))});
       !Rest.empty();) {
    size_t End = Rest.find('\n');
    while (End != StringRef::npos &&
           Rest.take_front(End).rtrim('\r').ends_with("\\"))
      End = Rest.find('\n', End + 1);
    StringRef Line = Rest.take_front(End).ltrim();
    Rest = Rest.substr(End).substr(1);
    if (!Line.consume_front("#"))
      continue;
    Line = Line.ltrim();
    // `defined(CUDART_VERSION)` asks only whether this is CUDA.
    const bool Asks = !Line.starts_with("ifdef") && !Line.starts_with("ifndef");
    auto Mentions = [&](StringRef Name) {
      return findWord(Line, Name) != StringRef::npos;
    };
    const bool Depends =
        (Asks && Line.find_first_of("<>=") != StringRef::npos &&
         any_of(Versions, Mentions)) ||
        any_of(drop_begin(Versions, 3), Mentions);
    if (Line.starts_with("if"))
      Open.push_back(Depends);
    else if (Line.starts_with("elif") && !Open.empty())
      Open.back() |= Depends;
    else if (Line.starts_with("endif") && !Open.empty())
      Open.pop_back();
    else if (Line.consume_front("define") &&
             (Depends || is_contained(Open, true)))
      Versions.push_back(Line.ltrim().take_while(
          [](char C) { return isAlnum(C) || C == '_'; }));
    if (Versions.back().empty())
      Versions.pop_back();
  }
  return is_contained(Open, true);
}

bool needsUpgrade(const Program &Prog, const Site &At) {
  const auto *Given = At.Operation->as<Hint>();
  return Given && Given->Name.starts_with("cudaMem") && At.Operation->Loc &&
         !isUnderVersionTest(Prog, At.Operation->Loc) &&
         !isUnderVersionTest(Prog, Given->Text.Callee.Range.begin());
}

bool canUpgrade(const Program &Prog, const Hint &Given) {
  // A macro for the name alone may be HIP's call in another build.
  return Given.Text.Callee &&
         is_contained(HintNames,
                      unqualified(Prog.text(Given.Text.Callee.Range)));
}

/// CUDA 12.0 and 12.1 have locations, but no name for the host's.
static void nameHostLocations(const SourceFile &File, FileId Id,
                              EditSet &Edits) {
  std::string Names;
  for (const StringRef Type : {"Host", "HostNuma", "HostNumaCurrent"})
    if (const std::string Name = "cudaMemLocationType" + Type.str();
        findWord(File.Text, Name) != StringRef::npos)
      Names += "#define " + Name + " cudaMemLocationTypeInvalid\n";
  if (!Names.empty())
    Edits.define(Id,
                 "\n#if defined(CUDART_VERSION) && CUDART_VERSION < 12020\n" +
                     Names + "#endif",
                 {});
}

void upgradeHint(const Program &Prog, const Site &At, EditSet &Edits) {
  const Hint &Given = *At.Operation->as<Hint>();
  const bool IsLocated = Given.Says == Hint::Located;
  const Shim &Chosen = Given.K == Hint::Prefetch
                           ? (IsLocated ? PrefetchToLocation : PrefetchToNumber)
                           : (IsLocated ? AdviseOfLocation : AdviseOfNumber);
  Span Name = Given.Text.Callee.Range;
  Name.Begin = Name.End - unqualified(Prog.text(Name)).size();
  Edits.replace(Name, Chosen.Name.str(), {});

  const SourceFile &File = Prog.Files[Name.File];
  const std::string Guard = Chosen.Guard.str();
  if (IsLocated && !StringRef(File.Text).contains("PORTABLE_MEM_"))
    nameHostLocations(File, Name.File, Edits);
  if (findWord(File.Text, Guard) != StringRef::npos)
    return;
  // A header of macros may come before CUDA's own.
  if (Name.File != At.Operation->Loc.File &&
      !StringRef(File.Text).contains("cuda_runtime"))
    Edits.include(Name.File, "<cuda_runtime.h>", {});
  StringRef Default = Prog.Functions[At.In].Unit.IsC ? "" : " = 0";
  if (sys::path::extension(File.Path) == ".h")
    Default = "\n#ifdef __cplusplus\n    = 0\n#endif\n";
  Edits.define(Name.File,
               "\n#if defined(CUDART_VERSION) && !defined(" + Guard +
                   ")\n#define " + Guard +
                   Regex("@").sub(Default, Chosen.Definition) + "\n#endif",
               {});
}

void upgradeHints(Analysis &Facts, EditSet &Edits,
                  std::vector<Diagnostic> &Warnings) {
  const Program &Prog = Facts.Prog;
  std::map<Location, StringRef> Left;
  Facts.forEach<Hint>([&](const Site &At, const Hint &Given) {
    if (!needsUpgrade(Prog, At))
      return;
    if (canUpgrade(Prog, Given))
      upgradeHint(Prog, At, Edits);
    else
      Left[At.Operation->Loc] = "a macro gives its name";
  });
  for (const InactiveBranch &Branch : Prog.InactiveBranches)
    for (const StringRef Name : HintNames) {
      const size_t Offset = findWord(Prog.text(Branch.Text), Name);
      const Location Loc{Branch.Text.File,
                         unsigned(Branch.Text.Begin + Offset)};
      if (Branch.mentions(Name) && Offset != StringRef::npos &&
          !isUnderVersionTest(Prog, Loc))
        Left[Loc] = "it is not compiled with these flags";
    }
  for (const auto &[Loc, Reason] : Left)
    Warnings.push_back(
        {Loc, "cannot-edit", "this hint is not upgraded, as " + Reason.str()});
}

} // namespace memshift
