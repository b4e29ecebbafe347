//===- UseAfterReset.cpp - A block that outlives its device ---------------===//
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
    if (U.After && U.After->K == Use::Reset)
      Found.addAfterEnd(U, U.K == Use::Free
                               ? "is freed after the device is reset"
                               : "is used after the device is reset");
  return Found.take();
}

extern const Rule UseAfterReset{
    "use-after-reset", "Memory is used or freed after the device is reset",
    "A reset frees the device's memory, and its pinned and managed memory too. "
    "Reset the device last, after the destructors of whatever owns such "
    "memory.",
    check};

} // namespace memshift::lint
