//===- Invocation.cpp - Clang's settings for a job ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Invocation.h"
#include "Frontend/Commands/Toolchain.h"
#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace llvm;

namespace memshift {

static void setInput(clang::CompilerInvocation &Settings, StringRef Path) {
  clang::FrontendOptions &Frontend = Settings.getFrontendOpts();
  Frontend.Inputs = {{Path, Frontend.Inputs.front().getKind()}};
}

std::shared_ptr<clang::CompilerInvocation>
Invocation::forFile(StringRef Path) const {
  auto Copy = std::make_shared<clang::CompilerInvocation>(*Settings);
  setInput(*Copy, Path);
  return Copy;
}

static std::shared_ptr<clang::CompilerInvocation>
runDriver(const CompileJob &Job, ArrayRef<std::string> Extra,
          clang::DiagnosticConsumer &Diagnostics) {
  const std::string Driver = clangPath().str();
  const std::string Input = inputOf(Job).str();
  std::vector<const char *> Arguments = {Driver.c_str(), "-fsyntax-only"};
  for (const std::string &Argument :
       concat<const std::string>(Job.Arguments, Extra))
    Arguments.push_back(Argument.c_str());
  Arguments.push_back(Input.c_str());

  clang::DiagnosticOptions DriverOptions;
  DriverOptions.IgnoreWarnings = true;
  clang::CreateInvocationOptions Options;
  Options.VFS = vfs::createPhysicalFileSystem();
  std::ignore = Options.VFS->setCurrentWorkingDirectory(Job.Directory);
  Options.Diags = clang::CompilerInstance::createDiagnostics(
      *Options.VFS, DriverOptions, &Diagnostics, /*ShouldOwnClient=*/false);
  std::shared_ptr<clang::CompilerInvocation> Settings =
      clang::createInvocation(Arguments, Options);
  if (!Settings || Options.Diags->hasErrorOccurred())
    return nullptr;
  Settings->getFrontendOpts().DisableFree = false;
  // Otherwise Clang counts the errors on standard error.
  Settings->getDiagnosticOpts().ShowCarets = false;
  // Each function that Clang rejects may have several errors.
  Settings->getDiagnosticOpts().ErrorLimit = 500;
  // Clang's own programs may overload a function on its side.
  if (is_contained(Job.Arguments, "-D__MEMSHIFT_AS_NVCC__"))
    Settings->getDiagnosticOpts().Warnings.emplace_back("nvcc-compat");
  // For the variables that makeSharedVariableStatic() leaves.
  Settings->getLangOpts().GPUAllowDeviceInit = true;

  // These bear on no parse, and would set one file or terminal apart.
  setInput(*Settings, "-");
  Settings->getLangOpts().CUID.clear();
  Settings->getDiagnosticOpts().ShowColors = false;
  Settings->getDiagnosticOpts().MessageLength = 0;
  clang::CodeGenOptions &CodeGen = Settings->getCodeGenOpts();
  CodeGen.MainFileName.clear();
  CodeGen.DebugCompilationDir.clear();
  CodeGen.CoverageCompilationDir.clear();
  return Settings;
}

const Invocation *Invocations::get(const CompileJob &Job,
                                   ArrayRef<std::string> Extra,
                                   clang::DiagnosticConsumer &Diagnostics) {
  const StringRef Nul("\0", 1);
  const std::string Key = join_items(
      Nul, Job.Directory, join(Job.Arguments, Nul), join(Extra, Nul));
  std::unique_lock Guard(Lock);
  if (const auto Found = Known.find(Key); Found != Known.end())
    return &Found->second;
  Guard.unlock();
  Invocation Made{runDriver(Job, Extra, Diagnostics)};
  if (!Made.Settings)
    return nullptr;
  Made.Arguments = Made.Settings->getCC1CommandLine();
  Guard.lock();
  return &Known.try_emplace(Key, std::move(Made)).first->second;
}

void addLastIncludes(const CompileJob &Job, clang::Preprocessor &PP) {
  for (const std::string &Folder : Job.LastIncludes)
    if (auto Entry = PP.getFileManager().getOptionalDirectoryRef(Folder))
      PP.getHeaderSearchInfo().AddSystemSearchPath(
          {*Entry, clang::SrcMgr::C_User, /*isFramework=*/false});
}

} // namespace memshift
