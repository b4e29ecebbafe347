//===- Verify.cpp - memshift verify ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// It adds its flags to the command line, and hands that to a rewrite's command.
// So each rewrite's options mean here what they mean there.
//
//===----------------------------------------------------------------------===//

#include "Verify/Verify.h"
#include "Frontend/Commands/CompilerFlags.h"
#include "Frontend/Commands/Toolchain.h"
#include "Rewriting.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Support/Suggestion.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {
namespace {

class VerifyFlags : public RewriteUser {
public:
  explicit VerifyFlags(CommandLine &Line) : Line(Line) {}

  Error checkFlags() override;
  Expected<ExitStatus> use(const RewriteFlags &Flags, const Session &Loaded,
                           const Rewrite &Result) override;

private:
  Error readFiles();

  CommandLine &Line;
  cl::opt<std::string> CompilerCommand{
      "compiler", cl::value_desc("COMMAND"),
      cl::desc("Build with COMMAND (default: nvcc or hipcc, or with no GPU the "
               "simulator)"),
      Line.Behaviour};
  cl::list<std::string> Arguments{
      "args", cl::value_desc("WORDS"),
      cl::desc("The program's arguments, quoted as for a shell"),
      Line.Behaviour};
  cl::opt<std::string> StandardInput{
      "stdin", cl::value_desc("FILE"),
      cl::desc("The program's standard input (default: none)"), Line.Behaviour};
  cl::list<std::string> InputFiles{
      "input", cl::value_desc("PATH"),
      cl::desc("Give each run a copy of this file or folder"), Line.Behaviour};
  cl::list<std::string> OutputFiles{
      "compare", cl::value_desc("FILE"),
      cl::desc("The program must write this file, and does not read it"),
      Line.Behaviour};
  cl::list<std::string> Ignored{
      "ignore", cl::value_desc("REGEX"),
      cl::desc("Leave out what REGEX matches in each line"), Line.Behaviour};
  cl::list<std::string> IgnoredFiles{
      "ignore-file", cl::value_desc("GLOB"),
      cl::desc("Do not compare the files that GLOB matches"), Line.Behaviour};
  cl::opt<bool> Unguarded{
      "unguarded",
      cl::desc("Let both programs write files outside their folders"),
      Line.Behaviour};
  cl::opt<double> Tolerance{
      "tolerance", cl::value_desc("FRACTION"),
      cl::desc("Let floats differ by this part of their size (default: 0)"),
      Line.Behaviour};
  VerifyOptions Options;
};

} // namespace

static Error checkRelative(const cl::list<std::string> &Flag) {
  for (const std::string &Path : Flag)
    if (Path.empty() || sys::path::is_absolute(Path))
      return failure("--" + Flag.ArgStr +
                     " takes a relative path, since each program runs in a "
                     "folder of its own");
  return Error::success();
}

Error VerifyFlags::readFiles() {
  if (Error Err = checkRelative(InputFiles))
    return Err;
  if (Error Err = checkRelative(OutputFiles))
    return Err;
  Options.InputFiles = InputFiles;
  Options.OutputFiles = OutputFiles;
  for (const std::string &Path : InputFiles)
    if (!sys::fs::exists(Path))
      return failure("--input names '" + Path + "', which does not exist");
  // An argument that names a file is an input, unless it is compared.
  for (const StringRef Word : Options.Arguments)
    for (const StringRef Path : {Word, Word.split('=').second})
      if (sys::path::is_relative(Path) && sys::fs::is_regular_file(Path) &&
          none_of(OutputFiles, [&](StringRef Output) {
            return realPath(Output) == realPath(Path);
          }))
        Options.InputFiles.push_back(Path.str());
  if (StandardInput.empty())
    return Error::success();
  auto Bytes = MemoryBuffer::getFileOrSTDIN(StandardInput);
  if (!Bytes)
    return failure("cannot read '" + StandardInput +
                   "': " + Bytes.getError().message());
  Options.Input = (*Bytes)->getBuffer();
  return Error::success();
}

Error VerifyFlags::checkFlags() {
  if (Error Err = checkOnePath(StandardInput, "file"))
    return Err;
  Options.Build = {splitCommand(CompilerCommand), Line.CompilerFlags};
  if (sys::fs::is_regular_file(CompilerCommand))
    Options.Build.Compiler = {CompilerCommand};
  if (CompilerCommand.getNumOccurrences() && Options.Build.Compiler.empty())
    return failure("--compiler takes a command, as in --compiler=nvcc");
  for (const std::string &Text : Arguments)
    append_range(Options.Arguments, splitCommand(Text));
  Options.Allowed.Tolerance = Tolerance;
  if (!(Tolerance >= 0 && Tolerance < 1))
    return failure("--tolerance takes a fraction below 1, such as 1e-6");
  for (const std::string &Pattern : Ignored)
    if (std::string Problem;
        !Options.Allowed.Ignored.emplace_back(Pattern).isValid(Problem))
      return failure("--ignore takes a regular expression, and '" + Pattern +
                     "' is none: " + Problem);
  for (const std::string &Pattern : IgnoredFiles) {
    Expected<GlobPattern> Glob = GlobPattern::create(Pattern);
    if (!Glob)
      return failure("--ignore-file takes a pattern such as '*.log', and '" +
                     Pattern + "' is none: " + toString(Glob.takeError()));
    Options.IgnoredFiles.push_back(std::move(*Glob));
  }
  Options.IsUnguarded = Unguarded;
  return readFiles();
}

Expected<ExitStatus> VerifyFlags::use(const RewriteFlags &Flags,
                                      const Session &Loaded,
                                      const Rewrite &Result) {
  Options.Build.BuildDirectory = Flags.buildDirectory();
  if (Options.Build.Compiler.empty() && !Result.Files.empty() &&
      !hasGpuDriver()) {
    if (Error Err =
            findSimulator().moveInto(Options.Build.Compiler.emplace_back()))
      return Err;
    printNote("there is no GPU, so both programs run in the simulator, whose "
              "times mean nothing",
              errs());
  }
  // The first configuration is the one that is built and run.
  const ArrayRef<CompileJob> Jobs =
      ArrayRef(Loaded.Jobs).take_while([](const CompileJob &Job) {
        return Job.Configuration == 0;
      });
  Expected<Verification> Found =
      verify(Jobs, Loaded.Prog, Result, Options, errs());
  if (!Found)
    return Found.takeError();
  if (Flags.Output == RewriteFlags::Format::Json)
    printVerificationJson(*Found, Result.Buffers, Result.Warnings,
                          {Loaded.Prog.Files, workingFolder()}, outs());
  else
    printVerification(*Found, {Loaded.Prog.Files, workingFolder()}, outs());
  if (Error Err = flushOutput())
    return Err;
  return Found->Is == Verification::Different ? ExitStatus::Findings
                                              : ExitStatus::Done;
}

static Expected<ExitStatus> run(CommandLine &Line) {
  VerifyFlags Own(Line);
  Line.User = &Own;
  const StringRef Name = Line.takeWord();
  std::vector<StringRef> Names;
  for (const Command *Each : {&ToExplicitCommand, &ToManagedCommand,
                              &PrefetchCommand, &PitchCommand}) {
    if (Name == Each->Name)
      return Each->Run(Line);
    Names.push_back(Each->Name);
  }
  const StringRef HowToFix = "name to-explicit, to-managed, prefetch or pitch "
                             "straight after 'verify'";
  if (!Name.empty())
    return failure("'" + Name + "' is not a rewrite; " +
                   suggest(Name, Names, HowToFix));
  // For the sake of --help.
  RewriteFlags Shared(Line);
  if (Error Err = Line.parse())
    return Err;
  return failure("no rewrite; " + HowToFix);
}

const Command VerifyCommand{
    "verify", "Run a program before and after a rewrite, and compare",
    R"(
The word after `verify` is the rewrite: to-explicit, to-managed, prefetch or
pitch. Its options may follow. Both programs are built and run in a temporary
folder, and no source is changed. The exit status is 1 if what they print or
write differs, and 2 if the original fails, no device works, or the run does not
reach the rewritten code.

EXAMPLES:
  memshift verify to-explicit saxpy.cu -- -O2 -arch=native
  memshift verify pitch --args='in.pgm out.pgm' --compare=out.pgm blur.cu
  memshift verify to-managed --tolerance=1e-6 -p build -- -lcublas
)",
    run};

} // namespace memshift
