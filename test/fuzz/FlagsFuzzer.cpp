//===- FlagsFuzzer.cpp - Compiler flags and options files -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Commands/CompilerFlags.h"
#include "Fuzzing.h"

void memshift::fuzz(llvm::StringRef Input) {
  // An input must not lead to the machine's files, or the run would not repeat.
  std::string Text = Input.str();
  std::ranges::replace(Text, '/', '_');
  const std::string File = fileHolding(Text);
  for (Compiler Driver : {Compiler::Nvcc, Compiler::Host}) {
    CompilerFlags Flags{Driver};
    expectMessage(readFlags({"@" + File}, "/nowhere", Flags));
    for (const IncludeFolder &Folder : Flags.Includes)
      if (!Folder.Path.starts_with("/nowhere"))
        std::abort();
  }
}
