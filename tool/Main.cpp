//===- Main.cpp - The memshift command ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Command.h"
#include "Frontend/Parse/Limits.h"
#include "Report/Text.h"
#include "Support/Crash.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Support/Suggestion.h"
#include "clang/Basic/Version.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/TimeProfiler.h"
#include <csignal>

using namespace llvm;
using namespace memshift;

static constexpr const Command *Commands[] = {
    &ToExplicitCommand,  &ToManagedCommand,   &PrefetchCommand, &PitchCommand,
    &ExplainCommand,     &VerifyCommand,      &LintCommand,     &ServerCommand,
    &RulesCommand,       &ConfigCommand,      &RuntimeCommand,  &HeadersCommand,
    &CMakeSelectCommand, &CMakeCompileCommand};

static void printHelp(raw_ostream &OS) {
  OS << R"(memshift rewrites and checks the memory code of CUDA and HIP programs.

USAGE: memshift COMMAND [options] FILE... [-- COMPILER FLAGS]

COMMANDS:
)";
  for (const Command *Each : Commands)
    if (!Each->Summary.empty())
      OS << "  " << left_justify(Each->Name, 13) << Each->Summary << '\n';
  OS << R"(
The files together are one program. A folder stands for the sources in it.
Flags for nvcc, hipcc or a host compiler follow `--`.

`memshift COMMAND --help` gives a command's options and examples.

EXAMPLES:
  memshift to-explicit main.cu kernels.cu -- -Iinclude
  memshift prefetch -i src
  memshift lint -p build

EXIT STATUS:
  0  done, even if buffers were refused
  1  lint has findings, verify has a difference, or --strict has a refusal
  2  could not do the job
)";
}

static Expected<ExitStatus> run(const Command &Chosen,
                                ArrayRef<const char *> Arguments) {
  CommandLine Line(Chosen, Arguments);
  Expected<ExitStatus> Status = Chosen.Run(Line);
  // The work is done by now, so a lost trace does not change the status.
  if (timeTraceProfilerEnabled()) {
    if (Error Err = timeTraceProfilerWrite(Line.TimeTrace, ""))
      printNote("no time trace: " + toString(std::move(Err)), errs());
    timeTraceProfilerCleanup();
  }
  return Status;
}

static Expected<ExitStatus> run(ArrayRef<const char *> Arguments) {
  auto Own = Arguments.take_until([](StringRef Word) { return Word == "--"; });
  StringRef First = Own.empty() ? "" : Own.front();
  if (First.ltrim('-') == "version" ||
      is_contained(Own, StringRef("--version"))) {
    outs() << "memshift " MEMSHIFT_VERSION " (Clang " CLANG_VERSION_STRING
              ")\n";
    return ExitStatus::Done;
  }
  if (First == "help" && Own.size() > 1)
    return run({Own[1], "--help"});
  if (is_contained({"h", "help"}, First.ltrim('-'))) {
    printHelp(outs());
    return ExitStatus::Done;
  }
  for (const Command *Each : Commands)
    if (First == Each->Name)
      return run(*Each, Arguments);
  StringRef HowToFix = "'memshift --help' lists them";
  if (First.empty())
    return failure("no command; " + HowToFix);
  std::vector<StringRef> Names;
  for (const Command *Each : Commands)
    if (!Each->Summary.empty())
      Names.push_back(Each->Name);
  return failure("'" + First + "' is not a command; " +
                 suggest(First, Names, HowToFix));
}

int main(int Argc, const char **Argv) {
  InitLLVM Init(Argc, Argv);
  setBugReportMsg("Please report this, with the input and the lines below.\n");
  enlargeStacks();
  exitOnCrash(static_cast<int>(ExitStatus::Failed));
  // A limit on the size of files then gives an error, as a full disk does.
  // Unlike SIG_IGN, a handler is not passed on to other programs.
  std::ignore = std::signal(SIGXFSZ, [](int) {});
  bool WantsColour = sys::Process::GetEnv("NO_COLOR").value_or("").empty();
  for (raw_fd_ostream *Stream : {&outs(), &errs()})
    Stream->enable_colors(WantsColour && Stream->has_colors());

  Expected<ExitStatus> Status = run(ArrayRef(Argv, Argc).drop_front());
  const ExitStatus Ending = Status ? *Status : ExitStatus::Failed;
  if (!Status)
    printFailure(toString(Status.takeError()), workingFolder(), errs());
  // A message that was lost does not undo the work, and must not end in a
  // crash.
  errs().clear_error();
  return static_cast<int>(Ending);
}
