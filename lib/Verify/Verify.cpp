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
#include "Report/Text.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Verify/Probe.h"
#include "Verify/Scratch.h"
#include "Verify/SourceTree.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace memshift {
namespace {

namespace fs = sys::fs;

struct Run {
  Ending Ended;
  /// By the names of Trial::Compared. Null for a file that is not there.
  std::vector<std::unique_ptr<MemoryBuffer>> Contents;

  StringRef text(size_t Index) const {
    return Contents[Index] ? Contents[Index]->getBuffer() : "";
  }
};

class Trial {
public:
  Trial(const Program &Prog, const Recipe &Steps, const VerifyOptions &Options,
        std::string Root, raw_ostream &Log)
      : Prog(Prog), Steps(Steps), Options(Options), Root(std::move(Root)),
        Log(Log) {
    for (const std::string &File : Options.OutputFiles)
      Compared.push_back(joinPath("", File).insert(0, "./"));
  }

  Expected<Verification> run(ArrayRef<SourceFile> Rewritten, bool HasC);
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
  Expected<Run> runProgram(StringRef Name, StringRef As,
                           unsigned MaxSeconds = 0);
  Error checkReference(const Run &Original);
  void noteUncompared() const;
  Verification compare(const Run &Original, const Run &Rewritten,
                       const Run &Repeated) const;

  const Program &Prog;
  const Recipe &Steps;
  const VerifyOptions &Options;
  const std::string Root;
  raw_ostream &Log;
  Words Compared = {"stdout", "stderr"};
};

} // namespace

/// How many of Trial::Compared are streams.
static constexpr size_t Streams = 2;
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
  for (const auto &[Copy, Original] : zip_equal(Files, Prog.Files))
    if (Copy.Text != Original.Text)
      Replaced.push_back(Original.Path);
  for (const auto &[Folder, Command] : Commands) {
    if (Error Err = checkReadsCopies(Command, Tree + Folder, Replaced))
      return Err;
    if (Error Err = checkFileAction(fs::remove(Messages), "remove", Messages))
      return Err;
    Expected<Ending> Ended = execute(
        {Command.front(), Command, Tree + Folder, "", Messages, Messages});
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

/// Runs the program that was built as Name, and keeps its results under As.
Expected<Run> Trial::runProgram(StringRef Name, StringRef As,
                                unsigned MaxSeconds) {
  if (Error Err = joinErrors(makeFolder(at(As)), prepareFiles()))
    return Err;
  Process Wanted{at(Name + "/program"),
                 {"./program"},
                 imageOf(".", "files"),
                 at("stdin"),
                 at(As + "/stdout"),
                 at(As + "/stderr"),
                 MaxSeconds};
  append_range(Wanted.Arguments, Options.Arguments);
  Run Result;
  if (Error Err = execute(Wanted).moveInto(Result.Ended))
    return Err;
  const std::string Kept = (As + "/files").str();
  if (Error Err = checkFileAction(fs::rename(at("files"), at(Kept)), "move",
                                  at("files")))
    return Err;
  Result.Contents.push_back(contentsOf(Wanted.Output));
  Result.Contents.push_back(contentsOf(Wanted.Errors));
  for (const std::string &File : Options.OutputFiles)
    Result.Contents.push_back(contentsOf(imageOf(File, Kept)));
  return Result;
}

Error Trial::checkReference(const Run &Original) {
  if (!Original.Ended.Succeeded) {
    for (size_t Index = 0; Index < Streams; ++Index)
      printPart(Original.text(Index).take_back(ShownBytes), Log);
    return failure("the original program fails (" + Original.Ended.Status +
                   "), so nothing was verified; it runs in an empty folder, "
                   "and gets what --args, --stdin and --input name");
  }
  for (size_t Index = 0; Index < Streams; ++Index)
    if (const StringRef Line =
            findComplaint(Original.text(Index), Options.Allowed);
        !Line.empty()) {
      printPart(Line.take_front(ShownBytes), Log);
      return failure("the original program says that it could not do its work, "
                     "so nothing was verified; give it what it needs, or match "
                     "that line with --ignore if it did");
    }
  for (const auto &[File, Written] :
       zip_equal(Options.OutputFiles, drop_begin(Original.Contents, Streams)))
    if (!Written)
      return failure("the original program wrote no file '" + File +
                     "'; --compare takes a path from the folder that it runs "
                     "in");
  return Error::success();
}

void Trial::noteUncompared() const {
  const std::string Home = imageOf(".", "original/files");
  Words Names;
  std::error_code Problem;
  for (fs::recursive_directory_iterator
           It(at("original/files"), Problem, /*FollowSymlinks=*/false),
       End;
       It != End && !Problem; It.increment(Problem)) {
    auto Holds = [&](StringRef Name) {
      return isUnder(It->path(), imageOf(Name, "original/files"));
    };
    if (fs::is_regular_file(It->path()) && none_of(Options.InputFiles, Holds) &&
        none_of(Options.OutputFiles, Holds))
      Names.push_back('\'' + relativePath(It->path(), Home) + '\'');
  }
  sort(Names);
  constexpr size_t MaxNames = 5;
  if (!Names.empty())
    printNote("the program also wrote " +
                  join(ArrayRef(Names).take_front(MaxNames), ", ") +
                  (Names.size() > MaxNames ? " and more" : "") +
                  "; a file is compared only if --compare names it",
              Log);
}

Verification Trial::compare(const Run &Original, const Run &Rewritten,
                            const Run &Repeated) const {
  Verification Found{.OriginalSeconds = Original.Ended.Seconds,
                     .RewrittenSeconds = Rewritten.Ended.Seconds};
  if (!Rewritten.Ended.Succeeded)
    Found.Differences.push_back(
        {"status", 0, Original.Ended.Status, Rewritten.Ended.Status});
  for (const auto [Index, Name] : enumerate(Compared))
    if (Rewritten.Contents[Index])
      compareOutputs(
          Name,
          {Original.text(Index), Rewritten.text(Index), Repeated.text(Index)},
          Options.Allowed, Found);
    else
      Found.Differences.push_back(
          {Name, 0, utostr(Original.text(Index).size()) + " bytes"});
  Found.Is =
      Found.Differences.empty() ? Verification::Same : Verification::Different;
  return Found;
}

Expected<Verification> Trial::run(ArrayRef<SourceFile> Rewritten, bool HasC) {
  if (Error Err = makeFile(at("stdin"), Options.Input))
    return Err;
  if (Error Err = buildProgram("original", Prog.Files, HasC))
    return Err;
  if (Error Err = checkDevice())
    return Err;
  Expected<Run> Before = runProgram("original", "original");
  if (!Before)
    return Before.takeError();
  if (Error Err = checkReference(*Before))
    return Err;
  noteUncompared();
  if (Options.OutputFiles.empty() && Before->text(0).empty() &&
      Before->text(1).empty())
    printNote("the program prints nothing, so its exit status is all that "
              "shows its results",
              Log);

  if (Error Err = buildProgram("rewritten", Rewritten, HasC))
    return Err;
  // A wrong rewrite may wait for ever.
  const auto MaxSeconds = unsigned(60 + (100 * Before->Ended.Seconds));
  Expected<Run> After = runProgram("rewritten", "rewritten", MaxSeconds);
  if (!After)
    return After.takeError();
  Verification Found = compare(*Before, *After, *Before);
  if (Found.Differences.empty() || !After->Ended.Succeeded)
    return Found;

  Expected<Run> Again = runProgram("original", "repeated");
  if (!Again)
    return Again.takeError();
  if (Error Err = checkReference(*Again))
    return Err;
  Found = compare(*Before, *After, *Again);
  if (Found.Differences.empty() ||
      !all_of(Found.Differences, std::mem_fn(&Difference::IsNoise)))
    return Found;
  printDifferences(Found.Differences, "differs", Log);
  return failure("the original program gives other results there on each run, "
                 "so nothing was verified; allow for that with --tolerance or "
                 "--ignore");
}

Expected<Verification> verify(ArrayRef<CompileJob> Jobs, const Program &Prog,
                              ArrayRef<RewrittenFile> Changed,
                              const VerifyOptions &Options, raw_ostream &Log) {
  if (Changed.empty())
    return Verification();
  Expected<Recipe> Steps = Recipe::plan(Jobs, Prog, Options.Build);
  if (!Steps)
    return Steps.takeError();
  std::vector<SourceFile> Rewritten = Prog.Files;
  for (const RewrittenFile &File : Changed)
    Rewritten[File.File].Text = File.Text;

  SmallString<256> Made;
  if (const std::error_code Problem =
          fs::createUniqueDirectory("memshift-verify", Made))
    return failure("cannot create a temporary folder: " + Problem.message() +
                   "; name another place with TMPDIR");
  const std::string Root = realPath(Made);
  Trial Both(Prog, *Steps, Options, Root, Log);
  Expected<Verification> Found =
      Both.run(Rewritten, any_of(Jobs, [](const CompileJob &Job) {
                 return Job.Lang == Language::C;
               }));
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
