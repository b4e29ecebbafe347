//===- SourceScan.cpp - A first look at a source file ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Commands/SourceScan.h"
#include "Frontend/Parse/ParseContext.h"
#include "Frontend/Parse/SourceFileSystem.h"
#include "Model/Serialize.h"
#include "Support/Crash.h"
#include "Support/Paths.h"
#include "clang/Basic/Diagnostic.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace memshift {
namespace {

class IncludeRecorder : public PPCallbacks {
public:
  IncludeRecorder(const CompileJob &Job, SourceScan &Scan)
      : Job(Job), Scan(Scan) {}

  bool FileNotFound(StringRef Name) override {
    Scan.UsesHip |= Name.starts_with("hip/");
    Scan.UsesCuda |= Name == "cuda.h" || Name.starts_with("cuda_runtime");
    return true;
  }

  void InclusionDirective(SourceLocation, const Token &, StringRef, bool,
                          CharSourceRange, OptionalFileEntryRef File,
                          StringRef SearchPath, StringRef RelativePath,
                          const Module *, bool,
                          SrcMgr::CharacteristicKind Kind) override {
    if (!File || SrcMgr::isSystem(Kind))
      return;
    SmallString<256> Name(
        joinPath(realPath(joinPath(Job.Directory, SearchPath)), RelativePath));
    llvm::sys::path::remove_dots(Name, /*remove_dot_dot=*/true);
    Scan.Included.emplace_back(Name);
  }

private:
  const CompileJob &Job;
  SourceScan &Scan;
};

class ScanAction : public PreprocessorFrontendAction {
public:
  ScanAction(const CompileJob &Job, SourceScan &Scan) : Job(Job), Scan(Scan) {}

protected:
  void ExecuteAction() override {
    Preprocessor &PP = getCompilerInstance().getPreprocessor();
    addLastIncludes(Job, PP);
    PP.addPPCallbacks(std::make_unique<IncludeRecorder>(Job, Scan));
    PP.IgnorePragmas();
    PP.EnterMainSourceFile();
    tok::TokenKind Second = tok::unknown;
    tok::TokenKind Last = tok::unknown;
    Token Tok;
    for (PP.Lex(Tok); Tok.isNot(tok::eof); PP.Lex(Tok)) {
      if (Tok.is(tok::identifier))
        see(Tok.getIdentifierInfo()->getName());
      Scan.HasDeviceCode |= Tok.is(tok::less) && Last == tok::lessless &&
                            Second != tok::kw_operator;
      Second = std::exchange(Last, Tok.getKind());
    }
    // A host compiler takes `__host__ __device__`, but not __device__ alone.
    Scan.HasDeviceCode |= DeviceSpecifiers > HostSpecifiers;
  }

private:
  void see(StringRef Name) {
    Scan.HasDeviceCode |= llvm::is_contained(
        {"__global__", "__managed__", "__shared__", "__constant__"}, Name);
    DeviceSpecifiers += Name == "__device__";
    HostSpecifiers += Name == "__host__";
    Scan.UsesTextures |= llvm::is_contained(
        {"cudaTextureObject_t", "cudaSurfaceObject_t", "cudaBindTexture"},
        Name);
    Scan.UsesSmallFloats |= Name.contains("half") ||
                            Name.contains("bfloat16") ||
                            Name.starts_with("__nv_fp");
    Scan.UsesHip |= isRuntimeCall(Name, "hip");
    Scan.UsesCuda |= isRuntimeCall(Name, "cuda");
  }

  static bool isRuntimeCall(StringRef Name, StringRef Prefix) {
    return Name.consume_front(Prefix) &&
           llvm::is_contained({"Malloc", "MallocManaged", "Memcpy", "Free",
                               "DeviceSynchronize", "LaunchKernelGGL"},
                              Name);
  }

  const CompileJob &Job;
  SourceScan &Scan;
  unsigned DeviceSpecifiers = 0;
  unsigned HostSpecifiers = 0;
};

} // namespace

/// Sets Read to the files that the result rests on.
static SourceScan scan(const CompileJob &Job, ParseContext &Context,
                       FileCache &Files, Record &Read) {
  const CrashContext Doing("reading '" + Job.File + "'");
  // Errors are expected here, and real ones come again in the parse.
  IgnoringDiagConsumer Quiet;
  const Invocation *Command = Context.Commands.get(Job, {"-nostdinc"}, Quiet);
  if (!Command)
    return {};
  Cache &Kept = Context.Kept;
  const Cache::Key Name = Context.keyFor("scan", Job, *Command, Files);
  if (const std::optional<Cache::Hit> Found = Kept.find(Name, Files))
    if (auto Scan = deserialize<SourceScan>(Found->Payload)) {
      for (std::string &Path : Scan->Included)
        Path = joinPath(Kept.root(), Path);
      Read = Found->Records.front();
      return std::move(*Scan);
    }

  Dependencies Seen;
  const Repairs None;
  CompilerInstance Instance(Command->forFile(inputOf(Job)));
  Instance.setVirtualFileSystem(
      makeSourceFileSystem(Files, Job.Directory, None, Seen));
  Instance.createDiagnostics(&Quiet, /*ShouldOwnClient=*/false);
  SourceScan Scan;
  ScanAction Action(Job, Scan);
  Instance.ExecuteAction(Action);
  // The entry serves a checkout in another folder too.
  SourceScan Movable = Scan;
  for (std::string &Path : Movable.Included)
    Path = displayPath(Path, Kept.root());
  Kept.store(Name, Seen, Files, serialize(Movable));
  Read = Files.record(Seen.Paths);
  return Scan;
}

SourceScan scanSource(const CompileJob &Job, ParseContext &Context,
                      FileCache &Files) {
  const std::string Name = ParseContext::nameFor("scan", Job);
  if (const auto Earlier =
          Context.Parsed.find(Name, /*IsConverted=*/false, Files))
    return deserialize<SourceScan>(Earlier->Facts).value();
  Record Read;
  SourceScan Scan = scan(Job, Context, Files, Read);
  Context.Parsed.add(Name, {.Read = std::move(Read), .Facts = serialize(Scan)},
                     Files);
  return Scan;
}

} // namespace memshift
