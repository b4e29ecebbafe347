//===- FreeWhileInUse.cpp - A release overtakes device work ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Wording.h"

using namespace llvm;

namespace memshift::lint {

static std::vector<Finding> check(Context &Shared) {
  const auto &[Facts, All] = Shared.missingWaits();
  std::vector<Finding> Findings;
  for (const MissingWait &Missing : All)
    if (Missing.K == MissingWait::Release && Missing.IsFirst)
      Findings.push_back(
          describe(Facts, Missing,
                   eitherName(Facts, Missing.Buffers) +
                       " is freed while the device may still be using it",
                   "nothing orders the release after this work"));
  return Findings;
}

extern const Rule FreeWhileInUse{
    "free-while-in-use",
    "Memory is freed while the device may still be using it",
    "cudaFreeAsync follows only the work of its own stream, cudaFree does not "
    "wait if the block is from cudaMallocAsync, and free never does. Release "
    "the block on the stream that uses it, or wait for that stream first.",
    check};

} // namespace memshift::lint
