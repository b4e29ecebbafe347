//===- PrefetchMismatch.cpp - A prefetch that misses ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Rule.h"
#include "Transform/Common/Selection.h"

using namespace llvm;

namespace memshift::lint {

static StringRef complaint(Mismatch::Kind K) {
  switch (K) {
  case Mismatch::TooLong:
    return "runs past the end of its allocation, and fails";
  case Mismatch::TooShort:
    return "covers little of it; the size is in bytes";
  case Mismatch::OtherDevice:
    return "goes to another device than the launch that follows";
  case Mismatch::OtherStream:
    return "is on another stream than the launch that follows, which may "
           "overtake it";
  }
  llvm_unreachable("all kinds are handled");
}

static std::vector<Finding> check(Context &Shared) {
  std::vector<Finding> Findings;
  for (const Mismatch &Wrong : Shared.migrations().Mismatches) {
    Finding &Found = Findings.emplace_back();
    Found.Loc = Wrong.Prefetch->Loc;
    Found.Message = "this prefetch of '" + nameOf(Shared.Facts, Wrong.Buffer) +
                    "' " + complaint(Wrong.K).str();
    if (Wrong.Launched)
      Found.Notes.push_back({Wrong.Launched->Loc, "the launch is here"});
    Found.Notes.push_back(
        {Shared.Facts.Prog.Variables[Wrong.Buffer].Loc, "allocated here"});
  }
  return Findings;
}

extern const Rule PrefetchMismatch{
    "prefetch-mismatch", "A prefetch has the wrong size, device or stream",
    "Such a prefetch costs a transfer, and the kernel faults all the same. "
    "Give "
    "it the buffer's size in bytes, and the device and stream of the launch.",
    check};

} // namespace memshift::lint
