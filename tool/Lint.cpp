//===- Lint.cpp - memshift lint -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Input.h"
#include "Lint/Context.h"
#include "Lint/Findings.h"
#include "Lint/Registry.h"
#include "Report/Json.h"
#include "Report/Text.h"
#include "Support/Paths.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  enum class Format : uint8_t { Text, Json };
  InputFlags Flags(Line);
  cl::opt<Format> Output(
      "format", cl::desc("What standard output holds"),
      cl::values(clEnumValN(Format::Text, "text", "Nothing (default)"),
                 clEnumValN(Format::Json, "json", "One JSON object")),
      Line.Output);
  SizeFlag MinBytes(
      "min-bytes", cl::value_desc("SIZE"),
      cl::desc("Smaller buffers need no prefetch (default: 64KiB)"),
      Line.Behaviour);
  cl::opt<bool> Pedantic(
      "pedantic", cl::desc("Also report pointers that may not be managed"),
      Line.Behaviour);
  if (Error Err = Flags.parse())
    return Err;
  Expected<Input> Loaded = Flags.load();
  if (!Loaded)
    return Loaded.takeError();

  lint::RuleOptions Options{.Pedantic = Pedantic};
  if (MinBytes.getNumOccurrences())
    Options.MinBytes = MinBytes;
  lint::Context Shared(Loaded->Prog, Flags.WholeProgram, Options);
  SourceMap Map(Loaded->Prog.Files, workingFolder());
  std::vector<Diagnostic> Findings;
  append_range(Findings, lint::runRules(lint::allRules(), Shared));
  printWarnings(Findings, Map, errs());
  if (Output == Format::Json)
    printFindingsJson(Findings, Map, outs());
  if (Error Err = flushOutput())
    return Err;
  return Findings.empty() ? ExitStatus::Done : ExitStatus::Findings;
}

const Command LintCommand{"lint",
                          "Report slow and wrong uses of managed memory", R"(
EXAMPLES:
  memshift lint saxpy.cu
)",
                          run};

} // namespace memshift
