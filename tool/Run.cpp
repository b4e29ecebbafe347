//===- Run.cpp - From the inputs to the results of a rewrite --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Run.h"
#include "Edit/Diff.h"
#include "Edit/Writer.h"
#include "Frontend/Loader.h"
#include "Report/Json.h"
#include "Report/Text.h"
#include "Support/Failure.h"
#include "Support/Paths.h"

using namespace llvm;

namespace memshift {

static Error write(const CommonOptions &Options, ArrayRef<CompileJob> Jobs,
                   const Program &Prog, const Rewrite &Result) {
  if (Options.InPlace)
    return writeInPlace(Prog.Files, Result.Files);
  std::vector<std::string> Aliases;
  for (const CompileJob &Job : Jobs)
    append_range(Aliases, Job.Aliases);
  return writeTree(Prog.Files, Result.Files, Aliases,
                   Options.Given.OutputDirectory);
}

/// A diff that is cut short must not pass for a whole one.
static Error flushOutput() {
  outs().flush();
  std::error_code Problem = outs().error();
  outs().clear_error();
  if (Problem)
    return failure("cannot write to standard output: " + Problem.message());
  return Error::success();
}

Expected<ExitStatus> runRewrite(const CommonOptions &Options, Transform Apply) {
  Expected<std::vector<CompileJob>> Jobs = planJobs(Options.Given);
  if (!Jobs)
    return Jobs.takeError();
  Expected<Program> Prog = loadProgram(*Jobs, Options.Threads);
  if (!Prog)
    return Prog.takeError();
  if (Options.DumpModel) {
    print(*Prog, outs());
    return ExitStatus::Done;
  }
  Expected<Rewrite> Result = Apply(*Prog, [&](ArrayRef<RewrittenFile> Changed) {
    return reparse(*Jobs, *Prog, Changed, Options.Threads);
  });
  if (!Result)
    return Result.takeError();

  std::string Folder = workingFolder();
  SourceMap Map(Prog->Files, Folder);
  printWarnings(Result->Warnings, Map, errs());
  std::optional<Patch> Diff;
  if (!Options.InPlace && Options.Given.OutputDirectory.empty())
    Diff = makePatch(Prog->Files, Result->Files, Folder);
  else if (Error Err = write(Options, *Jobs, *Prog, *Result))
    return Err;

  if (Options.Output == Format::Json)
    printJson(Result->Buffers, Result->Warnings, Diff, Map, outs());
  else if (Diff)
    printDiff(Diff->Text, outs());
  if (Error Err = flushOutput())
    return Err;
  if (Diff && Diff->Root != Folder)
    printNote("apply the diff in '" + Diff->Root + "'", errs());
  printSummary(Result->Buffers, errs());

  bool AnyRefused = any_of(Result->Buffers, [](const BufferReport &Buffer) {
    return Buffer.Result == Verdict::Refused;
  });
  return Options.Strict && AnyRefused ? ExitStatus::Findings : ExitStatus::Done;
}

} // namespace memshift
