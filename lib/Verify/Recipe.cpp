//===- Recipe.cpp - The commands that build a program ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Verify/Recipe.h"
#include "Frontend/Commands/CompileCommands.h"
#include "Frontend/Commands/CompilerFlags.h"
#include "Frontend/Commands/SourceList.h"
#include "Frontend/Commands/Toolchain.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace memshift {

class RecipePlanner {
public:
  RecipePlanner(ArrayRef<CompileJob> Jobs, const Program &Prog,
                const BuildOptions &Options)
      : Jobs(Jobs), Prog(Prog), Options(Options) {}

  Expected<Recipe> run();

private:
  Error planOneStep();
  Error planFromDatabase();
  Expected<Words> commandFor(const CompileJob &Job,
                             const CompileCommand &Entry);
  Expected<Words> findCompiler(Words Command, StringRef Folder) const;
  Words usualCompiler() const {
    return {Prog.ApiVendor == Vendor::Hip ? "hipcc" : "nvcc"};
  }
  void addIncludes(const CompilerFlags &Flags, StringRef Folder, Words &Into);
  void addLastIncludes(ArrayRef<CompileJob> For, Words &Into);
  void addToolkit(const CompilerFlags &Flags, Words &Into) const;
  void addFlags(ArrayRef<std::string> Flags, StringRef Folder,
                Words &Into) const;

  ArrayRef<CompileJob> Jobs;
  const Program &Prog;
  const BuildOptions &Options;
  const std::string Home = workingFolder();
  Recipe Out;
};

static bool hasDeviceCode(const CompileJob &Job) {
  return Job.Lang == Language::Cuda || Job.Lang == Language::Hip;
}

static bool isSourceName(StringRef Word) {
  return !Word.starts_with("-") && languageOfName(Word);
}

static bool isInputName(StringRef Word) {
  return isSourceName(Word) ||
         (!Word.starts_with("-") && sys::path::extension(Word) == ".o");
}

/// Takes each of Names, and the word after it, out of Flags.
static Words takeOptions(Words &Flags, ArrayRef<StringRef> Names) {
  Words Taken;
  Words Left;
  for (size_t At = 0; At < Flags.size(); ++At)
    if (is_contained(Names, Flags[At]) && At + 1 < Flags.size()) {
      append_values(Taken, Flags[At], Flags[At + 1]);
      ++At;
    } else {
      Left.push_back(Flags[At]);
    }
  Flags = std::move(Left);
  return Taken;
}

Expected<Words> RecipePlanner::findCompiler(Words Command,
                                            StringRef Folder) const {
  std::string &Name = Command.front();
  ErrorOr<std::string> Path = StringRef(Name).contains('/')
                                  ? joinPath(Folder, Name)
                                  : sys::findProgramByName(Name);
  if (!Path || !sys::fs::can_execute(*Path))
    return failure("cannot find the compiler '" + Name +
                   "'; name one with --compiler");
  Name = joinPath(Home, *Path);
  return Command;
}

/// The user's flags may lead out of the tree by absolute paths, so these go
/// ahead of them.
void RecipePlanner::addIncludes(const CompilerFlags &Flags, StringRef Folder,
                                Words &Into) {
  for (const auto &[Flag, Path] : Flags.Includes)
    if ((Flag == "-I" || Flag == "-iquote") && !isToolkitFolder(Path) &&
        sys::fs::is_directory(Path)) {
      Out.Folders.push_back(Path);
      Into.push_back(Flag + relativePath(realPath(Path), Folder));
    }
}

/// The folders in which memshift finds headers with no flag, and the runtime's.
void RecipePlanner::addLastIncludes(ArrayRef<CompileJob> For, Words &Into) {
  for (const CompileJob &Job : For)
    for (const std::string &Path : Job.LastIncludes)
      if (std::string Flag = "-I" + relativePath(realPath(Path), Job.Directory);
          !is_contained(Into, Flag) &&
          any_of(Prog.Files, [&](const SourceFile &File) {
            return isUnder(File.Path, realPath(Path)) &&
                   !is_contained(
                       map_range(Jobs, std::mem_fn(&CompileJob::File)),
                       File.Path);
          }))
        Into.push_back(std::move(Flag));
  Into.push_back("-I" + runtimeIncludeFolder());
}

/// The runtime's header needs the vendor's, which a host file may not have had.
void RecipePlanner::addToolkit(const CompilerFlags &Flags, Words &Into) const {
  const bool IsHip = Prog.ApiVendor == Vendor::Hip;
  if (const std::optional<Toolkit> Found =
          expectedToOptional(IsHip ? findHip(Flags) : findCuda(Flags)))
    append_values(Into, "-idirafter", Found->Include);
  if (IsHip && none_of(Into, [](StringRef Flag) {
        return Flag.starts_with("-D__HIP_PLATFORM_");
      }))
    Into.emplace_back("-D__HIP_PLATFORM_AMD__");
}

/// A forced include may name one of the program's files by its whole path.
void RecipePlanner::addFlags(ArrayRef<std::string> Flags, StringRef Folder,
                             Words &Into) const {
  for (const std::string &Flag : Flags) {
    const std::string Real = sys::path::is_absolute(Flag) ? realPath(Flag) : "";
    const bool IsProgramFile = any_of(
        Prog.Files, [&](const SourceFile &File) { return File.Path == Real; });
    Into.push_back(IsProgramFile ? relativePath(Real, Folder) : Flag);
  }
}

Error RecipePlanner::planOneStep() {
  if (Error Err = findCompiler(Options.Compiler.empty() ? usualCompiler()
                                                        : Options.Compiler,
                               Home)
                      .moveInto(Out.Head))
    return Err;
  CompilerFlags Read;
  if (Error Err = readFlags(Options.Flags, Home, Read))
    return Err;
  // A language must come before the sources, and a library after them.
  Words Flags = Options.Flags;
  append_range(Out.Head, takeOptions(Flags, {"-x", "--x"}));
  addIncludes(Read, Home, Out.Head);
  addFlags(Flags, Home, Out.Tail);
  addLastIncludes(Jobs, Out.Tail);
  return Error::success();
}

Expected<Words> RecipePlanner::commandFor(const CompileJob &Job,
                                          const CompileCommand &Entry) {
  CompilerFlags Read{classifyCompiler(Entry.Driver)};
  const bool IsHosts = !hasDeviceCode(Job) && Read.Driver != Compiler::Nvcc &&
                       Read.Driver != Compiler::Hipcc;
  Expected<Words> Command = IsHosts || Options.Compiler.empty()
                                ? findCompiler({Entry.Driver}, Entry.Directory)
                                : findCompiler(Options.Compiler, Home);
  if (!Command)
    return Command;
  CompilerFlags Added;
  if (Error Err = readFlags(Entry.Arguments, Entry.Directory, Read))
    return Err;
  if (Error Err = readFlags(Options.Flags, Home, Added))
    return Err;
  addIncludes(Read, Entry.Directory, *Command);
  addIncludes(Added, Entry.Directory, *Command);

  // Nothing may be written into the user's build folder.
  Words Flags = Entry.Arguments;
  takeOptions(Flags, {"-o", "--output-file", "-MF", "-MT", "-MQ", "-MJ"});
  erase_if(Flags, [](StringRef Flag) {
    return isSourceName(Flag) || is_contained({"-MD", "-MMD", "-MP"}, Flag) ||
           Flag.starts_with("-MF") || Flag.starts_with("-Wp,-M");
  });
  if (!is_contained(Flags, "-c") && !is_contained(Flags, "-dc"))
    Flags.emplace_back("-c");
  append_range(Flags, Added.Passed);
  addFlags(Flags, Entry.Directory, *Command);
  addLastIncludes(Job, *Command);
  if (IsHosts)
    addToolkit(Read, *Command);
  // nvcc links device code for one architecture.
  if (&Job == &Jobs[Out.Typical] && Read.Driver == Compiler::Nvcc &&
      !Read.CudaArch.empty() && Added.CudaArch.empty())
    Out.Tail.push_back("-arch=" + Read.CudaArch);
  return Command;
}

Error RecipePlanner::planFromDatabase() {
  auto Entries = readCompileCommands(Options.BuildDirectory);
  if (!Entries)
    return Entries.takeError();
  for (auto [Job, Unit] : zip_equal(Jobs, Out.Units)) {
    const auto Entry = find_if(*Entries, [&](const CompileCommand &Some) {
      return realPath(Some.File) == Job.File;
    });
    if (Entry == Entries->end())
      return failure("compile_commands.json changed; run the command again");
    if (Error Err = commandFor(Job, *Entry).moveInto(Unit.Command))
      return Err;
  }
  Words Linker = Options.Compiler;
  if (Linker.empty())
    Linker = hasDeviceCode(Jobs[Out.Typical])
                 ? Words{Out.Units[Out.Typical].Command.front()}
                 : usualCompiler();
  Words Flags = Options.Flags;
  takeOptions(Flags, {"-x", "--x"});
  append_range(Out.Tail, Flags);
  Out.Tail.push_back("-I" + runtimeIncludeFolder());
  return findCompiler(Linker, Home).moveInto(Out.Head);
}

Expected<Recipe> RecipePlanner::run() {
  for (const StringRef Flag : Options.Flags)
    if (is_contained({"-o", "--output-file", "-c", "-dc"},
                     Flag.split('=').first))
      return failure("verify builds a whole program in a folder of its own; "
                     "leave out '" +
                     Flag + "'");
  Out.Folders.push_back(Home);
  for (const CompileJob &Job : Jobs) {
    Out.Units.push_back(
        {Job.Directory,
         relativePath(Job.Link.empty() ? Job.File : Job.Link, Job.Directory)});
    Out.Folders.push_back(Job.Directory);
    append_range(Out.Folders, Job.Aliases);
    append_range(Out.Folders, Job.LastIncludes);
  }
  Out.Typical = (find_if(Jobs, hasDeviceCode) - Jobs.begin()) % Jobs.size();
  if (Error Err =
          Options.BuildDirectory.empty() ? planOneStep() : planFromDatabase())
    return Err;
  return std::move(Out);
}

Expected<Recipe> Recipe::plan(ArrayRef<CompileJob> Jobs, const Program &Prog,
                              const BuildOptions &Options) {
  return RecipePlanner(Jobs, Prog, Options).run();
}

std::vector<BuildStep> Recipe::stepsFor(ArrayRef<Unit> Sources,
                                        ArrayRef<std::string> LastFlags,
                                        StringRef Output) const {
  std::vector<BuildStep> Steps;
  BuildStep Last{workingFolder(), Head};
  for (const auto [Index, Each] : enumerate(Sources)) {
    if (Each.Command.empty()) {
      Last.Command.push_back(Each.Source);
      continue;
    }
    const std::string Object = Output.str() + '-' + utostr(Index) + ".o";
    Steps.push_back({Each.Folder, Each.Command});
    append_values(Steps.back().Command, Each.Source, "-o", Object);
    Last.Command.push_back(Object);
  }
  append_range(Last.Command, LastFlags);
  append_values(Last.Command, "-o", Output.str());
  Steps.push_back(std::move(Last));
  return Steps;
}

std::vector<BuildStep> Recipe::forProgram(StringRef Output,
                                          bool LinksRuntime) const {
  std::vector<Unit> Sources = Units;
  if (LinksRuntime)
    Sources.push_back({.Source = joinPath(runtimeFolder(), "src/runtime.cpp")});
  return stepsFor(Sources, Tail, Output);
}

std::vector<BuildStep> Recipe::forProbe(StringRef Source,
                                        StringRef Output) const {
  Unit Probe = Units[Typical];
  Probe.Source = Source;
  // The user's other inputs may need the program's own symbols.
  Words Flags = Tail;
  erase_if(Flags, isInputName);
  return stepsFor(Probe, Flags, Output);
}

StringRef Recipe::probeExtension() const {
  return sys::path::extension(Units[Typical].Source);
}

} // namespace memshift
