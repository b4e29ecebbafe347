//===- KernelOutOfBounds.cpp - A launch that runs past a block ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Trace/Bounds.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

static std::vector<Finding> check(Context &Shared) {
  const Program &Prog = Shared.Facts.Prog;
  Faults Found(Prog, Shared.trace());
  for (const Use &U : Shared.trace().Uses) {
    const std::optional<Overrun> Past =
        U.K == Use::Kernel ? overrunOf(U) : std::nullopt;
    // size-mismatch reports an allocation that lacks its sizeof.
    if (Past && !lacksSizeof(*U.In, *Past, constantValue(U.Bytes).value_or(0)))
      Found.add(U, std::string("this kernel ") +
                       (writes(U.How) ? "writes" : "reads") +
                       " past the end of " + nameOf(Prog, U) + ": " +
                       describe(*Past));
  }
  return Found.take();
}

extern const Rule KernelOutOfBounds{
    "kernel-out-of-bounds", "A kernel runs past the end of its memory",
    "Blocks are padded and lie side by side, so the access seldom fails, and "
    "may change other data. Test the index in the kernel, or make the grid and "
    "the block agree.",
    check};

} // namespace memshift::lint
