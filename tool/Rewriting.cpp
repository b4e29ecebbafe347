//===- Rewriting.cpp - What the commands that rewrite share ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Rewriting.h"
#include "Build/Copies.h"
#include "Edit/Diff.h"
#include "Edit/LineDirectives.h"
#include "Edit/UndoScript.h"
#include "Edit/Writer.h"
#include "Frontend/Commands/Toolchain.h"
#include "Report/Json.h"
#include "Support/Failure.h"
#include "Support/Paths.h"

using namespace llvm;

namespace memshift {

RewriteFlags::RewriteFlags(CommandLine &Line)
    : InputFlags(Line),
      InPlace("i", cl::desc("Edit the files in place"), Line.Output),
      OutputDirectory("o", cl::value_desc("DIR"),
                      cl::desc("Write all the program's files into DIR"),
                      Line.Output),
      LineDirectives(
          "line-directives",
          cl::desc("With -o, make compilers name the original files and lines"),
          Line.Output),
      BuildStep("cmake-step", cl::Hidden, cl::value_desc("DIR"),
                cl::desc("Write copies for memshift_rewrite()"), Line.Output),
      Output("format", cl::desc("What standard output holds"),
             cl::values(clEnumValN(Format::Text, "text", "The diff (default)"),
                        clEnumValN(Format::Json, "json", "One JSON object")),
             Line.Output),
      DumpModel("dump-model", cl::Hidden,
                cl::desc("Print the program's model and stop"), Line.Output),
      Only("only", cl::CommaSeparated, cl::value_desc("A,B"),
           cl::desc("Rewrite only these buffers, each a NAME or FILE:LINE"),
           Line.Behaviour),
      Skip("skip", cl::CommaSeparated, cl::value_desc("A,B"),
           cl::desc("Leave these buffers as they are"), Line.Behaviour),
      Strict("strict", cl::desc("Exit 1 if a buffer is refused"),
             Line.Behaviour),
      User(Line.User) {
  if (!User)
    return;
  InPlace.removeArgument();
  OutputDirectory.removeArgument();
  LineDirectives.removeArgument();
  BuildStep.removeArgument();
  Output.getParser().removeLiteralOption("text");
  Output.getParser().addLiteralOption("text", Format::Text,
                                      "Plain text (default)");
}

Error RewriteFlags::parse() {
  if (Error Err = InputFlags::parse())
    return Err;
  if (Error Err = checkOnePath(OutputDirectory, "folder"))
    return Err;
  if (InPlace && !OutputDirectory.empty())
    return failure("-i and -o contradict each other; give one of them");
  if (!BuildStep.empty() && (InPlace || !OutputDirectory.empty()))
    return failure(
        "memshift_rewrite() writes into the build folder; leave out -i and -o");
  if (LineDirectives && OutputDirectory.empty())
    return failure("--line-directives is for copies; add -o DIR");
  if (DumpModel &&
      (InPlace || !OutputDirectory.empty() || Output == Format::Json))
    return failure("--dump-model only prints; leave out -i, -o and --format");
  if (is_contained(Only, "") || is_contained(Skip, ""))
    return failure("--only and --skip take buffers, as in --only=x,main.cu:12");
  for (const std::string &Name : Only)
    if (is_contained(Skip, Name))
      return failure("--only and --skip both name '" + Name +
                     "'; take it out of one");
  return User ? User->checkFlags() : Error::success();
}

static Error writeBuildStep(const StepFolder &Step, const Input &Loaded,
                            const Rewrite &Result) {
  auto Inputs =
      updateCopies(Step, Loaded.Jobs, Loaded.Prog.Files, Result.Files);
  if (!Inputs)
    return Inputs.takeError();
  Inputs->push_back(Loaded.Chosen.Path);
  return Step.writeDepfile(*Inputs);
}

static Error write(const RewriteFlags &Flags, const Input &Loaded,
                   const Rewrite &Result) {
  if (Flags.InPlace)
    return writeInPlace(Loaded.Prog.Files, Result.Files);
  if (!Flags.BuildStep.empty())
    return writeBuildStep(StepFolder(Flags.BuildStep), Loaded, Result);
  std::vector<std::string> Aliases;
  for (const CompileJob &Job : Loaded.Jobs)
    append_range(Aliases, Job.Aliases);
  return writeTree(Loaded.Prog.Files,
                   Flags.LineDirectives
                       ? withLineDirectives(Loaded.Prog.Files, Result.Files)
                       : Result.Files,
                   Aliases, Flags.OutputDirectory);
}

static ExitStatus statusOf(const RewriteFlags &Flags, const Rewrite &Result) {
  bool AnyRefused = any_of(Result.Buffers, [](const BufferReport &Buffer) {
    return Buffer.Result == Verdict::Refused;
  });
  return Flags.Strict && AnyRefused ? ExitStatus::Findings : ExitStatus::Done;
}

Expected<ExitStatus> runRewrite(RewriteFlags &Flags, Verb Action,
                                Transform Apply) {
  if (Error Err = checkRuntime())
    return Err;
  // Half of a rewrite may not even parse.
  if (Error Err = checkNotInterrupted(workingFolder()))
    return Err;
  Expected<Input> Loaded = Flags.load(Flags.OutputDirectory);
  if (!Loaded)
    return Loaded.takeError();
  const Program &Prog = Loaded->Prog;
  if (Error Err = checkNotInterrupted(Prog.Files))
    return Err;
  if (Flags.DumpModel) {
    Loaded->eraseProgress();
    print(Prog, outs());
    return ExitStatus::Done;
  }
  Expected<Rewrite> Result = Apply(*Loaded);
  Loaded->eraseProgress();
  if (!Result)
    return Result.takeError();

  std::string Folder = workingFolder();
  SourceMap Map(Prog.Files, Folder);
  printWarnings(Result->Warnings, Map, errs());
  if (Flags.User) {
    printSummary(Result->Buffers, Action, errs());
    Expected<ExitStatus> Status = Flags.User->use(Flags, *Loaded, *Result);
    if (!Status)
      return Status;
    return std::max(*Status, statusOf(Flags, *Result));
  }
  std::optional<Patch> Diff;
  if (!Flags.InPlace && Flags.OutputDirectory.empty() &&
      Flags.BuildStep.empty())
    Diff = makePatch(Prog.Files, Result->Files, Folder);

  // Files change last, since a failure promises that none has.
  if (Flags.Output == RewriteFlags::Format::Json)
    printJson(Result->Buffers, Result->Warnings, Diff, Map, outs());
  else if (Diff)
    printDiff(Diff->Text, outs());
  if (Error Err = flushOutput())
    return Err;
  if (!Diff)
    if (Error Err = write(Flags, *Loaded, *Result))
      return Err;
  if (Flags.InPlace)
    printScratchFiles(findScratchFiles(Prog.Files), Folder, errs());
  if (Diff && Diff->Root != Folder)
    printNote("apply the diff in '" + Diff->Root + "'", errs());
  printSummary(Result->Buffers, Action, errs());

  return statusOf(Flags, *Result);
}

} // namespace memshift
