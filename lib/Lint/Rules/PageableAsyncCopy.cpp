//===- PageableAsyncCopy.cpp - An asynchronous copy that blocks -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

static std::vector<Finding> check(Context &Shared) {
  const Program &Prog = Shared.Facts.Prog;
  Faults Found(Prog, Shared.trace());
  for (const Copy &C : Shared.trace().Copies) {
    if (!C.From || !StringRef(C.What->Name).ends_with("Async") ||
        (C.To->Bytes && constantValue(C.To->Bytes).value_or(INT64_MAX) <
                            Shared.Options.MinBytes))
      continue;
    for (const Use *End : {C.To, C.From})
      if (End->isIn(Memory::Host))
        Found.addCost(*End, nameOf(Prog, *End) +
                                " is pageable, so this copy blocks the host");
  }
  return Found.take();
}

extern const Rule PageableAsyncCopy{
    "pageable-async-copy", "An asynchronous copy has pageable host memory",
    "The runtime moves pageable memory through a pinned block of its own, and "
    "the host waits for that. Allocate it with cudaMallocHost, or register it.",
    check, /*IsOnByDefault=*/false};

} // namespace memshift::lint
