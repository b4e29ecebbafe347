//===- RewriteDriver.cpp - The loop that every rewrite runs ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/RewriteDriver.h"
#include "Transform/Common/EditValidator.h"
#include "Transform/Common/Selection.h"
#include "Transform/Configurations/TrialBuilds.h"
#include "llvm/Support/TimeProfiler.h"
#include <cassert>

using namespace llvm;

namespace memshift {

void RewriteDriver::refuseSharedText() {
  for (const auto &[Buffer, Reason] : Refusals(Refused))
    refuse(Refused, sharingText(Facts, Buffer), Reason.Rule, Reason.Why);
}

bool RewriteDriver::describeRefusal(BufferId Buffer, BufferReport &Entry,
                                    StringRef Stays) {
  const auto Found = Refused.find(Buffer);
  if (Found == Refused.end())
    return false;
  assert(!Converted.test(Buffer) && "a refused buffer has edits");
  const auto &[Rule, Why] = Found->second;
  Out.Warnings.push_back(markRefused(Entry, {Rule, Stays}, Why));
  return true;
}

Error RewriteDriver::choose(AllocationFilter IsWanted) {
  Expected<BufferSet> Selected =
      chooseBuffers(Facts, Common.Only, Common.Skip, Out.Warnings);
  if (!Selected)
    return Selected.takeError();
  for (const BufferId Buffer : membersOf(Candidates))
    if (const Location Loc = Prog.Variables[Buffer].Loc;
        IsWanted && !(Loc && IsWanted(Loc)))
      Candidates.reset(Buffer);
  Chosen = Candidates - (Facts.Pointers.buffers() - *Selected);
  return Error::success();
}

EditSet RewriteDriver::plan(const EditSet &Empty) {
  const TimeTraceScope Timed("Plan");
  for (;;)
    if (EditSet Edits = Empty; write(Edits))
      return Edits;
}

void RewriteDriver::tryOtherBuilds(const EditSet &Edits, ProgramLoader Load) {
  const TimeTraceScope Timed("Other builds");
  std::set<Location> Settled;
  for (const HiddenUse &Use : Hidden)
    if (Use.MustBuild || !guardedIn(Use).empty())
      Settled.insert(Use.Build.Start);
  for (const TrialBuild &Trial : findTrialBuilds(Facts, Settled)) {
    // The branch may need a header or a flag that this build lacks.
    const std::optional<Program> Other =
        expectedToOptional(Load(Trial.Files, {Prog.Tracks}));
    const std::unique_ptr<RewriteDriver> Theirs =
        Other ? forBuild(*Other) : nullptr;
    if (!Theirs || errorToBool(Theirs->choose(nullptr)))
      continue;
    Theirs->checkLegality();
    const BufferSet Differing = plannedOtherwise(
        {Facts, Edits.apply()},
        {Theirs->Facts, Theirs->plan(EditSet(*Other)).apply()});
    if (!Differing.empty())
      Hidden.push_back(
          {.Build = Trial.Build, .Buffers = Differing, .WasTried = true});
  }
}

Error RewriteDriver::writeUntilAccepted(ProgramLoader Load) {
  bool HasTried = false;
  for (EditValidator Validator(Facts, Load, Wanted);;) {
    EditSet Edits = plan(Validator.start());
    if (!Converted.empty() && Wanted != check::Goal::Prefetch &&
        !std::exchange(HasTried, true))
      tryOtherBuilds(Edits, Load);
    assert(Chosen.contains(Converted) && "a skipped buffer has edits");
    std::optional<Rejections> Faults;
    for (const HiddenUse &Use : Hidden)
      if (Common.Strict && Use.WasTried && !guardedIn(Use).empty())
        Faults = Rejections{{guardedIn(Use), Use.cause()}};
      else
        stopOtherBuild(Facts, Use, guardedIn(Use), Edits);
    if (!Faults)
      Faults = Validator.accept(Edits, Out);
    if (!Faults)
      return Out.Files.empty() ? Error::success()
                               : extend(Validator.result(), Load);
    if (Error Failure = demote(*Faults))
      return Failure;
  }
}

void RewriteDriver::report() {
  for (const HiddenUse &Use : Hidden)
    if (const BufferSet Guarded = guardedIn(Use); !Guarded.empty())
      Out.Warnings.push_back(warningAbout(Facts, Use, Guarded));
  warn();
  forEachReport(Facts, Candidates, Out.Buffers,
                [&](BufferId Buffer, BufferReport &Entry) {
                  if (Chosen.test(Buffer))
                    describe(Buffer, Entry);
                  else
                    Entry.Reason = "it is left out by --only or --skip";
                });
}

Expected<Rewrite> RewriteDriver::run(ProgramLoader Load,
                                     AllocationFilter IsWanted) {
  if (Error Failure = choose(IsWanted))
    return Failure;
  {
    const TimeTraceScope Timed("Legality");
    checkLegality();
  }
  if (Error Failure = writeUntilAccepted(Load))
    return Failure;
  report();
  return std::move(Out);
}

} // namespace memshift
