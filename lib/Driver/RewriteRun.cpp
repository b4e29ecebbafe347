//===- RewriteRun.cpp - The input and output of a rewrite -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Driver/RewriteRun.h"
#include "Build/Copies.h"
#include "Driver/ExitStatus.h"
#include "Edit/Diff.h"
#include "Edit/LineDirectives.h"
#include "Edit/UndoScript.h"
#include "Edit/Writer.h"
#include "Frontend/Commands/Toolchain.h"
#include "Report/Json.h"
#include "Support/Paths.h"

using namespace llvm;

namespace memshift {

Expected<Session> openForRewrite(const SessionOptions &Options) {
  if (Error Err = checkRuntime())
    return Err;
  // Half of a rewrite may not even parse.
  if (Error Err = checkNotInterrupted(workingFolder()))
    return Err;
  Expected<Session> Loaded = Session::open(Options);
  if (Loaded)
    if (Error Err = checkNotInterrupted(Loaded->Prog.Files))
      return Err;
  return Loaded;
}

static Error writeBuildStep(const StepFolder &Step, const Session &Loaded,
                            const Rewrite &Result) {
  auto Inputs =
      updateCopies(Step, Loaded.Jobs, Loaded.Prog.Files, Result.Files);
  if (!Inputs)
    return Inputs.takeError();
  Inputs->push_back(Loaded.Chosen.Path);
  return Step.writeDepfile(*Inputs);
}

static Error write(const Destination &To, const Session &Loaded,
                   const Rewrite &Result) {
  if (To.IsInPlace)
    return writeInPlace(Loaded.Prog.Files, Result.Files);
  if (!To.BuildStep.empty())
    return writeBuildStep(StepFolder(To.BuildStep), Loaded, Result);
  std::vector<std::string> Aliases;
  for (const CompileJob &Job : Loaded.Jobs)
    append_range(Aliases, Job.Aliases);
  return writeTree(Loaded.Prog.Files,
                   To.HasLineDirectives
                       ? withLineDirectives(Loaded.Prog.Files, Result.Files)
                       : Result.Files,
                   Aliases, To.Folder);
}

Error deliver(const Session &Loaded, const Rewrite &Result, Verb Action,
              const Destination &To) {
  const Program &Prog = Loaded.Prog;
  const std::string Folder = workingFolder();
  const SourceMap Map(Prog.Files, Folder);
  std::optional<Patch> Diff;
  if (!To.IsInPlace && To.Folder.empty() && To.BuildStep.empty())
    Diff = makePatch(Prog.Files, Result.Files, Folder);

  // Files change last, since a failure promises that none has.
  if (To.IsJson)
    printJson(Result.Buffers, Result.Warnings, Diff, Map, outs());
  else if (Diff)
    printDiff(Diff->Text, outs());
  if (Error Err = flushOutput())
    return Err;
  if (!Diff)
    if (Error Err = write(To, Loaded, Result))
      return Err;
  if (To.IsInPlace)
    printScratchFiles(findScratchFiles(Prog.Files), Folder, errs());
  if (Diff && Diff->Root != Folder)
    printNote("apply the diff in '" + Diff->Root + "'", errs());
  printSummary(Result.Buffers, Action, errs());
  return Error::success();
}

} // namespace memshift
