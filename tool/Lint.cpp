//===- Lint.cpp - memshift lint -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Build/StepFolder.h"
#include "Edit/Writer.h"
#include "Frontend/Parse/ParseContext.h"
#include "Input.h"
#include "Lint/Baseline.h"
#include "Lint/Context.h"
#include "Lint/ExportFixes.h"
#include "Lint/Findings.h"
#include "Lint/KeptFindings.h"
#include "Lint/Nolint.h"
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

enum class Format : uint8_t { Text, Json, Sarif, GitHub };

class Linter {
public:
  explicit Linter(CommandLine &Line) : Line(Line) {}

  Expected<ExitStatus> run();

private:
  Error prepare();
  std::vector<lint::Finding> findAll();
  void check();
  lint::FixPlan planFixes() const;
  Error fix();
  Error reportAfterFixes();
  Error report(function_ref<Error()> Record = nullptr) const;
  Error writeDepfile() const;
  Error recordAndReport();

  CommandLine &Line;
  InputFlags Flags{Line};
  cl::opt<std::string> BaselinePath{
      "baseline", cl::value_desc("FILE"),
      cl::desc("Report only findings that FILE does not record"), Line.Input};
  cl::opt<Format> Output{
      "format", cl::desc("What standard output holds"),
      cl::values(
          clEnumValN(Format::Text, "text", "Nothing (default)"),
          clEnumValN(Format::Json, "json", "One JSON object"),
          clEnumValN(Format::Sarif, "sarif", "A SARIF 2.1.0 log"),
          clEnumValN(Format::GitHub, "github", "GitHub Actions annotations")),
      Line.Output};
  cl::opt<bool> Fix{"fix", cl::desc("Make the fixes, and report what remains"),
                    Line.Output};
  cl::opt<std::string> ExportPath{
      "export-fixes", cl::value_desc("FILE"),
      cl::desc("Write the fixes for clang-apply-replacements"), Line.Output};
  cl::opt<std::string> NewBaselinePath{
      "write-baseline", cl::value_desc("FILE"),
      cl::desc("Record the findings for --baseline, and exit 0"), Line.Output};
  cl::opt<std::string> BuildStep{
      "cmake-step", cl::Hidden, cl::value_desc("DIR"),
      cl::desc("List the inputs for memshift_lint()"), Line.Output};
  cl::list<std::string> RuleList{
      "rules", cl::CommaSeparated, cl::value_desc("A,B,-C"),
      cl::desc("Run only A and B; -C alone leaves out C"), Line.Behaviour};
  SizeFlag MinBytes{
      "min-bytes", cl::value_desc("SIZE"),
      cl::desc("Smaller buffers need no prefetch (default: 64KiB)"),
      Line.Behaviour};
  cl::opt<bool> Pedantic{
      "pedantic", cl::desc("Also report pointers that may not be managed"),
      Line.Behaviour};

  Input Loaded;
  std::vector<const lint::Rule *> Rules;
  lint::Baseline Known;
  /// The fixes of Findings refer to it.
  std::optional<lint::Context> Shared;
  std::vector<lint::Finding> Findings;
  Tally Counts;
};

} // namespace

/// What is quick to check comes before the parse.
Error Linter::prepare() {
  if (Error Err = Flags.parse())
    return Err;
  for (const auto *Flag : {&BaselinePath, &NewBaselinePath, &ExportPath})
    if (Error Err = checkOnePath(*Flag, "file"))
      return Err;
  if (Fix && !ExportPath.empty())
    return failure("--fix and --export-fixes would make each fix twice; give "
                   "one of them");
  if (!NewBaselinePath.empty() &&
      (Fix || !ExportPath.empty() || !BaselinePath.empty()))
    return failure("--write-baseline only records; leave out --baseline, --fix "
                   "and --export-fixes");
  RuleChoice Asked;
  if (Error Err = Asked.set(RuleList, lint::ruleNames()))
    return Err;
  if (!BaselinePath.empty())
    if (Error Err = lint::Baseline::read(BaselinePath).moveInto(Known))
      return Err;

  // Findings are about the build that was given.
  Flags.ReadsDebugBuild = false;
  if (Error Err = Flags.load().moveInto(Loaded))
    return Err;
  Settings &Chosen = Loaded.Chosen;
  Chosen.Rules.overrideWith(Asked);
  Chosen.MinBytes = valueOr(MinBytes, Chosen.MinBytes);
  Chosen.Pedantic = valueOr(Pedantic, Chosen.Pedantic);
  for (const lint::Rule *Rule : lint::allRules())
    if (Chosen.Rules.isOn(Rule->Name))
      Rules.push_back(Rule);
  if (Rules.empty())
    return failure("every rule is off; turn one on with --rules or in the "
                   "settings");
  return Error::success();
}

std::vector<lint::Finding> Linter::findAll() {
  const lint::RuleOptions Options{.MinBytes = Loaded.Chosen.MinBytes,
                                  .Pedantic = Loaded.Chosen.Pedantic};
  auto Analyse = [&] {
    return lint::runRules(
        Rules, Shared.emplace(Loaded.Prog, Flags.WholeProgram, Options));
  };
  Cache &Kept = Loaded.Context->Kept;
  if (!Kept.isOn() || Fix || !ExportPath.empty())
    return Analyse();
  const lint::KeptFindings Entry(Kept, Loaded.Prog, Flags.WholeProgram, Options,
                                 Rules);
  if (std::optional<std::vector<lint::Finding>> Earlier = Entry.find())
    return std::move(*Earlier);
  std::vector<lint::Finding> Found = Analyse();
  Entry.store(Found);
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

/// Where code hosts take paths from.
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
  switch (Output.getValue()) {
  case Format::Text:
    break;
  case Format::Json:
    printFindingsJson(Shown, Counts, FromHere, outs());
    break;
  case Format::Sarif:
    printSarif(Shown, to_vector(map_range(Rules, lint::textOf)),
               MEMSHIFT_VERSION, FromRoot, outs());
    break;
  case Format::GitHub:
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
  return Error::success();
}

Error Linter::writeDepfile() const {
  std::vector<std::string> Inputs = {Loaded.Chosen.Path, BaselinePath};
  for (const SourceFile &File : Loaded.Prog.Files)
    Inputs.push_back(File.Path);
  return StepFolder(BuildStep).writeDepfile(Inputs);
}

Error Linter::recordAndReport() {
  if (!ExportPath.empty()) {
    lint::FixPlan Plan = planFixes();
    printWarnings(Plan.Dropped, SourceMap(Loaded.Prog.Files, workingFolder()),
                  errs());
    Counts.Fixable = Plan.Taken.size();
    return report([&] {
      return lint::exportFixes(ExportPath, Findings, Plan, Loaded.Prog);
    });
  }
  if (!NewBaselinePath.empty()) {
    const std::vector<lint::Finding> Recorded = std::exchange(Findings, {});
    Counts.Baselined = Recorded.size();
    return report([&] {
      return lint::Baseline::write(NewBaselinePath, Recorded, Loaded.Prog);
    });
  }
  Counts.Fixable = count_if(
      Findings, [](const lint::Finding &Found) { return bool(Found.Fix); });
  return report();
}

Expected<ExitStatus> Linter::run() {
  if (Error Err = prepare())
    return Err;
  check();
  if (!BuildStep.empty())
    if (Error Err = writeDepfile())
      return Err;
  if (Error Err = Fix ? fix() : recordAndReport())
    return Err;
  return Findings.empty() ? ExitStatus::Done : ExitStatus::Findings;
}

static Expected<ExitStatus> runLint(CommandLine &Line) {
  auto Run = std::make_unique<Linter>(Line);
  Expected<ExitStatus> Status = Run->run();
  // To free a large program takes seconds, and the process is about to end.
  BuryPointer(std::move(Run));
  return Status;
}

const Command LintCommand{"lint",
                          "Report slow and wrong uses of managed memory", R"(
Findings go to standard error, and make the exit status 1. `memshift rules`
lists the rules. A comment `// NOLINT(RULE)` silences one on its line.

EXAMPLES:
  memshift lint saxpy.cu
  memshift lint --fix --rules=unprefetched-launch src -- -Iinclude
  memshift lint --write-baseline=lint-baseline.json -p build
  memshift lint --baseline=lint-baseline.json --format=github -p build
)",
                          runLint};

} // namespace memshift
