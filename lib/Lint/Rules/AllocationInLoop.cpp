//===- AllocationInLoop.cpp - A device or pinned block made each turn -----===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

/// A shorter loop has too little to gain.
static constexpr unsigned MinTurns = 3;

static std::vector<Finding> check(Context &Shared) {
  Faults Found(Shared.Facts.Prog, Shared.trace());
  for (const Series &Each : Shared.trace().Loops) {
    const Block &First = *Each.Blocks.front();
    const Use &Made = *First.Allocation;
    const bool IsPooled = Made.Source->as<Allocate>()->Name.ends_with("Async");
    if (!Each.IsFreed || !Made.IsSure || IsPooled ||
        First.Space == Memory::Managed ||
        Each.Turns.value_or(MinTurns) < MinTurns ||
        any_of(Each.Blocks, [&](const Block *B) {
          return !areEqual(B->Bytes, First.Bytes) ||
                 !areEqual(B->Device, First.Device);
        }))
      continue;
    Finding &New = Found.addCost(
        Made, nameOf(Shared.Facts.Prog, Made) +
                  " is allocated and freed on each turn of a loop");
    New.Notes.push_back({locate(Each.Loop), "the loop is here"});
  }
  return Found.take();
}

extern const Rule AllocationInLoop{
    "allocation-in-loop",
    "Device or pinned memory is allocated and freed on each turn of a loop",
    "Each turn pays for the allocation, and waits for the device at the free. "
    "Allocate once, before the loop, or take the block from a pool with "
    "cudaMallocAsync.",
    check, /*IsOnByDefault=*/false};

} // namespace memshift::lint
