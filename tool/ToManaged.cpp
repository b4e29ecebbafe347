//===- ToManaged.cpp - memshift to-managed --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/ToManaged.h"
#include "Rewriting.h"
#include "Support/Failure.h"

using namespace llvm;

namespace memshift {

static Expected<ExitStatus> run(CommandLine &Line) {
  RewriteFlags Flags(Line);
  Flags.Tracks = TrackedMemory::Explicit;
  Flags.Strict.setDescription(
      "Merge no buffers that inactive #if branches use; exit 1 on any refusal");
  cl::opt<Allocator> From(
      "allocator", cl::desc("Where the memory comes from"),
      cl::values(clEnumValN(Allocator::Managed, "managed",
                            "cudaMallocManaged (default)"),
                 clEnumValN(Allocator::System, "system",
                            "malloc, for devices that can use its memory")),
      Line.Behaviour);
  cl::opt<bool> NoPrefetch("no-prefetch",
                           cl::desc("Put no prefetches in the place of copies"),
                           Line.Behaviour);
  cl::opt<bool> NoRuntime(
      "no-runtime", cl::desc("Write prefetches that need no memshift header"),
      Line.Behaviour);
  SizeFlag MinBytes("min-bytes", cl::value_desc("SIZE"),
                    cl::desc("Prefetch no smaller buffers (default: 64KiB)"),
                    Line.Behaviour);
  if (Error Err = Flags.parse())
    return Err;
  if (NoRuntime && From == Allocator::System)
    return failure(
        "--allocator=system needs the runtime; leave out --no-runtime");

  ToManagedOptions Options{Flags.options(NoRuntime), From, NoPrefetch};
  return runRewrite(
      Flags, {"convert", "converted"}, [&](const Session &Loaded) {
        Options.MinBytes = valueOr(MinBytes, Loaded.Chosen.MinBytes);
        return toManaged(Loaded.Prog, Options, Loaded);
      });
}

const Command ToManagedCommand{
    "to-managed", "Turn host and device memory with copies into managed memory",
    R"(
Without -i or -o, the changes are printed as a diff for `git apply`. A device
buffer is merged with its host twin where their contents never differ. Otherwise
it keeps its copies, with a note that says why.

EXAMPLES:
  memshift to-managed saxpy.cu
  memshift to-managed -i --no-prefetch src -- -Iinclude
  memshift to-managed -o converted --allocator=system -p build
)",
    run};

} // namespace memshift
