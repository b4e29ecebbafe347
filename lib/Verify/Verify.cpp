//===- Verify.cpp - Runs a program before and after a rewrite -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A program can print its own paths, so both are built in one folder and run in
// another, in turn. What each leaves is then moved to a folder of its own.
//
//===----------------------------------------------------------------------===//

#include "Verify/Verify.h"
#include "Edit/LineDirectives.h"
#include "Report/Text.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Verify/Coverage.h"
#include "Verify/Probe.h"
#include "Verify/Scratch.h"
#include "Verify/SourceTree.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include <filesystem>
#include <map>
#include <set>

using namespace llvm;

namespace memshift {
namespace {

namespace fs = sys::fs;

struct Run {
  Ending Ended;
  /// By Difference::In, the files that hold what it printed and left behind.
  std::map<std::string, std::string> Results;

  /// Null if there is no such result.
  std::unique_ptr<MemoryBuffer> read(const std::string &Name) const;
};

class Trial {
public:
  Trial(const Program &Prog, const Rewrite &Result, const Recipe &Steps,
        const VerifyOptions &Options, std::string Root, raw_ostream &Log)
      : Prog(Prog), Result(Result), Steps(Steps), Options(Options),
        Root(std::move(Root)), Log(Log) {}

  Expected<Verification> run(bool HasC);
  /// Whether the folder holds results that the user may want to see.
  bool hasResults() const { return fs::exists(at("original/stdout")); }

private:
  std::string at(const Twine &Name) const { return joinPath(Root, Name.str()); }
  /// Where the user's file Name is for a run whose files are under Base.
  std::string imageOf(StringRef Name, StringRef Base) const;

  Error build(StringRef Name, ArrayRef<SourceFile> Files,
              ArrayRef<BuildStep> Commands);
  Error buildProgram(StringRef Name, ArrayRef<SourceFile> Files, bool HasC);
  Error checkDevice();
  Error prepareFiles() const;
  Error listFiles(StringRef Base, ArrayRef<std::string> Removed,
                  Run &Into) const;
  Expected<Run> runProgram(StringRef Name, StringRef As,
                           const Words &Environment = {},
                           unsigned MaxSeconds = 0);
  Error checkReference(const Run &Original);
  Expected<Run> runOriginal(const Coverage &Marks, bool HasC);
  Expected<std::vector<Run>> runRewritten(const Run &Original, bool HasC);
  Verification compare(const Run &Original, const Run &Rewritten,
                       ArrayRef<Run> Repeated) const;
  Expected<Verification> judge(const Run &Original, const Run &Rewritten,
                               std::vector<Run> &Repeated);

  const Program &Prog;
  const Rewrite &Result;
  const Recipe &Steps;
  const VerifyOptions &Options;
  const std::string Root;
  raw_ostream &Log;
};

} // namespace

static constexpr const char *Streams[] = {"stdout", "stderr"};
/// Of what a failed step has printed.
static constexpr size_t ShownBytes = 8000;

static std::unique_ptr<MemoryBuffer> contentsOf(StringRef Path) {
  auto Buffer = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
  return Buffer ? std::move(*Buffer) : nullptr;
}

static void printPart(StringRef Text, raw_ostream &OS) {
  if (!Text.empty())
    OS << Text.rtrim() << '\n';
}

/// The name under which results list the user's file Path.
static std::string resultName(StringRef Path) {
  const std::string Home = workingFolder();
  return isUnder(Path, Home) ? "./" + relativePath(Path, Home) : Path.str();
}

std::unique_ptr<MemoryBuffer> Run::read(const std::string &Name) const {
  const auto Found = Results.find(Name);
  if (Found == Results.end())
    return nullptr;
  const std::string &Path = Found->second;
  if (Path.empty())
    return MemoryBuffer::getMemBufferCopy("(removed)");
  std::error_code IsNoLink;
  const std::string Target = std::filesystem::read_symlink(Path, IsNoLink);
  return IsNoLink ? contentsOf(Path)
                  : MemoryBuffer::getMemBufferCopy("(link to " + Target + ")");
}

std::string Trial::imageOf(StringRef Name, StringRef Base) const {
  SmallString<256> Path(joinPath(workingFolder(), Name));
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  return at(Base) + Path.c_str();
}

Error Trial::build(StringRef Name, ArrayRef<SourceFile> Files,
                   ArrayRef<BuildStep> Commands) {
  const std::string Tree = at("sources");
  const std::string Messages = at("compiler.log");
  if (Error Err = makeSourceTree(Tree, Files, Steps.folders()))
    return Err;
  // A path from "/" would lead the compiler out of the tree.
  Words Replaced;
  for (const RewrittenFile &File : Result.Files)
    Replaced.push_back(Prog.Files[File.File].Path);
  // For __DATE__ and __TIME__.
  const Words Environment = {"SOURCE_DATE_EPOCH=" +
                             itostr(sys::toTimeT(BuildTime))};
  for (const auto &[Folder, Command] : Commands) {
    if (Error Err = checkReadsCopies(Command, Tree + Folder, Replaced))
      return Err;
    if (Error Err = checkFileAction(fs::remove(Messages), "remove", Messages))
      return Err;
    Expected<Ending> Ended =
        execute({Command.front(), Command, Tree + Folder, "", Messages,
                 Messages, /*MaxSeconds=*/0, Environment});
    if (!Ended)
      return Ended.takeError();
    if (Ended->Succeeded)
      continue;
    ListSeparator Space(" ");
    for (const std::string &Word : Command)
      sys::printArg(Log << Space, Word, /*Quote=*/false);
    Log << '\n';
    if (const auto Text = contentsOf(Messages))
      printPart(Text->getBuffer().take_front(ShownBytes), Log);
    return failure(Name + " does not build (" + Ended->Status +
                   "); give all its flags and libraries after '--'");
  }
  return checkFileAction(fs::remove_directories(Tree, /*IgnoreErrors=*/false),
                         "remove", Tree);
}

Error Trial::buildProgram(StringRef Name, ArrayRef<SourceFile> Files,
                          bool HasC) {
  const bool LinksRuntime =
      HasC && any_of(Files, [](const SourceFile &File) {
        return StringRef(File.Text).contains("<memshift/");
      });
  const std::string Output = at(Name + "/program");
  if (Error Err = makeFolder(at(Name)))
    return Err;
  return build(("the " + Name + " program").str(), Files,
               Steps.forProgram(Output, LinksRuntime));
}

Error Trial::checkDevice() {
  const std::string Source = at("probe/probe" + Steps.probeExtension());
  const std::string Probe = at("probe/program");
  const std::string Messages = at("probe/output");
  if (Error Err = makeFile(Source, probeFor(Prog)))
    return Err;
  if (Error Err = build("a test of the device", Prog.Files,
                        Steps.forProbe(Source, Probe)))
    return Err;
  Expected<Ending> Ended =
      execute({Probe, {Probe}, at("probe"), "", Messages, Messages});
  if (!Ended)
    return Ended.takeError();
  if (Ended->Succeeded)
    return Error::success();
  if (const auto Text = contentsOf(Messages))
    printPart(Text->getBuffer().take_back(ShownBytes), Log);
  return failure("a test of the device fails (" + Ended->Status +
                 "), so nothing was verified; use a machine with a GPU, and "
                 "flags that suit it");
}

Error Trial::prepareFiles() const {
  if (Error Err = makeFolder(imageOf(".", "files")))
    return Err;
  for (const std::string &File : Options.InputFiles)
    if (Error Err = copyAll(File, imageOf(File, "files"), Root))
      return Err;
  for (const std::string &File : Options.OutputFiles) {
    const std::string Image = imageOf(File, "files");
    // What an earlier run left in a folder of inputs must not pass for new.
    if (!is_contained(Options.InputFiles, File))
      if (Error Err = checkFileAction(fs::remove(Image), "replace", File))
        return Err;
    if (Error Err = makeFolder(sys::path::parent_path(Image)))
      return Err;
  }
  return Error::success();
}

/// Adds the files under Base, which stands for "/".
Error Trial::listFiles(StringRef Base, ArrayRef<std::string> Removed,
                       Run &Into) const {
  auto Add = [&](StringRef Path, StringRef Kept) {
    const std::string Name = resultName(Path);
    if (none_of(Options.IgnoredFiles, [&](const GlobPattern &Pattern) {
          return Pattern.match(displayPath(Path, workingFolder())) ||
                 Pattern.match(sys::path::filename(Path));
        }))
      Into.Results[Name] = Kept;
  };
  for (const std::string &Path : Removed)
    Add(Path, "");
  std::error_code Problem;
  for (fs::recursive_directory_iterator
           It(Base, Problem, /*FollowSymlinks=*/false),
       End;
       It != End && !Problem; It.increment(Problem)) {
    const fs::file_type Type = fs::get_file_type(It->path(), /*Follow=*/false);

    if (Type == fs::file_type::regular_file ||
        Type == fs::file_type::symlink_file)
      Add(StringRef(It->path()).drop_front(Base.size()), It->path());
  }
  return checkFileAction(Problem, "list", Base);
}

/// Runs the program that was built as Name, and keeps its results under As.
Expected<Run> Trial::runProgram(StringRef Name, StringRef As,
                                const Words &Environment, unsigned MaxSeconds) {
  if (Error Err = joinErrors(makeFolder(at(As)), prepareFiles()))
    return Err;
  Overlay Files(Root, at("files"));
  Process Wanted{at(Name + "/program"),
                 {"./program"},
                 imageOf(".", "files"),
                 at("stdin"),
                 at(As + "/stdout"),
                 at(As + "/stderr"),
                 MaxSeconds,
                 Environment,
                 Options.IsUnguarded ? nullptr : &Files};
  append_range(Wanted.Arguments, Options.Arguments);
  // What drivers cache and the runtime traces is no result of the program's.
  append_values(Wanted.Environment, "CUDA_CACHE_PATH=" + at("cache"),
                "AMD_COMGR_CACHE_DIR=" + at("cache"), "MEMSHIFT_TRACE=0");
  Run Made{.Results = {{"stdout", Wanted.Output}, {"stderr", Wanted.Errors}}};
  if (Error Err = execute(Wanted).moveInto(Made.Ended))
    return Err;
  const std::vector<std::string> Removed = Files.removedFiles();
  const std::string Kept = at(As + "/files");
  if (Error Err =
          checkFileAction(fs::rename(at("files"), Kept), "move", at("files")))
    return Err;
  if (Error Err = listFiles(Kept, Removed, Made))
    return Err;
  return Made;
}

Error Trial::checkReference(const Run &Original) {
  if (!Original.Ended.Succeeded) {
    for (const char *Name : Streams)
      if (const auto Text = Original.read(Name))
        printPart(Text->getBuffer().take_back(ShownBytes), Log);
    return failure("the original program fails (" + Original.Ended.Status +
                   "), so nothing was verified; it runs in an empty folder, "
                   "and gets what --args, --stdin and --input name");
  }
  for (const char *Name : Streams) {
    const auto Text = Original.read(Name);
    const StringRef Line =
        Text ? findComplaint(Text->getBuffer(), Options.Allowed) : "";
    if (Line.empty())
      continue;
    printPart(Line.take_front(ShownBytes), Log);
    return failure("the original program says that it could not do its work, "
                   "so nothing was verified; give it what it needs, or match "
                   "that line with --ignore if it did");
  }
  for (const std::string &File : Options.OutputFiles)
    if (!Original.Results.contains(resultName(
            StringRef(imageOf(File, "files")).drop_front(at("files").size()))))
      return failure("the original program wrote no file '" + File +
                     "'; --compare takes a path from the folder that it runs "
                     "in");
  return Error::success();
}

Expected<Run> Trial::runOriginal(const Coverage &Marks, bool HasC) {
  Expected<std::vector<SourceFile>> Files = Marks.instrument();
  if (!Files)
    return Files.takeError();
  if (Error Err = buildProgram("original", *Files, HasC))
    return Err;
  if (Error Err = checkDevice())
    return Err;
  Expected<Run> Made = runProgram("original", "original");
  if (!Made)
    return Made;
  if (Error Err = checkReference(*Made))
    return Err;
  if (Error Err = Marks.check()) {
    for (const char *Name : Streams)
      if (const auto Text = Made->read(Name))
        printPart(Text->getBuffer().take_back(ShownBytes), Log);
    return Err;
  }
  if (all_of(make_first_range(Made->Results), [&](const std::string &Name) {
        const auto Text = Made->read(Name);
        return !Text || Text->getBufferSize() == 0;
      }))
    printNote("the program writes nothing, so its exit status is all that "
              "shows its results",
              Log);
  return Made;
}

/// Tracked code runs a second time, to show accesses that it does not announce
/// even if they find the right bytes by chance.
Expected<std::vector<Run>> Trial::runRewritten(const Run &Original, bool HasC) {
  // As in the original, __FILE__ and __LINE__ are those of the user's files.
  std::vector<SourceFile> Files = Prog.Files;
  for (RewrittenFile &File : withLineDirectives(Prog.Files, Result.Files))
    Files[File.File].Text = std::move(File.Text);
  if (Error Err = buildProgram("rewritten", Files, HasC))
    return Err;
  // A wrong rewrite may wait for ever.
  const auto MaxSeconds = unsigned(60 + (100 * Original.Ended.Seconds));
  std::vector<Run> Runs;
  if (Error Err = runProgram("rewritten", "rewritten", {}, MaxSeconds)
                      .moveInto(Runs.emplace_back()))
    return Err;
  if (Runs.back().Ended.Succeeded &&
      any_of(Result.Buffers, [](const BufferReport &Buffer) {
        return Buffer.Result == Verdict::Converted && Buffer.Style == "tracked";
      }))
    if (Error Err =
            runProgram("rewritten", "checked", {"MEMSHIFT_CHECK=1"}, MaxSeconds)
                .moveInto(Runs.emplace_back()))
      return Err;
  return Runs;
}

Verification Trial::compare(const Run &Original, const Run &Rewritten,
                            ArrayRef<Run> Repeated) const {
  Verification Found{.OriginalSeconds = Original.Ended.Seconds,
                     .RewrittenSeconds = Rewritten.Ended.Seconds};
  if (!Rewritten.Ended.Succeeded)
    Found.Differences.push_back(
        {"status", 0, Original.Ended.Status, Rewritten.Ended.Status});
  std::set<std::string> Files;
  for (const Run *Each : {&Original, &Rewritten})
    for (const std::string &Name : make_first_range(Each->Results))
      if (!is_contained(Streams, Name))
        Files.insert(Name);
  Words Names(std::begin(Streams), std::end(Streams));
  append_range(Names, Files);

  for (const std::string &Name : Names) {
    const auto Old = Original.read(Name);
    const auto New = Rewritten.read(Name);
    const auto Again = to_vector(
        map_range(Repeated, [&](const Run &Each) { return Each.read(Name); }));
    if (Old && New) {
      Outputs Texts{Old->getBuffer(), New->getBuffer()};
      for (const auto &Text : Again)
        Texts.Repeated.push_back(Text ? Text->getBuffer() : "");
      compareOutputs(Name, Texts, Options.Allowed, Found);
      continue;
    }
    auto Size = [](const MemoryBuffer *Text) -> std::optional<std::string> {
      if (!Text)
        return std::nullopt;
      return utostr(Text->getBufferSize()) + " bytes";
    };
    // A file's name may have a time or a process's number in it.
    const bool NamesVary = any_of(Repeated, [&](const Run &Each) {
      return !equal(make_first_range(Each.Results),
                    make_first_range(Original.Results));
    });
    Found.Differences.push_back(
        {Name, 0, Size(Old.get()), Size(New.get()), NamesVary});
  }
  Found.Is =
      Found.Differences.empty() ? Verification::Same : Verification::Different;
  return Found;
}

/// Runs the original again, for as long as that may explain a difference.
Expected<Verification> Trial::judge(const Run &Original, const Run &Rewritten,
                                    std::vector<Run> &Repeated) {
  // In microseconds. The first shows on a clock with two decimals, and the last
  // on one with none.
  static constexpr unsigned Pauses[] = {30'000, 0, 1'100'000};
  Verification Found = compare(Original, Rewritten, Repeated);
  if (!Rewritten.Ended.Succeeded)
    return Found;
  while (!Found.Differences.empty() && Repeated.size() < std::size(Pauses) &&
         (Repeated.empty() ||
          all_of(Found.Differences, std::mem_fn(&Difference::MayBeTiming)))) {
    const size_t Turn = Repeated.size();
    if (Error Err =
            runProgram("original", "repeated-" + utostr(Turn + 1),
                       {PauseVariable.str() + '=' + utostr(Pauses[Turn])})
                .moveInto(Repeated.emplace_back()))
      return Err;
    if (Error Err = checkReference(Repeated.back()))
      return Err;
    Found = compare(Original, Rewritten, Repeated);
  }
  if (Found.Differences.empty() ||
      !all_of(Found.Differences, std::mem_fn(&Difference::IsNoise)))
    return Found;
  printDifferences(Found.Differences, "differs", Log);
  return failure("the original program gives other results there on each run, "
                 "so nothing was verified; allow for that with --tolerance, "
                 "--ignore or --ignore-file");
}

Expected<Verification> Trial::run(bool HasC) {
  if (Error Err = makeFile(at("stdin"), Options.Input))
    return Err;
  const Coverage Marks(Prog, Result.Files, Result.Buffers, at("marks"));
  Expected<Run> Before = runOriginal(Marks, HasC);
  if (!Before)
    return Before.takeError();
  std::vector<Location> Unreached = Marks.missedEdits();
  Expected<std::vector<Run>> After = runRewritten(*Before, HasC);
  if (!After)
    return After.takeError();

  std::vector<Run> Repeated;
  Expected<Verification> Found = judge(*Before, After->front(), Repeated);
  if (!Found)
    return Found;
  Found->Unreached = std::move(Unreached);
  if (Found->Is != Verification::Same || After->size() == 1)
    return Found;
  Expected<Verification> Checked = judge(*Before, After->back(), Repeated);
  if (!Checked)
    return Checked;
  if (Checked->Is != Verification::Same) {
    printNote("the results differ only under MEMSHIFT_CHECK=1", Log);
    Found->Is = Checked->Is;
    Found->Differences = std::move(Checked->Differences);
  }
  return Found;
}

Expected<Verification> verify(ArrayRef<CompileJob> Jobs, const Program &Prog,
                              const Rewrite &Result,
                              const VerifyOptions &Options, raw_ostream &Log) {
  if (Result.Files.empty())
    return Verification();
  // One program is built, with the first command for each source.
  std::vector<CompileJob> Once = Jobs;
  Once.erase(std::ranges::unique(Once, {}, &CompileJob::File).begin(),
             Once.end());
  Expected<Recipe> Steps = Recipe::plan(Once, Prog, Options.Build);
  if (!Steps)
    return Steps.takeError();

  SmallString<256> Made;
  if (const std::error_code Problem =
          fs::createUniqueDirectory("memshift-verify", Made))
    return failure("cannot create a temporary folder: " + Problem.message() +
                   "; name another place with TMPDIR");
  const std::string Root = realPath(Made);
  Trial Both(Prog, Result, *Steps, Options, Root, Log);
  Expected<Verification> Found = Both.run(any_of(
      Jobs, [](const CompileJob &Job) { return Job.Lang == Language::C; }));
  const bool Keeps =
      Both.hasResults() && (!Found || Found->Is != Verification::Same);
  const std::string Spent = Keeps ? joinPath(Root, "sources") : Root;
  if (Keeps)
    printNote("the programs and their results are in '" + Root + "'", Log);
  if (fs::remove_directories(Spent) || fs::exists(Spent))
    printNote("'" + Spent + "' could not be removed", Log);
  return Found;
}

} // namespace memshift
