//===- Session.cpp - A parsed program and its settings --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Driver/Session.h"
#include "Frontend/Parse/ParseContext.h"
#include "Lint/Registry.h"
#include "Report/Text.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace memshift {

Error Session::parse() { return (*this)({}, {Prog.Tracks}).moveInto(Prog); }

void Session::eraseProgress() const { Context->Shown.erase(); }

std::vector<UnreadFile> Session::unreadFiles() const {
  std::vector<UnreadFile> Found = Prog.UnreadFiles;
  std::erase_if(Found, [&](const UnreadFile &File) {
    return Chosen.excludes(File.Path);
  });
  return Found;
}

std::vector<Diagnostic> Session::unreadFunctions() const {
  std::vector<Diagnostic> Warnings;
  // Each unit and each pass that reads a function rejects it.
  std::set<Span> Told;
  for (const UnreadFunction &F : Prog.UnreadFunctions)
    if (Told.insert(F.Text).second &&
        !(F.Loc && Chosen.excludes(Prog.Files[F.Loc.File].Path)))
      Warnings.push_back({.Loc = F.Loc,
                          .Message = "'" + F.Name +
                                     "' counts as unseen code, since Clang "
                                     "rejects its body: " +
                                     F.Error});
  return Warnings;
}

static Error checkNoNewErrors(const Program &Before, const Program &After) {
  StringMap<int> Allowed;
  for (const ToleratedError &Old : Before.Tolerated)
    ++Allowed[Old.Key];
  for (const auto &[Key, Loc, Message] : After.Tolerated)
    if (--Allowed[Key] < 0)
      return make_error<ParseFailure>(ParseResult{
          {{Loc ? After.Files[Loc.File].Path : "", Loc.Offset, Message}},
          Message});
  return Error::success();
}

Expected<Program> Session::operator()(ArrayRef<RewrittenFile> Changed,
                                      View Wanted) const {
  std::vector<CompileJob> Readable = Jobs;
  if (!Changed.empty())
    for (const UnreadFile &File : Prog.UnreadFiles)
      std::erase_if(Readable, [&](const CompileJob &Job) {
        return Job.File == File.Path;
      });
  Expected<Program> Loaded = loadProgram(
      Readable, *Context, Wanted, Chosen.Functions, overlayOf(Prog, Changed));
  if (!Loaded)
    return Loaded;
  Loaded->LinkedWith = Prog.LinkedWith;
  for (LinkTarget &Linked : Loaded->Targets)
    if (Linked.UnseenCallers.empty())
      Linked.UnseenCallers = UnseenCallers;
  if (Changed.empty())
    return Loaded;
  Loaded->UnreadFiles = Prog.UnreadFiles;
  if (Error Err = checkNoNewErrors(Prog, *Loaded))
    return Err;
  return Loaded;
}

/// A build compiles rewritten copies of all its files, so it can spare none.
static Error checkUnreadFiles(const Session &Loaded, bool IsBuildStep) {
  std::string Errors;
  for (const UnreadFile &File : Loaded.Prog.UnreadFiles)
    if (IsBuildStep || (File.NeedsFlags && !Loaded.Chosen.excludes(File.Path)))
      Errors += File.Errors;
  return Errors.empty() ? Error::success() : failure(Errors);
}

static void warnOfUnreadCode(const Session &Loaded) {
  const Program &Prog = Loaded.Prog;
  if (Prog.UnreadFiles.empty() && Prog.UnreadFunctions.empty())
    return;
  Loaded.eraseProgress();
  for (const UnreadFile &File : Loaded.unreadFiles())
    printUnreadFile(File.Path, File.Errors, workingFolder(), errs());
  printWarnings(Loaded.unreadFunctions(),
                SourceMap(Prog.Files, workingFolder()), errs());
}

/// A generated source may lie outside the project, so the working folder is
/// tried too.
static std::string findSettingsFor(ArrayRef<CompileJob> Jobs) {
  StringRef Common = sys::path::parent_path(Jobs.front().File);
  for (const CompileJob &Job : Jobs)
    Common = commonFolder(Common, Job.File);
  std::string Path = findSettings(Common);
  return Path.empty() ? findSettings(workingFolder()) : Path;
}

/// The Named folder must be usable. That of MEMSHIFT_CACHE need not be.
static Expected<std::string> chooseCache(const std::string &Named) {
  if (Named.empty())
    return sys::Process::GetEnv("MEMSHIFT_CACHE").value_or("");
  std::error_code Problem = sys::fs::create_directories(
      Named, /*IgnoreExisting=*/true, sys::fs::all_all);
  if (!Problem && !sys::fs::is_directory(Named))
    Problem = std::make_error_code(std::errc::not_a_directory);
  if (Problem)
    return failure("cannot keep a cache in '" + Named +
                   "': " + Problem.message() + "; give --cache another folder");
  return Named;
}

Expected<std::shared_ptr<ParseContext>> SessionOptions::context() const {
  if (Resident)
    return Resident;
  Expected<std::string> Folder = chooseCache(CacheFolder);
  if (!Folder)
    return Folder.takeError();
  return std::make_shared<ParseContext>(Threads, *Folder);
}

/// Adds the jobs of each configuration after the first.
static Error addConfigurations(const SessionOptions &Options, Session &Loaded) {
  std::vector<Inputs> Others;
  for (const std::string &Folder : Options.OtherBuildDirectories)
    Others.emplace_back(Options.Given).BuildDirectory = Folder;
  BumpPtrAllocator Arena;
  StringSaver Strings(Arena);
  for (const std::string &Flags :
       Options.OtherFlags.empty() && !Options.IsBuildStep
           ? Loaded.Chosen.Configurations
           : Options.OtherFlags) {
    SmallVector<const char *> Words;
    cl::TokenizeGNUCommandLine(Flags, Strings, Words);
    append_range(Others.emplace_back(Options.Given).Flags, Words);
  }
  for (const auto [Index, Given] : enumerate(Others)) {
    Expected<std::vector<CompileJob>> Jobs = planJobs(Given, *Loaded.Context);
    if (!Jobs)
      return Jobs.takeError();
    std::ranges::sort(*Jobs, {}, &CompileJob::File);
    for (CompileJob &Job : *Jobs)
      Loaded.Jobs.emplace_back(std::move(Job)).Configuration = Index + 1;
  }
  return Error::success();
}

Expected<Session> Session::open(const SessionOptions &Options) {
  Session Loaded;
  if (Error Err = Options.context().moveInto(Loaded.Context))
    return Err;
  Expected<std::vector<CompileJob>> Jobs =
      planJobs(Options.Given, *Loaded.Context);
  if (!Jobs)
    return Jobs.takeError();
  Loaded.Jobs = std::move(*Jobs);
  Loaded.Prog.Tracks = Options.Tracks;
  Loaded.Prog.LinkedWith = Options.LinkedWith;
  Loaded.UnseenCallers = Options.UnseenCallers;
  // No result may depend on the order in which the files were named.
  std::ranges::sort(Loaded.Jobs, {}, &CompileJob::File);
  std::string Path = Options.SettingsPath.empty() ? findSettingsFor(Loaded.Jobs)
                                                  : Options.SettingsPath;
  if (!Path.empty())
    if (Error Err =
            readSettings(Path, lint::ruleNames()).moveInto(Loaded.Chosen))
      return Err;
  if (Error Err = addConfigurations(Options, Loaded))
    return Err;
  auto Parse = [&] {
    Error Err = Loaded.parse();
    return Err || !Options.NeedsAllFlags
               ? std::move(Err)
               : checkUnreadFiles(Loaded, Options.IsBuildStep);
  };
  bool IsParsed = false;
  if (std::vector<CompileJob> Other = debugBuildOf(Loaded.Jobs);
      Options.ReadsDebugBuild && !Other.empty()) {
    std::swap(Loaded.Jobs, Other);
    // If the debug build does not compile, no rewrite can break it.
    IsParsed = !errorToBool(Parse());
    if (!IsParsed)
      std::swap(Loaded.Jobs, Other);
  }
  if (!IsParsed)
    if (Error Err = Parse())
      return Err;
  if (!Options.Resident)
    warnOfUnreadCode(Loaded);
  return Loaded;
}

} // namespace memshift
