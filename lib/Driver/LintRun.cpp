//===- LintRun.cpp - Finds, filters, fixes and reports --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Driver/LintRun.h"
#include "Build/StepFolder.h"
#include "Edit/Writer.h"
#include "Frontend/Parse/ParseContext.h"
#include "Lint/Baseline.h"
#include "Lint/Context.h"
#include "Lint/ExportFixes.h"
#include "Lint/Findings.h"
#include "Lint/Nolint.h"
#include "Lint/Registry.h"
#include "Model/Serialize.h"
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

class Linter {
public:
  explicit Linter(const LintOptions &Options) : Options(Options) {}

  Expected<ExitStatus> run(SessionOptions Sources);

private:
  Error prepare(SessionOptions Sources);
  std::vector<lint::Finding> findAll();
  void check();
  lint::FixPlan planFixes() const;
  Error fix();
  Error reportAfterFixes();
  Error report(function_ref<Error()> Record = nullptr) const;
  Error writeDepfile() const;
  Error recordAndReport();

  const LintOptions &Options;
  Session Loaded;
  std::vector<const lint::Rule *> Rules;
  lint::Baseline Known;
  /// The fixes of Findings refer to it.
  std::optional<lint::Context> Shared;
  std::vector<lint::Finding> Findings;
  Tally Counts;
};

} // namespace

Error Linter::prepare(SessionOptions Sources) {
  if (!Options.BaselinePath.empty())
    if (Error Err = lint::Baseline::read(Options.BaselinePath).moveInto(Known))
      return Err;
  // Findings are about the build that was given.
  Sources.ReadsDebugBuild = false;
  Sources.NeedsAllFlags = false;
  if (Error Err = Session::open(Sources).moveInto(Loaded))
    return Err;
  Settings &Chosen = Loaded.Chosen;
  Chosen.Rules.overrideWith(Options.Rules);
  Chosen.MinBytes = Options.MinBytes.value_or(Chosen.MinBytes);
  Chosen.Pedantic = Options.Pedantic.value_or(Chosen.Pedantic);
  for (const lint::Rule *Rule : lint::allRules())
    if (Chosen.Rules.isOn(Rule->Name, Rule->IsOnByDefault))
      Rules.push_back(Rule);
  if (Rules.empty())
    return failure("every rule is off; turn one on with --rules or in the "
                   "settings");
  return Error::success();
}

std::vector<lint::Finding> Linter::findAll() {
  const lint::RuleOptions Tuning{.MinBytes = Loaded.Chosen.MinBytes,
                                 .Pedantic = Loaded.Chosen.Pedantic};
  auto Analyse = [&] {
    return lint::runRules(
        Rules, Shared.emplace(Loaded.Prog, Options.WholeProgram, Tuning));
  };
  // Of a fix, the cache keeps only that there is one.
  using Entry = std::vector<std::pair<Diagnostic, bool>>;
  Cache &Kept = Loaded.Context->Kept;
  if (!Kept.isOn() || Options.Fix || !Options.ExportPath.empty())
    return Analyse();
  // The key is all that the rules can see, so they must not look at the disk.
  Cache::Key Name = Kept.key("findings");
  Name.add(digestOf(serialize(Loaded.Prog)))
      .add(serialize(std::pair(Options.WholeProgram, Tuning)));
  for (const lint::Rule *Each : Rules)
    Name.add(Each->Name);

  FileCache NoFiles;
  std::vector<lint::Finding> Found;
  const std::optional<Cache::Hit> Hit = Kept.find(Name, NoFiles);
  if (auto Earlier = Hit ? deserialize<Entry>(Hit->Payload) : std::nullopt) {
    for (auto &[Shown, HasFix] : *Earlier) {
      Found.push_back({std::move(Shown)});
      if (HasFix)
        Found.back().Fix = [](EditSet &) {
          report_fatal_error("a fix was not kept");
        };
    }
    return Found;
  }
  Found = Analyse();
  Entry Stored;
  for (const lint::Finding &Each : Found)
    Stored.emplace_back(Each, bool(Each.Fix));
  Kept.store(Name, {}, NoFiles, serialize(Stored));
  return Found;
}

void Linter::check() {
  const Program &Prog = Loaded.Prog;
  Findings = findAll();
  Loaded.eraseProgress();
  std::erase_if(Findings, [&](const lint::Finding &Found) {
    if (Found.Rule.empty())
      printWarnings(Found, SourceMap(Prog.Files, workingFolder()), errs());
    return Found.Rule.empty();
  });
  Counts.Excluded = std::erase_if(Findings, [&](const lint::Finding &Found) {
    return Found.Loc && Loaded.Chosen.excludes(Prog.Files[Found.Loc.File].Path);
  });
  Counts.Suppressed = lint::dropSuppressed(Findings, Prog.Files);
  Counts.Baselined = Known.dropKnown(Findings, Prog);
}

lint::FixPlan Linter::planFixes() const {
  lint::FixPlan Plan = lint::planFixes(
      Findings, Loaded.Prog,
      [&](StringRef Path) { return Loaded.Chosen.excludes(Path); }, Loaded);
  Loaded.eraseProgress();
  return Plan;
}

Error Linter::fix() {
  lint::FixPlan Plan = planFixes();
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
Error Linter::reportAfterFixes() {
  Findings.clear();
  Shared.reset();
  if (Error Err = Loaded.parse()) {
    Loaded.eraseProgress();
    errs() << toString(std::move(Err));
    return failure("with the fixes, the program no longer parses");
  }
  check();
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
Error Linter::report(function_ref<Error()> Record) const {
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

Error Linter::writeDepfile() const {
  std::vector<std::string> Inputs = {Loaded.Chosen.Path, Options.BaselinePath};
  for (const SourceFile &File : Loaded.Prog.Files)
    Inputs.push_back(File.Path);
  return StepFolder(Options.BuildStep).writeDepfile(Inputs);
}

Error Linter::recordAndReport() {
  if (!Options.ExportPath.empty()) {
    lint::FixPlan Plan = planFixes();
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

Expected<ExitStatus> Linter::run(SessionOptions Sources) {
  if (Error Err = prepare(std::move(Sources)))
    return Err;
  check();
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
  auto Run = std::make_unique<Linter>(Options);
  Expected<ExitStatus> Status = Run->run(std::move(Sources));
  // To free a large program takes seconds, and the process is about to end.
  BuryPointer(std::move(Run));
  return Status;
}

} // namespace memshift
