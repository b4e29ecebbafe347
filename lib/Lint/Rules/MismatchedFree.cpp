//===- MismatchedFree.cpp - Memory given to the wrong free ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Rule.h"

using namespace llvm;

namespace memshift::lint {

static std::vector<Finding> check(Context &Shared) {
  const Analysis &Facts = Shared.Facts;
  std::vector<Finding> Findings;
  Facts.forEach<Free>([&](const Site &At, const Free &Freed) {
    if (!Freed.Text.Arguments.empty() ||
        Facts.Pointers.spaceOf(Freed.Pointer) != Memory::Managed)
      return;
    Finding &Found = Findings.emplace_back();
    Found.Loc = Facts.Pointers.locate(At);
    Found.Message = "managed memory is released as host memory";
    for (BufferId Buffer : Facts.Pointers.buffers(Freed.Pointer))
      Found.Notes.push_back(
          {Facts.Prog.Variables[Buffer].Loc, "allocated here"});
  });
  return Findings;
}

extern const Rule MismatchedFree{
    "mismatched-free", "Memory is released by the wrong function",
    "The host's allocator does not know managed memory, so free and delete "
    "corrupt its heap. Release it with cudaFree or hipFree.",
    check};

} // namespace memshift::lint
