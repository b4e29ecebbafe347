//===- RewriteDriver.cpp - The loop that every rewrite runs ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/RewriteDriver.h"
#include "Transform/Common/EditValidator.h"
#include "Transform/Common/Selection.h"
#include "Transform/Common/SharedText.h"
#include "Transform/Configurations/BrokenBuilds.h"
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

void RewriteDriver::judgeInactiveBranches() {
  Hidden = findHiddenUses(Facts, Sources.emplace(Prog));
}

PlannedBuild RewriteDriver::planned(const EditSet &Edits) {
  assert(Sources && "the inactive branches were not judged");
  return {.Facts = Facts,
          .Sources = *Sources,
          .Hidden = Hidden,
          .GuardedIn = [this](const HiddenUse &Use) { return guardedIn(Use); },
          .Edits = Edits.apply(),
          .Converted = Converted,
          .Tracked = Tracked,
          .Trackable = Trackable};
}

TrialResults RewriteDriver::runTrials(const EditSet &Edits,
                                      ProgramLoader Load) {
  const TimeTraceScope Timed("Other builds");
  return tryOtherBuilds(
      planned(Edits), Load,
      [&](const Program &Other,
          function_ref<void(const PlannedBuild &)> Compare) {
        // No buffer starts in a better form than it has here.
        const std::unique_ptr<RewriteDriver> Theirs = forBuild(Other);
        Theirs->Chosen =
            Theirs->Candidates -
            counterparts(Candidates - Converted, Facts, Theirs->Facts);
        Theirs->checkLegality();
        Theirs->track(counterparts(Tracked, Facts, Theirs->Facts), {});
        Compare(Theirs->planned(Theirs->plan(EditSet(Other))));
      });
}

bool RewriteDriver::settleOtherBuilds(EditSet &Edits, ProgramLoader Load,
                                      std::optional<TrialResults> &Tried) {
  if (!Tried || Tried->RestsOnPlan)
    Tried = Converted.empty() ? TrialResults() : runTrials(Edits, Load);
  for (const auto &[Buffers, Why] : Tried->ToTrack)
    track(Buffers, Why);
  Guards.clear();
  for (HiddenUse Use : Tried->Remaining)
    if (Use.Buffers = guardedIn(Use); !Use.Buffers.empty())
      Guards.push_back(std::move(Use));
  const auto Barred = find_if(Guards, [&](const HiddenUse &Guard) {
    return Common.Strict || Guard.MustBuild;
  });
  if (Tried->ToTrack.empty() && Barred != Guards.end()) {
    spare(*Barred);
    return false;
  }
  // A build that was to be stopped has had no trial for the other buffers.
  if (!Tried->ToTrack.empty() || Guards.size() < Tried->Stopped) {
    Tried.reset();
    return false;
  }
  Guards = mergeGuards(Prog, *Sources, std::move(Guards));
  for (const HiddenUse &Guard : Guards)
    stopOtherBuild(Facts, *Sources, Guard, Edits);
  return true;
}

std::optional<Rejections>
RewriteDriver::rejectForUnreadCode(const EditSet &Edits, ProgramLoader Load) {
  const EditSet::Applied Made = Edits.apply();
  Rejections Faults = findSharedEdits(Facts, Made);
  if (Faults.empty() && !Sources && Made.Conflicts.empty())
    Faults = findBrokenBuilds(Facts, Made, Load);
  return Faults.empty() ? std::nullopt : std::optional(std::move(Faults));
}

Error RewriteDriver::writeUntilAccepted(ProgramLoader Load) {
  std::optional<TrialResults> Tried;
  for (EditValidator Validator(Facts, Load, Wanted);;) {
    EditSet Edits = plan(Validator.start());
    assert(Chosen.contains(Converted) && "a skipped buffer has edits");
    if (Sources && !settleOtherBuilds(Edits, Load, Tried))
      continue;
    std::optional<Rejections> Faults = rejectForUnreadCode(Edits, Load);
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
  for (const HiddenUse &Guard : Guards)
    Out.Warnings.push_back(warningAbout(Facts, *Sources, Guard));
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
