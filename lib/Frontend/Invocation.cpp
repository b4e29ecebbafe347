//===- Invocation.cpp - Sets up Clang for a job ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Invocation.h"
#include "Frontend/Dialect.h"
#include "Frontend/Shims.h"
#include "Frontend/Toolchain.h"
#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/VirtualFileSystem.h"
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
    if (!Found || !Found->isRegularFile())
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

} // namespace

bool runClang(const CompileJob &Job, ArrayRef<const char *> Extra,
              const StringMap<std::string> &Overlay,
              clang::FrontendAction &Action,
              clang::DiagnosticConsumer &Diagnostics) {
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
