//===- Prefetch.cpp - memshift prefetch -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Prefetch/Prefetch.h"
#include "Rewriting.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  RewriteFlags Flags(Line);
  SizeFlag MinBytes("min-bytes", cl::value_desc("SIZE"),
                    cl::desc("Leave smaller buffers alone (default: 64KiB)"),
                    Line.Behaviour);
  cl::opt<bool> NoRuntime("no-runtime",
                          cl::desc("Write calls that need no memshift header"),
                          Line.Behaviour);
  cl::opt<bool> Advise(
      "advise", cl::desc("Also add cudaMemAdvise where the uses support it"),
      Line.Behaviour);
  cl::opt<bool> Upgrade(
      "upgrade",
      cl::desc("Also make existing hints compile on both CUDA 12 and 13"),
      Line.Behaviour);
  if (Error Err = Flags.parse())
    return Err;

  PrefetchOptions Options{Flags.options(NoRuntime)};
  Options.Advise = Advise;
  Options.Upgrade = Upgrade;
  return runRewrite(
      Flags, {"prefetch", "prefetched"}, [&](const Session &Loaded) {
        Options.MinBytes = valueOr(MinBytes, Loaded.Chosen.MinBytes);
        return insertPrefetches(Loaded.Prog, Options, Loaded);
      });
}

const Command PrefetchCommand{
    "prefetch", "Move managed memory to where it is needed, ahead of its use",
    R"(
Without -i or -o, the changes are printed as a diff for `git apply`.

EXAMPLES:
  memshift prefetch saxpy.cu
  memshift prefetch -i --min-bytes=1MiB src -- -Iinclude
  memshift prefetch -i --advise --upgrade -p build
)",
    run};

} // namespace memshift
