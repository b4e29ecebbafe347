//===- Rules.cpp - memshift rules -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Command.h"
#include "Lint/Registry.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  if (Error Err = Line.parse())
    return Err;
  for (const lint::Rule *Rule : lint::allRules())
    outs() << left_justify(Rule->Name, 28) << Rule->Summary << '\n';
  if (Error Err = flushOutput())
    return Err;
  return ExitStatus::Done;
}

const Command RulesCommand{"rules", "List the rules of lint, or explain one",
                           R"(
EXAMPLES:
  memshift rules
)",
                           run};

} // namespace memshift
