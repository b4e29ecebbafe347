//===- Rewriting.cpp - What the commands that rewrite share ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Rewriting.h"
#include "Build/TargetCommands.h"
#include "Driver/Dump.h"
#include "Driver/RewriteRun.h"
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
      DumpAnalysis("dump-analysis", cl::Hidden, cl::value_desc("NAME"),
                   cl::desc("Print what an analysis finds and stop"),
                   Line.Output),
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
  if ((DumpModel || !DumpAnalysis.empty()) &&
      (InPlace || !OutputDirectory.empty() || Output == Format::Json))
    return failure("a dump only prints; leave out -i, -o and --format");
  if (is_contained(Only, "") || is_contained(Skip, ""))
    return failure("--only and --skip take buffers, as in --only=x,main.cu:12");
  for (const std::string &Name : Only)
    if (is_contained(Skip, Name))
      return failure("--only and --skip both name '" + Name +
                     "'; take it out of one");
  return User ? User->checkFlags() : Error::success();
}

static ExitStatus statusOf(const RewriteFlags &Flags, const Rewrite &Result) {
  bool AnyRefused = any_of(Result.Buffers, [](const BufferReport &Buffer) {
    return Buffer.Result == Verdict::Refused;
  });
  return Flags.Strict && AnyRefused ? ExitStatus::Findings : ExitStatus::Done;
}

Expected<ExitStatus> runRewrite(RewriteFlags &Flags, Verb Action,
                                Transform Apply) {
  SessionOptions Options = Flags.session();
  Options.Given.OutputDirectory = Flags.OutputDirectory;
  Options.IsBuildStep = !Flags.BuildStep.empty();
  if (Options.IsBuildStep)
    if (const std::string Name =
            findInstalledLibrary(StepFolder(Flags.BuildStep));
        !Name.empty())
      Options.UnseenCallers = "the build installs '" + Name + "'";
  Expected<Session> Loaded = openForRewrite(Options);
  if (!Loaded)
    return Loaded.takeError();
  const Program &Prog = Loaded->Prog;
  if (Flags.DumpModel || !Flags.DumpAnalysis.empty()) {
    Loaded->eraseProgress();
    if (Flags.DumpModel)
      print(Prog, outs());
    else if (Error Err = dumpAnalysis(Flags.DumpAnalysis, Prog,
                                      Flags.WholeProgram, outs()))
      return Err;
    return ExitStatus::Done;
  }
  Expected<Rewrite> Result = Apply(*Loaded);
  Loaded->eraseProgress();
  if (!Result)
    return Result.takeError();

  printWarnings(Result->Warnings, {Prog.Files, workingFolder()}, errs());
  if (Flags.User) {
    printSummary(Result->Buffers, Action, errs());
    Expected<ExitStatus> Status = Flags.User->use(Flags, *Loaded, *Result);
    if (!Status)
      return Status;
    return std::max(*Status, statusOf(Flags, *Result));
  }
  if (Error Err = deliver(*Loaded, *Result, Action,
                          {Flags.InPlace, Flags.OutputDirectory,
                           Flags.BuildStep, Flags.LineDirectives,
                           Flags.Output == RewriteFlags::Format::Json}))
    return Err;
  return statusOf(Flags, *Result);
}

} // namespace memshift
