//===- Invocation.cpp - Sets up Clang for a job ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Invocation.h"
#include "Frontend/Dialect.h"
#include "Frontend/Shims.h"
#include "Frontend/SystemHeaders.h"
#include "Frontend/Toolchain.h"
#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Support/xxhash.h"
#include <map>

using namespace llvm;

namespace memshift {
namespace {

class TextFile : public vfs::File {
public:
  TextFile(vfs::Status Status, std::unique_ptr<MemoryBuffer> Text)
      : Status(std::move(Status)), Text(std::move(Text)) {}

  ErrorOr<vfs::Status> status() override { return Status; }
  std::error_code close() override { return {}; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &Name, int64_t,
                                                   bool, bool) override {
    std::string Repaired = Text->getBuffer().str();
    joinChevrons(Repaired);
    separateOperands(Repaired);
    return MemoryBuffer::getMemBufferCopy(Repaired, Name);
  }

private:
  vfs::Status Status;
  std::unique_ptr<MemoryBuffer> Text;
};

/// The disk, with some files replaced and with split chevrons joined. A file
/// is known by its identity, so the replacement holds under all its names.
class SourceFileSystem : public vfs::ProxyFileSystem {
public:
  explicit SourceFileSystem(const StringMap<std::string> &Overlay)
      : ProxyFileSystem(vfs::createPhysicalFileSystem()) {
    for (const auto &Entry : Overlay)
      if (ErrorOr<vfs::Status> Found = getUnderlyingFS().status(Entry.first()))
        Replaced[Found->getUniqueID()] = Entry.second;
  }

  ErrorOr<vfs::Status> status(const Twine &Path) override {
    ErrorOr<vfs::Status> Found = ProxyFileSystem::status(Path);
    if (Found)
      if (auto It = Replaced.find(Found->getUniqueID()); It != Replaced.end())
        return vfs::Status::copyWithNewSize(*Found, It->second.size());
    return Found;
  }

  ErrorOr<std::unique_ptr<vfs::File>>
  openFileForRead(const Twine &Path) override {
    ErrorOr<vfs::Status> Found = status(Path);
    if (!Found || !Found->isRegularFile() || Found->getName().ends_with(".pch"))
      return ProxyFileSystem::openFileForRead(Path);
    if (auto It = Replaced.find(Found->getUniqueID()); It != Replaced.end())
      return std::make_unique<TextFile>(
          *Found, MemoryBuffer::getMemBufferCopy(It->second));
    auto Text = getUnderlyingFS().getBufferForFile(Path);
    if (!Text)
      return Text.getError();
    return std::make_unique<TextFile>(*Found, std::move(*Text));
  }

private:
  std::map<sys::fs::UniqueID, StringRef> Replaced;
};

class PrecompileAction : public clang::GeneratePCHAction {
  bool BeginSourceFileAction(clang::CompilerInstance &Instance) override {
    watchSystemHeaders(Instance.getPreprocessor());
    return GeneratePCHAction::BeginSourceFileAction(Instance);
  }
};

class HeaderCollector : public clang::DependencyCollector {
  bool needSystemDependencies() override { return true; }
};

/// A hash of the flags names the list of headers, and a hash of the headers'
/// sizes and times names the precompiled file. Both appear by renaming, so
/// threads and processes share the folder without a lock.
class PreludeCache {
public:
  PreludeCache(StringRef Folder, const clang::CompilerInvocation &Whole,
               IntrusiveRefCntPtr<vfs::OverlayFileSystem> Files);

  /// Gives the precompiled file, or nothing if it cannot be had or used.
  std::optional<std::string> find();

private:
  bool readHeaders();
  std::string precompiledPath() const;
  bool precompile();
  bool isHidden(StringRef Header) const;

  clang::CompilerInvocation Prelude;
  IntrusiveRefCntPtr<vfs::OverlayFileSystem> Files;
  std::vector<std::string> UserFolders;
  std::vector<std::string> Headers;
  std::string Stem;
};

} // namespace

PreludeCache::PreludeCache(StringRef Folder,
                           const clang::CompilerInvocation &Whole,
                           IntrusiveRefCntPtr<vfs::OverlayFileSystem> Files)
    : Prelude(Whole), Files(std::move(Files)) {
  constexpr StringLiteral Source = "/<memshift>/empty";
  auto Empty = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  Empty->addFile(Source, 0, MemoryBuffer::getMemBuffer(""));
  this->Files->pushOverlay(Empty);

  // Whatever is particular to one file goes, so that files share a prelude.
  clang::FrontendOptions &Frontend = Prelude.getFrontendOpts();
  Frontend.Inputs = {{Source, Frontend.Inputs.front().getKind()}};
  Frontend.ProgramAction = clang::frontend::GeneratePCH;
  clang::CodeGenOptions &CodeGen = Prelude.getCodeGenOpts();
  CodeGen.MainFileName.clear();
  CodeGen.DebugCompilationDir.clear();
  CodeGen.CoverageCompilationDir.clear();
  Prelude.getLangOpts().CUID.clear();
  Prelude.getLangOpts().PCHInstantiateTemplates = true;
  Prelude.getPreprocessorOpts().Includes.resize(1);
  erase_if(Prelude.getHeaderSearchOpts().UserEntries, [&](const auto &Entry) {
    if (Entry.Group > clang::frontend::Angled)
      return false;
    UserFolders.push_back(Entry.Path);
    return true;
  });
  Stem = Folder.str() + '/' +
         utohexstr(xxh3_64bits(join(Prelude.getCC1CommandLine(), "\n")));
}

bool PreludeCache::readHeaders() {
  auto List = MemoryBuffer::getFile(Stem + ".txt");
  if (List)
    for (StringRef Header : split((*List)->getBuffer(), '\n'))
      Headers.push_back(Header.str());
  return bool(List);
}

std::string PreludeCache::precompiledPath() const {
  std::string Stamps;
  auto Stamp = [&](StringRef Path) {
    if (ErrorOr<vfs::Status> Found = Files->status(Path))
      Stamps +=
          utostr(Found->getSize()) + ' ' +
          itostr(Found->getLastModificationTime().time_since_epoch().count());
  };
  for_each(Headers, Stamp);
  // The shims are a part of this program.
  Stamp(sys::fs::getMainExecutable(nullptr, nullptr));
  Stamp(clangPath());
  return Stem + '-' + utohexstr(xxh3_64bits(Stamps)) + ".pch";
}

bool PreludeCache::precompile() {
  const StringRef Folder = sys::path::parent_path(Stem);
  SmallString<256> Output;
  if (sys::fs::create_directories(Folder) ||
      sys::fs::createUniqueFile(Stem + "-%%%%%%%%.tmp", Output))
    return false;
  const FileRemover Remover(Output);
  clang::CompilerInstance Instance(
      std::make_shared<clang::CompilerInvocation>(Prelude));
  Instance.getFrontendOpts().OutputFile = Output.str();
  Instance.setVirtualFileSystem(Files);
  // This one counts the errors and prints nothing.
  Instance.createDiagnostics(new clang::DiagnosticConsumer);
  auto Collector = std::make_shared<HeaderCollector>();
  Instance.addDependencyCollector(Collector);
  if (PrecompileAction Action; !Instance.ExecuteAction(Action))
    return false;

  Headers = Collector->getDependencies();
  const std::string Path = precompiledPath();
  std::error_code Code;
  for (sys::fs::directory_iterator Old(Folder, Code), End; !Code && Old != End;
       Old.increment(Code))
    if (Old->path() != Path && Old->path().starts_with(Stem) &&
        Old->path().ends_with(".pch"))
      std::ignore = sys::fs::remove(Old->path());
  return !sys::fs::rename(Output, Path) &&
         !errorToBool(writeToOutput(Stem + ".txt", [&](raw_ostream &List) {
           List << join(Headers, "\n");
           return Error::success();
         }));
}

/// Whether an #include could find a file of the user's in place of Header.
bool PreludeCache::isHidden(StringRef Header) const {
  for (size_t At = 0; (At = Header.find('/', At + 1)) != StringRef::npos;)
    for (const std::string &Folder : UserFolders)
      if (Files->exists(Folder + Header.substr(At)))
        return true;
  return false;
}

std::optional<std::string> PreludeCache::find() {
  const bool IsKept = readHeaders() && sys::fs::exists(precompiledPath());
  if ((!IsKept && !precompile()) ||
      any_of(Headers, [&](StringRef Header) { return isHidden(Header); }))
    return std::nullopt;
  return precompiledPath();
}

static std::string cacheFolder() {
  SmallString<256> Folder(sys::Process::GetEnv("MEMSHIFT_CACHE").value_or(""));
  if (Folder.empty() || sys::fs::make_absolute(Folder))
    return "";
  return Folder.str().str();
}

bool hasPreludeCache(const CompileJob &Job) {
  return (Job.Lang == Language::Cuda || Job.Lang == Language::Hip) &&
         !cacheFolder().empty();
}

static void usePreludeCache(clang::CompilerInvocation &Invocation,
                            IntrusiveRefCntPtr<vfs::OverlayFileSystem> Files) {
  clang::PreprocessorOptions &Options = Invocation.getPreprocessorOpts();
  if (Options.Includes.empty() || !Options.MacroIncludes.empty() ||
      (Options.Includes.front() != CudaPrelude &&
       Options.Includes.front() != "__clang_hip_runtime_wrapper.h"))
    return;
  if (std::optional<std::string> Path =
          PreludeCache(cacheFolder(), Invocation, std::move(Files)).find())
    Options.ImplicitPCHInclude = *Path;
}

bool runClang(const CompileJob &Job, ArrayRef<const char *> Extra,
              const StringMap<std::string> &Overlay,
              clang::FrontendAction &Action,
              clang::DiagnosticConsumer &Diagnostics, bool UsesCache) {
  auto Files = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
      makeIntrusiveRefCnt<SourceFileSystem>(Overlay));
  Files->pushOverlay(makeShimFileSystem());
  // A stale database may name a folder that is gone. Its paths are absolute by
  // now, so the parse can go on.
  std::ignore = Files->setCurrentWorkingDirectory(Job.Directory);

  std::string Driver = clangPath().str();
  std::vector<const char *> Arguments = {Driver.c_str(), "-fsyntax-only"};
  for (const std::string &Argument : Job.Arguments)
    Arguments.push_back(Argument.c_str());
  append_range(Arguments, Extra);
  Arguments.push_back((Job.Link.empty() ? Job.File : Job.Link).c_str());

  clang::DiagnosticOptions DriverOptions;
  DriverOptions.IgnoreWarnings = true;
  clang::CreateInvocationOptions Options;
  Options.VFS = Files;
  Options.Diags = clang::CompilerInstance::createDiagnostics(
      *Files, DriverOptions, &Diagnostics, /*ShouldOwnClient=*/false);
  std::shared_ptr<clang::CompilerInvocation> Invocation =
      clang::createInvocation(Arguments, Options);
  if (!Invocation || Options.Diags->hasErrorOccurred())
    return false;
  Invocation->getFrontendOpts().DisableFree = false;
  // Otherwise Clang counts the errors on standard error.
  Invocation->getDiagnosticOpts().ShowCarets = false;
  // For the variables that makeSharedVariableStatic() leaves.
  Invocation->getLangOpts().GPUAllowDeviceInit = true;
  if (UsesCache)
    usePreludeCache(*Invocation, Files);

  clang::CompilerInstance Instance(std::move(Invocation));
  Instance.setVirtualFileSystem(Files);
  Instance.createDiagnostics(&Diagnostics, /*ShouldOwnClient=*/false);
  return Instance.ExecuteAction(Action);
}

void addLastIncludes(const CompileJob &Job, clang::Preprocessor &PP) {
  for (const std::string &Folder : Job.LastIncludes)
    if (auto Entry = PP.getFileManager().getOptionalDirectoryRef(Folder))
      PP.getHeaderSearchInfo().AddSystemSearchPath(
          {*Entry, clang::SrcMgr::C_User, /*isFramework=*/false});
}

} // namespace memshift
