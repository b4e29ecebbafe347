//===- Input.cpp - The flags that name a program --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Input.h"
#include "Frontend/Loader.h"
#include "Lint/Registry.h"
#include "Settings/Size.h"
#include "Support/Paths.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

Error Input::parse() {
  return loadProgram(Jobs, Threads, Prog.Tracks, Chosen.Functions)
      .moveInto(Prog);
}

Expected<Program> Input::load(ArrayRef<RewrittenFile> Changed,
                              Focus Tracks) const {
  return loadProgram(Jobs, Threads, Tracks, Chosen.Functions,
                     overlayOf(Prog, Changed));
}

std::vector<ParseError> Input::check(ArrayRef<RewrittenFile> Changed) const {
  return reparse(Jobs, Prog, Changed, Threads);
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
      WholeProgram(
          "whole-program",
          cl::desc("Promise that no code but these files uses the buffers"),
          Line.Input) {}

Error InputFlags::parse() {
  if (Error Err = Line.parse())
    return Err;
  if (Error Err = checkOnePath(SettingsPath, "file"))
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

Expected<Input> InputFlags::load(StringRef OutputDirectory) {
  Expected<std::vector<CompileJob>> Jobs =
      planJobs({.Paths = Paths,
                .BuildDirectory = BuildDirectory,
                .Flags = Line.CompilerFlags,
                .OutputDirectory = OutputDirectory.str()});
  if (!Jobs)
    return Jobs.takeError();
  Input Loaded;
  Loaded.Jobs = std::move(*Jobs);
  Loaded.Threads = Threads;
  Loaded.Prog.Tracks = Tracks;
  // No result may depend on the order in which the files were named.
  std::ranges::sort(Loaded.Jobs, {}, &CompileJob::File);
  std::string Path = SettingsPath.empty() ? findSettingsFor(Loaded.Jobs)
                                          : SettingsPath.getValue();
  if (!Path.empty())
    if (Error Err =
            readSettings(Path, lint::ruleNames()).moveInto(Loaded.Chosen))
      return Err;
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
