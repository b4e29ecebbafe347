//===- DoubleFree.cpp - A block that is freed twice -----------------------===//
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
    if (U.After && U.After->K == Use::Free && U.releasesGpuMemory())
      Found.addAfterEnd(U, "is freed a second time");
  return Found.take();
}

extern const Rule DoubleFree{"double-free", "Memory is freed twice",
                             "The second call fails and sets the last error, "
                             "or frees a newer block that "
                             "got the same address. Give the block one owner, "
                             "or set the pointer to null "
                             "when it is freed.",
                             check};

} // namespace memshift::lint
