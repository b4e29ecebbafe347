//===- Findings.cpp - Running rules ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Findings.h"
#include "Lint/Context.h"
#include "Lint/Untraced.h"
#include "Transform/Common/Selection.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift::lint {

void sortAndMerge(std::vector<Finding> &Findings, ArrayRef<SourceFile> Files) {
  // A file's number depends on the order of the inputs, and its path does not.
  auto Place = [&](Location Loc) {
    return std::pair(Loc ? StringRef(Files[Loc.File].Path) : "", Loc.Offset);
  };
  auto Key = [&](const Finding &F) {
    return std::tuple(Place(F.Loc), StringRef(F.Rule), StringRef(F.Message));
  };
  auto NoteKey = [&](const Note &N) {
    return std::pair(Place(N.Loc), StringRef(N.Message));
  };
  stable_sort(Findings, [&](const Finding &A, const Finding &B) {
    if (Key(A) != Key(B))
      return Key(A) < Key(B);
    return std::ranges::lexicographical_compare(A.Notes, B.Notes, {}, NoteKey,
                                                NoteKey);
  });

  std::vector<Finding> Merged;
  for (Finding &Next : Findings) {
    if (Merged.empty() || Key(Merged.back()) != Key(Next))
      Merged.push_back(std::move(Next));
    else if (auto &Fix = Merged.back().Fix; Fix && Next.Fix)
      Fix = [First = std::move(Fix),
             Second = std::move(Next.Fix)](EditSet &Edits) {
        First(Edits);
        Second(Edits);
      };
    else
      Fix = nullptr;
  }
  Findings = std::move(Merged);
}

/// A rule may learn only as it writes a fix that it has nowhere to put it.
static bool canBeFixed(const Finding &Found, const Program &Prog) {
  EditSet Edits(Prog);
  Found.Fix(Edits);
  const EditSet::Applied Result = Edits.apply();
  return !Result.Edits.empty() && Result.Conflicts.empty();
}

std::vector<Finding> runRules(ArrayRef<const Rule *> Rules, Context &Shared,
                              const std::atomic<bool> &IsCancelled) {
  std::vector<Finding> Findings;
  for (const Rule *Each : Rules) {
    if (IsCancelled)
      return {};
    const TimeTraceScope Timed(Each->Name);
    for (Finding &Found : Each->Check(Shared)) {
      Found.Rule = Each->Name;
      Findings.push_back(std::move(Found));
    }
  }
  if (std::optional<Diagnostic> Limit = warnOfUnfollowedCalls(Shared.Facts))
    Findings.push_back({std::move(*Limit)});
  if (std::optional<Diagnostic> Untraced = noteUnseenCallers(Shared.Facts))
    Findings.push_back({std::move(*Untraced)});
  sortAndMerge(Findings, Shared.Facts.Prog.Files);
  for (Finding &Found : Findings)
    if (Found.Fix && !canBeFixed(Found, Shared.Facts.Prog))
      Found.Fix = nullptr;
  return Findings;
}

} // namespace memshift::lint
