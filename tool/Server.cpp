//===- Server.cpp - memshift server ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Server/Server.h"
#include "Input.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  InputFlags Flags(Line);
  cl::opt<std::string> BaselinePath(
      "baseline", cl::value_desc("FILE"),
      cl::desc("Report only findings that FILE does not record"), Line.Input);
  // VS Code's client adds this to any server's command.
  cl::opt<bool> Stdio("stdio", cl::Hidden, Line.Output);
  if (Error Err = Flags.parse())
    return Err;
  if (Error Err = checkOnePath(BaselinePath, "file"))
    return Err;

  Expected<bool> WasShutDown =
      serve(Flags.session(), {.WholeProgram = Flags.WholeProgram,
                              .BaselinePath = BaselinePath,
                              .Version = MEMSHIFT_VERSION});
  if (!WasShutDown)
    return WasShutDown.takeError();
  // The protocol asks for these two.
  return *WasShutDown ? ExitStatus::Done : ExitStatus::Findings;
}

const Command ServerCommand{
    "server",
    "Give an editor findings, fixes and rewrites, as a language server",
    R"(
An editor starts this, and speaks LSP on standard input and output. Without
FILEs or -p, a file's program is that of the nearest compile_commands.json that
has it, or else its folder. The editor makes the edits: no source is written.

EXAMPLES:
  memshift server
  memshift server -p build
  memshift server src -- -Iinclude -DUSE_MANAGED
)",
    run};

} // namespace memshift
