//===- DatabaseFuzzer.cpp - compile_commands.json -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Commands/CompileCommands.h"
#include "Fuzzing.h"

void memshift::fuzz(llvm::StringRef Input) {
  auto Commands = readCompileCommands(fileHolding(Input));
  if (!Commands)
    return expectMessage(Commands.takeError());
  for (const CompileCommand &Command : *Commands)
    if (!Command.File.starts_with("/") || !Command.Directory.starts_with("/"))
      std::abort();
}
