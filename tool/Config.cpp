//===- Config.cpp - The config command ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Command.h"
#include "Frontend/Commands/Toolchain.h"
#include "Support/Failure.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  cl::opt<bool> CompilerFlags(
      "cflags", cl::desc("The compiler flags that find the runtime's headers"),
      Line.Output);
  if (Error Err = Line.parse())
    return Err;
  if (!CompilerFlags)
    return failure("nothing to print; give --cflags");
  if (Error Err = checkRuntime())
    return Err;
  outs() << "-I";
  // As pkg-config does, for the shell that runs a Makefile's recipe.
  for (char C : runtimeIncludeFolder()) {
    bool IsPlain = isAlnum(C) || !isASCII(C) || StringRef("/._-+").contains(C);
    outs() << (IsPlain ? "" : "\\") << C;
  }
  outs() << '\n';
  if (Error Err = flushOutput())
    return Err;
  return ExitStatus::Done;
}

const Command ConfigCommand{"config",
                            "Print what a build of rewritten code needs",
                            R"(
EXAMPLES:
  nvcc $(memshift config --cflags) converted/saxpy.cu
)",
                            run};

} // namespace memshift
