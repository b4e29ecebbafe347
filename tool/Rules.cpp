//===- Rules.cpp - memshift rules -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Command.h"
#include "Lint/Registry.h"
#include "Report/Json.h"
#include "Report/Text.h"
#include "Settings/RuleChoice.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  enum class Format : uint8_t { Text, Json };
  cl::opt<std::string> Name(cl::Positional, cl::desc("[NAME]"), Line.Input);
  cl::opt<Format> Output(
      "format", cl::desc("What standard output holds"),
      cl::values(clEnumValN(Format::Text, "text", "Plain text (default)"),
                 clEnumValN(Format::Json, "json", "One JSON object")),
      Line.Output);
  if (Error Err = Line.parse())
    return Err;

  std::vector<RuleText> Rules;
  for (const lint::Rule *Rule : lint::allRules())
    if (!Name.getNumOccurrences() || Rule->Name == Name)
      Rules.push_back(lint::textOf(Rule));
  if (Rules.empty())
    return unknownRule(Name, lint::ruleNames());
  if (Output == Format::Json)
    printRulesJson(Rules, outs());
  else if (Name.empty())
    printRuleList(Rules, outs());
  else
    printRule(Rules.front(), outs());
  if (Error Err = flushOutput())
    return Err;
  return ExitStatus::Done;
}

const Command RulesCommand{"rules", "List the rules of lint, or explain one",
                           R"(
EXAMPLES:
  memshift rules
  memshift rules mismatched-free
)",
                           run};

} // namespace memshift
