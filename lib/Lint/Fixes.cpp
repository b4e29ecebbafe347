//===- Fixes.cpp - Choosing the fixes that can be made together -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Fixes.h"
#include "Check/Check.h"
#include "Frontend/Loader.h"

using namespace llvm;

namespace memshift::lint {
namespace {

class Planner {
public:
  Planner(ArrayRef<Finding> Findings, const Program &Prog, ProgramLoader Load)
      : Findings(Findings), Prog(Prog), Load(Load) {}

  FixPlan run(function_ref<bool(StringRef)> IsExcluded);

private:
  /// Indices of findings.
  using Choice = std::vector<unsigned>;
  /// Says why the fixes cannot be made together, or gives "".
  using Trial = std::string (Planner::*)(const Choice &);

  EditSet::Applied apply(const Choice &Fixes, bool IncludeFirst = false) const;
  std::string findOverlap(const Choice &Fixes);
  std::string findFault(const Choice &Fixes);
  void sift(ArrayRef<unsigned> Candidates, Trial Fails, Choice &Kept);
  void drop(unsigned Index, const Twine &Why);

  ArrayRef<Finding> Findings;
  const Program &Prog;
  ProgramLoader Load;
  FixPlan Plan;
};

} // namespace

EditSet::Applied Planner::apply(const Choice &Fixes, bool IncludeFirst) const {
  EditSet Edits(Prog, IncludeFirst);
  for (unsigned Index : Fixes)
    Findings[Index].Fix(Edits);
  return Edits.apply();
}

std::string Planner::findOverlap(const Choice &Fixes) {
  return apply(Fixes).Conflicts.empty() ? "" : "overlaps another edit";
}

/// Keeps the result if there is none.
std::string Planner::findFault(const Choice &Fixes) {
  std::string Why = "overlaps another edit";
  for (bool IncludeFirst : {false, true}) {
    EditSet::Applied Result = apply(Fixes, IncludeFirst);
    if (!Result.Conflicts.empty())
      break;
    Expected<Program> After = Load(Result.Files, {Prog.Tracks});
    if (After) {
      const std::vector<check::Fault> Faults = check::checkResult(
          {Prog, *After, Result.Edits}, check::Goal::LintFixes, /*Meant=*/{},
          /*IsWhole=*/false);
      if (!Faults.empty())
        return Faults.front().Reason;
      Plan.Result = std::move(Result);
      return "";
    }
    const ParseError First = firstError(After.takeError());
    Why = "does not compile (" + First.Message + ')';
    // In a header that a fix added, one of the user's macros may be in the way.
    if (any_of(Prog.Files,
               [&](const SourceFile &File) { return File.Path == First.Path; }))
      break;
  }
  return Why;
}

/// Adds to Kept the candidates that pass along with it. Halving keeps the
/// parses few: one if all is well.
void Planner::sift(ArrayRef<unsigned> Candidates, Trial Fails, Choice &Kept) {
  if (Candidates.empty())
    return;
  Choice All = Kept;
  append_range(All, Candidates);
  std::string Why = (this->*Fails)(All);
  if (Why.empty()) {
    Kept = std::move(All);
  } else if (Candidates.size() == 1) {
    drop(Candidates.front(), Why);
  } else {
    sift(Candidates.take_front(Candidates.size() / 2), Fails, Kept);
    sift(Candidates.drop_front(Candidates.size() / 2), Fails, Kept);
  }
}

void Planner::drop(unsigned Index, const Twine &Why) {
  Plan.Taken.erase(Index);
  Plan.Dropped.push_back({.Loc = Findings[Index].Loc,
                          .Rule = Findings[Index].Rule,
                          .Message = ("not fixed: the fix " + Why).str(),
                          .Level = Severity::Note});
}

FixPlan Planner::run(function_ref<bool(StringRef)> IsExcluded) {
  for (unsigned Index = 0; Index < Findings.size(); ++Index) {
    if (!Findings[Index].Fix)
      continue;
    EditSet::Applied Alone = apply({Index});
    for (const EditSet::Placed &Edit : Alone.Edits)
      Plan.Taken[Index].push_back(Edit.Old);
    if (any_of(Alone.Files, [&](const RewrittenFile &Changed) {
          return IsExcluded(Prog.Files[Changed.File].Path);
        }))
      drop(Index, "edits an excluded file");
  }
  Choice Disjoint;
  sift(to_vector(make_first_range(Plan.Taken)), &Planner::findOverlap,
       Disjoint);
  Choice Parsing;
  sift(Disjoint, &Planner::findFault, Parsing);
  return std::move(Plan);
}

FixPlan planFixes(ArrayRef<Finding> Findings, const Program &Prog,
                  function_ref<bool(StringRef)> IsExcluded,
                  ProgramLoader Load) {
  return Planner(Findings, Prog, Load).run(IsExcluded);
}

} // namespace memshift::lint
