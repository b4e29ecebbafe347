//===- Main.cpp - The memshift command ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Options.h"
#include "Report/Text.h"
#include "Run.h"
#include "Support/Paths.h"
#include "Transform/ToExplicit/ToExplicit.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace memshift;

static Expected<ExitStatus> run(int Argc, const char *const *Argv) {
  Expected<Options> Chosen = parseCommandLine(Argc, Argv);
  if (!Chosen)
    return Chosen.takeError();
  return runRewrite(Chosen->Common,
                    [&](const Program &Prog, SyntaxCheck Check) {
                      return toExplicit(Prog, Chosen->ToExplicit, Check);
                    });
}

int main(int Argc, const char **Argv) {
  InitLLVM Init(Argc, Argv);
  setBugReportMsg("memshift crashed. Please report it, with the input and the "
                  "lines below.\n");
  bool WantsColour = sys::Process::GetEnv("NO_COLOR").value_or("").empty();
  for (raw_fd_ostream *Stream : {&outs(), &errs()})
    Stream->enable_colors(WantsColour && Stream->has_colors());

  Expected<ExitStatus> Status = run(Argc, Argv);
  if (Status)
    return static_cast<int>(*Status);
  printFailure(toString(Status.takeError()), workingFolder(), errs());
  return static_cast<int>(ExitStatus::Failed);
}
