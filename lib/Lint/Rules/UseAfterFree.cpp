//===- UseAfterFree.cpp - A block that is used once it is freed -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

static std::vector<Finding> check(Context &Shared) {
  Faults Found(Shared.Facts.Prog, Shared.trace());
  for (const Use &U : Shared.trace().Uses)
    if (U.After && U.After->K == Use::Free && U.K != Use::Free &&
        // Host memory matters here only as the end of a copy.
        (U.After->releasesGpuMemory() ||
         (U.K == Use::Transfer && U.After->Loc)))
      Found.addAfterEnd(U, "is used after it is freed");
  return Found.take();
}

extern const Rule UseAfterFree{
    "use-after-free", "Memory is used after it is freed",
    "The next allocation may get the same address, so the use often works, and "
    "corrupts other data. Free the block after its last use.",
    check};

} // namespace memshift::lint
