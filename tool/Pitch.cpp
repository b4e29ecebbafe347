//===- Pitch.cpp - memshift pitch -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Pitch/Pitch.h"
#include "Rewriting.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  RewriteFlags Flags(Line);
  Flags.Tracks = TrackedMemory::Explicit;
  Flags.Strict.setDescription(
      "Refuse arrays that inactive #if branches use; exit 1 on any refusal");
  cl::opt<bool> NoRuntime(
      "no-runtime",
      cl::desc("Write plain row pointers, which need no memshift header"),
      Line.Behaviour);
  if (Error Err = Flags.parse())
    return Err;

  return runRewrite(Flags, {"pitch", "pitched"}, [&](const Session &Loaded) {
    return pitchArrays(Loaded.Prog, Flags.options(NoRuntime), Loaded);
  });
}

const Command PitchCommand{
    "pitch", "Give the rows of flat 2D and 3D device arrays a pitch",
    R"(
Without -i or -o, the changes are printed as a diff for `git apply`. An array is
converted in all its uses, or stays as it is with a message that says why. A
comment `// memshift: width=W` at an allocation states a width in elements.

EXAMPLES:
  memshift pitch stencil.cu
  memshift pitch -i --no-runtime src -- -Iinclude
)",
    run};

} // namespace memshift
