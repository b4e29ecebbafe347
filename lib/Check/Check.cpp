//===- Check.cpp - The checker of a rewrite's result ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/Check.h"
#include "Check/Bindings.h"
#include "Check/Checks.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift::check {

/// A step down would hide a planner's bug from the tests, so they ask for this.
static void stopOnPlannerBug(const Program &Prog, const Fault &Found) {
  if (!Found.IsPlannerBug || !sys::Process::GetEnv("MEMSHIFT_FATAL_CHECKS"))
    return;
  std::string Place;
  if (Found.Loc) {
    const SourceFile &File = Prog.Files[Found.Loc.File];
    const StringRef Above = StringRef(File.Text).take_front(Found.Loc.Offset);
    Place = File.Path + ':' + std::to_string(Above.count('\n') + 1) + ": ";
  }
  reportFatalUsageError(Twine(Place) + "the checker rejects the result: it " +
                        Found.Reason);
}

static std::vector<Fault> checkRules(const Change &Made, Goal Wanted,
                                     bool IsWhole) {
  Result Checked(Made, IsWhole);
  switch (Wanted) {
  case Goal::ToExplicit:
    checkTracked(Checked);
    checkLambdas(Checked);
    checkPlain(Checked);
    break;
  case Goal::ToManaged:
    checkWaits(Checked);
    break;
  case Goal::Pitch:
    checkPitches(Checked);
    break;
  case Goal::Prefetch:
  case Goal::LintFixes:
    checkOnlyHints(Checked, /*MayFill=*/Wanted == Goal::LintFixes);
    break;
  }
  checkInsertedCalls(Checked);
  return std::move(Checked.Faults);
}

std::vector<Fault> checkResult(const Change &Made, Goal Wanted,
                               const Intentions &Meant, bool IsWhole) {
  const TimeTraceScope Timed("Check");
  // One name that is captured would break many of the rules.
  std::vector<Fault> Faults = checkBindings(Made, Meant);
  if (Faults.empty())
    Faults = checkRules(Made, Wanted, IsWhole);
  for (const Fault &Found : Faults)
    stopOnPlannerBug(Made.Before, Found);
  return Faults;
}

} // namespace memshift::check
