//===- Lint.cpp - memshift lint -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Driver/LintRun.h"
#include "Input.h"
#include "Lint/Registry.h"
#include "Support/Failure.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  using Format = LintOptions::Format;
  InputFlags Flags(Line);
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

  LintOptions Options{.WholeProgram = Flags.WholeProgram,
                      .MinBytes = valueOr(MinBytes, std::optional<int64_t>()),
                      .Pedantic = valueOr(Pedantic, std::optional<bool>()),
                      .BaselinePath = BaselinePath,
                      .Output = Output,
                      .Fix = Fix,
                      .ExportPath = ExportPath,
                      .NewBaselinePath = NewBaselinePath,
                      .BuildStep = BuildStep,
                      .Version = MEMSHIFT_VERSION};
  if (Error Err = Options.Rules.set(RuleList, lint::ruleNames()))
    return Err;
  return runLint(Flags.session(), Options);
}

const Command LintCommand{"lint", "Report slow and wrong uses of GPU memory",
                          R"(
Findings go to standard error, and make the exit status 1. `memshift rules`
lists the rules. A comment `// NOLINT(RULE)` silences one on its line.

EXAMPLES:
  memshift lint saxpy.cu
  memshift lint --fix --rules=unprefetched-launch src -- -Iinclude
  memshift lint --write-baseline=lint-baseline.json -p build
  memshift lint --baseline=lint-baseline.json --format=github -p build
)",
                          run};

} // namespace memshift
