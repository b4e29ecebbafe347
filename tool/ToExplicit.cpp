//===- ToExplicit.cpp - memshift to-explicit ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/ToExplicit.h"
#include "Rewriting.h"
#include "Support/Failure.h"
#include "Transform/Pitch/Pitch.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  RewriteFlags Flags(Line);
  Flags.Strict.setDescription(
      "Refuse buffers that inactive #if branches use; exit 1 on any refusal");
  cl::opt<bool> NoRuntime(
      "no-runtime",
      cl::desc("Write only plain code that needs no memshift header"),
      Line.Behaviour);
  cl::opt<Style> Spelling(
      "style", cl::desc("How copies are written"),
      cl::values(
          clEnumValN(Style::Auto, "auto",
                     "Plain where provable, else tracked (default)"),
          clEnumValN(Style::Plain, "plain",
                     "cudaMalloc and cudaMemcpy, or refuse"),
          clEnumValN(Style::Tracked, "tracked",
                     "Calls to the runtime, which copies what is stale")),
      Line.Behaviour);
  cl::opt<bool> Pitch(
      "pitch", cl::desc("Also pitch the 2D and 3D arrays that become plain"),
      Line.Behaviour);
  cl::opt<bool> Pool("pool",
                     cl::desc("Take device memory from the stream-ordered "
                              "pool, for programs that allocate in loops"),
                     Line.Behaviour);
  cl::opt<bool> NoPageableAccess(
      "no-pageable-access",
      cl::desc("Promise that no kernel uses memory from malloc or new"),
      Line.Behaviour);
  if (Error Err = Flags.parse())
    return Err;
  if (NoRuntime && Spelling == Style::Tracked)
    return failure("--style=tracked needs the runtime; leave out --no-runtime");

  if (Pitch && Spelling == Style::Tracked)
    return failure("--pitch needs plain code; leave out --style=tracked");

  if (Pool && (Pitch || NoRuntime || Spelling == Style::Plain))
    return failure("--pool needs tracked code; leave out --pitch, --no-runtime "
                   "and --style=plain");

  const ToExplicitOptions Options{
      Flags.options(NoRuntime), NoRuntime ? Style::Plain : Spelling,
      /*PrefersPlain=*/Pitch, Pool, NoPageableAccess};
  return runRewrite(
      Flags, {"convert", "converted"},
      [&](const Session &Loaded) -> Expected<Rewrite> {
        Expected<Rewrite> Result = toExplicit(Loaded.Prog, Options, Loaded);
        if (Result && Pitch && !Result->Files.empty())
          if (Error Err = pitchResult(
                  Loaded.Prog, *Result,
                  {NoRuntime, Flags.WholeProgram, Flags.Strict}, Loaded))
            return Err;
        return Result;
      });
}

const Command ToExplicitCommand{
    "to-explicit",
    "Turn managed memory into host and device memory with copies",
    R"(
Without -i or -o, the changes are printed as a diff for `git apply`. A buffer
that cannot be converted safely stays as it is, with a warning that says why.

EXAMPLES:
  memshift to-explicit saxpy.cu
  memshift to-explicit -i src -- -Iinclude -DUSE_MANAGED
  memshift to-explicit -o converted -p build
)",
    run};

} // namespace memshift
