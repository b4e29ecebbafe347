//===- Input.cpp - The flags that name a program --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Input.h"
#include "Frontend/Loader.h"
#include "Frontend/Parse/ParseContext.h"
#include "Lint/Registry.h"
#include "Settings/Size.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace memshift {

Error Input::parse() { return load({}, {Prog.Tracks}).moveInto(Prog); }

void Input::eraseProgress() const { Context->Shown.erase(); }

Expected<Program> Input::load(ArrayRef<RewrittenFile> Changed,
                              View Wanted) const {
  Expected<Program> Loaded = loadProgram(
      Jobs, *Context, Wanted, Chosen.Functions, overlayOf(Prog, Changed));
  if (Loaded)
    Loaded->LinkedWith = Prog.LinkedWith;
  return Loaded;
}

InputFlags::InputFlags(CommandLine &Line)
    : Line(Line), Paths(cl::Positional, cl::desc("FILE... [-- COMPILER FLAGS]"),
                        Line.Input),
      BuildDirectory(
          "p", cl::value_desc("BUILD"),
          cl::desc("Read BUILD/compile_commands.json; FILEs select from it"),
          Line.Input),
      Threads("j", cl::value_desc("N"), cl::Prefix,
              cl::desc("Parse N files at once (default: one for each core)"),
              Line.Input),
      SettingsPath("config", cl::value_desc("FILE"),
                   cl::desc("Read the settings from FILE, not .memshift.yaml"),
                   Line.Input),
      CacheFolder("cache", cl::value_desc("DIR"),
                  cl::desc("Keep what was parsed in DIR, for later runs"),
                  Line.Input),
      LinkedWith("cmake-links", cl::Hidden, cl::value_desc("TARGET"),
                 cl::desc("Another target in the program, if any"), Line.Input),
      WholeProgram(
          "whole-program",
          cl::desc("Promise that no code but these files uses the buffers"),
          Line.Input) {}

Error InputFlags::parse() {
  if (Error Err = Line.parse())
    return Err;
  if (Error Err = checkOnePath(SettingsPath, "file"))
    return Err;
  if (Error Err = checkOnePath(CacheFolder, "folder"))
    return Err;
  return checkOnePath(BuildDirectory, "folder");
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

/// The environment's folder is only an offer, so it need not be usable.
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

Expected<Input> InputFlags::load(StringRef OutputDirectory) {
  Input Loaded;
  Expected<std::string> Folder = chooseCache(CacheFolder);
  if (!Folder)
    return Folder.takeError();
  Loaded.Context = std::make_shared<ParseContext>(Threads, *Folder);
  Expected<std::vector<CompileJob>> Jobs =
      planJobs({.Paths = Paths,
                .BuildDirectory = BuildDirectory,
                .Flags = Line.CompilerFlags,
                .OutputDirectory = OutputDirectory.str()},
               *Loaded.Context);
  if (!Jobs)
    return Jobs.takeError();
  Loaded.Jobs = std::move(*Jobs);
  Loaded.Prog.Tracks = Tracks;
  Loaded.Prog.LinkedWith = LinkedWith;
  // No result may depend on the order in which the files were named.
  std::ranges::sort(Loaded.Jobs, {}, &CompileJob::File);
  std::string Path = SettingsPath.empty() ? findSettingsFor(Loaded.Jobs)
                                          : SettingsPath.getValue();
  if (!Path.empty())
    if (Error Err =
            readSettings(Path, lint::ruleNames()).moveInto(Loaded.Chosen))
      return Err;
  if (std::vector<CompileJob> Other = debugBuildOf(Loaded.Jobs);
      ReadsDebugBuild && !Other.empty()) {
    std::swap(Loaded.Jobs, Other);
    // A debug build that does not compile is none to keep working.
    if (!errorToBool(Loaded.parse()))
      return Loaded;
    std::swap(Loaded.Jobs, Other);
  }
  if (Error Err = Loaded.parse())
    return Err;
  return Loaded;
}

bool SizeParser::parse(cl::Option &Flag, StringRef /*Name*/, StringRef Text,
                       long long &Bytes) {
  Expected<int64_t> Size = parseSize(Text);
  if (!Size)
    return Flag.error(toString(Size.takeError()));
  Bytes = *Size;
  return false;
}

} // namespace memshift
