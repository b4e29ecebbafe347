//===- StreamRace.cpp - Two streams use the same bytes --------------------===//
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
    if (Missing.K == MissingWait::OtherWork && Missing.IsFirst)
      Findings.push_back(describe(
          Facts, Missing,
          std::string("this ") + (Missing.Writes ? "writes " : "reads ") +
              eitherName(Facts, Missing.Buffers) +
              " while other work may still be " +
              (Missing.Writes ? "using it" : "writing it"),
          "nothing orders it after this work"));
  return Findings;
}

extern const Rule StreamRace{
    "stream-race", "Two streams use the same bytes in no order, and one writes",
    "Work on two streams may run in either order, and MPI waits for no stream. "
    "A non-blocking stream does not even wait for the default one. Use one "
    "stream, make the second wait for an event of the first, or wait on the "
    "host.",
    check};

} // namespace memshift::lint
