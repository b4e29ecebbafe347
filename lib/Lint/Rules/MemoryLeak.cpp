//===- MemoryLeak.cpp - A block that each turn of a loop loses ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

static std::vector<Finding> check(Context &Shared) {
  const Trace &Run = Shared.trace();
  Faults Found(Shared.Facts.Prog, Run);
  for (const Series &Each : Run.Loops) {
    const Block &First = *Each.Blocks.front();
    const Use &Made = *First.Allocation;
    auto MayFree = [&](const Use *U) {
      return U->In != &First &&
             is_contained({Use::Free, Use::Library, Use::Skipped}, U->K) &&
             U->Index < Each.End;
    };
    if (!Each.IsDropped || !Made.IsSure || any_of(Run.usesOf(First), MayFree))
      continue;
    Finding &New = Found.add(Made, nameOf(Shared.Facts.Prog, Made) +
                                       " is allocated on each turn of a loop, "
                                       "and lost without being freed");
    New.Notes.push_back({locate(Each.Loop), "the loop is here"});
  }
  return Found.take();
}

extern const Rule MemoryLeak{
    "memory-leak", "A loop loses device, pinned or managed memory on each turn",
    "The program fails once the memory is used up. Free the block before the "
    "last pointer to it goes, or allocate it once, before the loop.",
    check};

} // namespace memshift::lint
