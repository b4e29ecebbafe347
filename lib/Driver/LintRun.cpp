//===- LintRun.cpp - Fixes and reports findings ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Driver/LintRun.h"
#include "Build/StepFolder.h"
#include "Driver/Linter.h"
#include "Edit/Writer.h"
#include "Lint/ExportFixes.h"
#include "Lint/Registry.h"
#include "Report/GitHub.h"
#include "Report/Json.h"
#include "Report/Sarif.h"
#include "Report/Text.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {
namespace {

class LintRun : Linter {
public:
  using Linter::Linter;

  Expected<ExitStatus> run(SessionOptions Sources);

private:
  void checkAndWarn();
  Error fix();
  Error reportAfterFixes();
  Error report(function_ref<Error()> Record = nullptr) const;
  Error writeDepfile() const;
  Error recordAndReport();
};

} // namespace

void LintRun::checkAndWarn() {
  check(/*NeedsFixes=*/Options.Fix || !Options.ExportPath.empty());
  printWarnings(Warnings, SourceMap(Loaded.Prog.Files, workingFolder()),
                errs());
}

Error LintRun::fix() {
  lint::FixPlan Plan = planFixes(Findings);
  if (Error Err = writeInPlace(Loaded.Prog.Files, Plan.Result.Files))
    return Err;
  Counts.Fixed = Plan.Taken.size();
  std::vector<SourceFile> Now = Loaded.Prog.Files;
  for (const RewrittenFile &File : Plan.Result.Files)
    Now[File.File].Text = File.Text;
  for (Diagnostic &Note : Plan.Dropped)
    Note.Loc = Plan.Result.moved(Note.Loc);
  printWarnings(Plan.Dropped, SourceMap(Now, workingFolder()), errs());
  printScratchFiles(findScratchFiles(Now), workingFolder(), errs());
  if (Plan.Taken.empty())
    return report();

  std::vector<RewrittenFile> Undone;
  Undone.reserve(Plan.Result.Files.size());
  for (const RewrittenFile &File : Plan.Result.Files)
    Undone.push_back({File.File, Loaded.Prog.Files[File.File].Text});
  // A failure promises that no file has changed.
  Error Err = reportAfterFixes();
  if (Err)
    if (Error Stuck = writeInPlace(Now, Undone))
      return joinErrors(std::move(Err),
                        failure("the fixes stay, as they cannot be undone: " +
                                toString(std::move(Stuck))));
  return Err;
}

/// A fix moves lines, and may cure or cause other findings. So the report is
/// that of a fresh run.
Error LintRun::reportAfterFixes() {
  Findings.clear();
  Shared.reset();
  if (Error Err = Loaded.parse()) {
    Loaded.eraseProgress();
    errs() << toString(std::move(Err));
    return failure("with the fixes, the program no longer parses");
  }
  checkAndWarn();
  return report();
}

/// SARIF logs and annotations give paths from the root of the repository.
static std::string repositoryRoot() {
  std::string Start = workingFolder();
  for (StringRef Folder = Start; !Folder.empty();
       Folder = sys::path::parent_path(Folder))
    if (sys::fs::exists(joinPath(Folder, ".git")))
      return Folder.str();
  return Start;
}

/// Record writes a file. It comes after all else that can fail, since a failure
/// promises that no file has changed.
Error LintRun::report(function_ref<Error()> Record) const {
  const std::vector<Diagnostic> Shown(Findings.begin(), Findings.end());
  const SourceMap FromHere(Loaded.Prog.Files, workingFolder());
  const SourceMap FromRoot(Loaded.Prog.Files, repositoryRoot());
  if (!Record)
    printWarnings(Shown, FromHere, errs());
  switch (Options.Output) {
  case LintOptions::Format::Text:
    break;
  case LintOptions::Format::Json:
    printFindingsJson(Shown, Counts, FromHere, outs());
    break;
  case LintOptions::Format::Sarif:
    printSarif(Shown, to_vector(map_range(Rules, lint::textOf)),
               Options.Version, FromRoot, outs());
    break;
  case LintOptions::Format::GitHub:
    printAnnotations(Shown, FromRoot, outs());
    break;
  }
  if (Error Err = flushOutput())
    return Err;
  if (Record) {
    if (Error Err = Record())
      return Err;
    printWarnings(Shown, FromHere, errs());
  }
  printSummary(Shown.size(), Counts, errs());
  printCostliest(Shown, FromHere, errs());
  return Error::success();
}

Error LintRun::writeDepfile() const {
  std::vector<std::string> Inputs = {Loaded.Chosen.Path, Options.BaselinePath};
  for (const SourceFile &File : Loaded.Prog.Files)
    Inputs.push_back(File.Path);
  return StepFolder(Options.BuildStep).writeDepfile(Inputs);
}

Error LintRun::recordAndReport() {
  if (!Options.ExportPath.empty()) {
    lint::FixPlan Plan = planFixes(Findings);
    printWarnings(Plan.Dropped, SourceMap(Loaded.Prog.Files, workingFolder()),
                  errs());
    Counts.Fixable = Plan.Taken.size();
    return report([&] {
      return lint::exportFixes(Options.ExportPath, Findings, Plan, Loaded.Prog);
    });
  }
  if (!Options.NewBaselinePath.empty()) {
    const std::vector<lint::Finding> Recorded = std::exchange(Findings, {});
    Counts.Baselined = Recorded.size();
    return report([&] {
      return lint::Baseline::write(Options.NewBaselinePath, Recorded,
                                   Loaded.Prog);
    });
  }
  Counts.Fixable = count_if(
      Findings, [](const lint::Finding &Found) { return bool(Found.Fix); });
  return report();
}

Expected<ExitStatus> LintRun::run(SessionOptions Sources) {
  if (Error Err = open(std::move(Sources)))
    return Err;
  checkAndWarn();
  // A failure promises that no file has changed, so nothing is fixed or
  // recorded.
  if (!Loaded.unreadFiles().empty())
    return joinErrors(report(),
                      failure("not every file could be read; give it its "
                              "flags, or exclude it in the settings"));
  if (!Options.BuildStep.empty())
    if (Error Err = writeDepfile())
      return Err;
  if (Error Err = Options.Fix ? fix() : recordAndReport())
    return Err;
  return Findings.empty() ? ExitStatus::Done : ExitStatus::Findings;
}

Expected<ExitStatus> runLint(SessionOptions Sources,
                             const LintOptions &Options) {
  auto Run = std::make_unique<LintRun>(Options);
  Expected<ExitStatus> Status = Run->run(std::move(Sources));
  // To free a large program takes seconds, and the process is about to end.
  BuryPointer(std::move(Run));
  return Status;
}

} // namespace memshift
