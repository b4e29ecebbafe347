//===- ToExplicit.cpp - Managed memory becomes explicit -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A buffer's forms, from the best down, are plain, tracked and refused.
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/ToExplicit.h"
#include "Transform/Common/Removal.h"
#include "Transform/Common/RewriteDriver.h"
#include "Transform/Common/Selection.h"
#include "Transform/ToExplicit/Capacity.h"
#include "Transform/ToExplicit/Hints.h"
#include "Transform/ToExplicit/ManagedCalls.h"
#include "Transform/ToExplicit/Plain/Plain.h"
#include "Transform/ToExplicit/Ranges/KernelRanges.h"
#include "Transform/ToExplicit/SideEffects.h"
#include "Transform/ToExplicit/Tracked/Tracked.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {
namespace {

using namespace to_explicit;

BufferSet polledIn(ArrayRef<Race> Races) {
  BufferSet Polled;
  for (const Race &R : Races)
    if (R.K == Race::Polling)
      Polled |= R.Buffers;
  return Polled;
}

class Converter : public RewriteDriver {
public:
  Converter(const Program &Prog, const ToExplicitOptions &Options)
      : RewriteDriver(Prog, Options, check::Goal::ToExplicit),
        Options(Options) {}

private:
  void checkLegality() override;
  bool write(EditSet &Edits) override {
    return chooseStyles() && agreeAcrossInstantiations() && emit(Edits);
  }
  std::unique_ptr<RewriteDriver> forBuild(const Program &Other) const override {
    return std::make_unique<Converter>(Other, Options);
  }
  void track(const BufferSet &Buffers, const Cause &Why) override {
    Wasteful |= Buffers & Trackable;
    notPlain(Buffers, Why);
  }
  void spare(const HiddenUse &Guard) override {
    refuse(Refused, Guard.Buffers, "inactive-branch", Guard.cause());
  }
  Error demote(const Rejections &Faults) override;
  void warn() override;
  void describe(BufferId Buffer, BufferReport &Entry) override;

  /// Each of these three gives false if it has demoted a buffer.
  bool chooseStyles();
  bool agreeAcrossInstantiations();
  bool emit(EditSet &Edits);
  void keepLastErrors();
  void leaveToRuntime();
  void trackParts();
  void spreadRefusals();
  void notPlain(const BufferSet &Buffers, const Cause &Why);

  const ToExplicitOptions &Options;
  const std::vector<Race> Races = findRaces(Facts);
  const DeepCopies Given = findDeepCopies(Facts, Options.NoPageableAccess);
  const KernelRanges Ranges = findKernelRanges(Facts);
  const std::vector<ThreadUse> Threads = findThreadUses(Facts);
  const StreamActivity Activities{Facts, polledIn(Races)};
  CheckFinder Checks{Facts};
  Slicer Slices{Facts};
  Capacity Sizes{Facts};
  /// The buffers that kernels use while their stream may be captured.
  BufferSet Recorded;

  std::map<BufferId, Cause> NotPlain;
  /// The buffers that could be plain, but would then copy more than tracked
  /// code, or stop another build.
  BufferSet Wasteful;
  /// The Wasteful buffers that cannot be tracked, and so are plain after all.
  BufferSet MayWaste;
  /// As in RewriteContext.
  BufferSet Refined;
  BufferSet Simple;
  ManagedCalls StayManaged;
  BufferSet Plain;
  std::vector<PlainPlan> Plans;
};

} // namespace

void Converter::notPlain(const BufferSet &Buffers, const Cause &Why) {
  for (const BufferId Buffer : Buffers)
    for (const BufferId Other : sharingText(Facts, Buffer))
      NotPlain.try_emplace(Other, Why);
  if (Options.Spelling == Style::Plain)
    refuse(Refused, Buffers, "needs-runtime",
           {Why.Loc, Why.Reason + ", so it needs the runtime"});
}

Error Converter::demote(const Rejections &Faults) {
  for (const auto &[Buffers, Why] : Faults)
    if (Buffers.intersects(Plain) && Options.Spelling == Style::Auto)
      notPlain(Buffers & Plain, Why);
    else if (Buffers.intersects(Refined))
      Simple |= Buffers;
    else
      refuse(Refused, Buffers, "cannot-edit", Why);
  return Error::success();
}

/// Before HIP 7, a copy straight after a launch would clear the launch's error.
void Converter::keepLastErrors() {
  if (!Facts.hasOp([](const Op &O) {
        return O.is(Event::GetLastError) && O.text()->From == Vendor::Hip;
      }))
    return;
  for (const Race &R : Races)
    notPlain(
        R.Buffers,
        {R.Loc,
         "is used with no wait after a launch, whose error a copy would hide"});
}

/// Finds the buffers that need more than plain code has, which is one device
/// pointer beside one host pointer.
void Converter::leaveToRuntime() {
  auto Add = [&](const BufferSet &Buffers, const Site &At, StringRef Reason) {
    notPlain(Buffers, {Facts.Pointers.locate(At), Reason.str()});
  };
  for (const BufferId Buffer : Facts.Pointers.buffers())
    if (const Variable &V = Prog.Variables[Buffer];
        V.Kind != Variable::Allocated)
      notPlain(setOf(Buffer), {V.Loc, "is a __managed__ variable"});
    else if (Options.UsesPool)
      notPlain(setOf(Buffer), {V.Loc, "comes from a pool"});
  for (const ArgumentClosure &Value : Given.Closures)
    if (Value.IsOnlyCaptures)
      Add(Value.Buffers & Facts.TouchedByHost, Value.At,
          "reaches the device inside a lambda");
    else
      Add(Value.Buffers, Value.At,
          "holds pointers that the device follows, or is found through one");
  for (const CapturedPointer &Lent : Given.CapturedPointers)
    Add(Lent.Value.Buffers & Facts.TouchedByHost, Lent.Value.At,
        "reaches the device inside an iterator");
  for (const Race &R : Races)
    if (R.K == Race::Recorded) {
      Recorded |= R.Buffers;
      notPlain(R.Buffers & Facts.TouchedByHost,
               {R.Loc, "is captured in a graph"});
    }
  Facts.forEach<Call>([&](const Site &At, const Call &C) {
    if (!C.IsSpawned || !Facts.SwitchesDevice)
      return;
    const UseList &Uses = Facts.Uses.of(*At.Operation);
    Add(buffersOf(Uses, BufferUse::Allocate) - buffersOf(Uses, BufferUse::Free),
        At,
        "is allocated by another thread, which has a current device of its "
        "own");
  });
  for (const ThreadUse &Shared : Threads)
    if (Facts.SwitchesDevice)
      notPlain(Shared.Buffers,
               {Shared.Loc, "is used by another thread, which has a current "
                            "device of its own"});
    else if (Shared.IsSpawned)
      notPlain(Shared.Buffers & Facts.TouchedByHost,
               {Shared.Loc, "is used by another thread"});
    else
      // An OpenMP clause such as `shared(x)` would not name `d_x`.
      notPlain(Shared.GivenToDevice & Facts.TouchedByHost,
               {Shared.Loc, "goes to the device in a parallel region"});
}

/// Only the runtime sends a chunk up while the kernels on others run.
void Converter::trackParts() {
  for (const auto &[At, Buffers] : Ranges.Gainful)
    for (const BufferId Buffer : Buffers &Facts.TouchedByHost)
      if (!NotPlain.contains(Buffer) && !Refused.contains(Buffer)) {
        Wasteful.set(Buffer);
        notPlain(setOf(Buffer),
                 {Facts.Pointers.locate(At),
                  "would be copied whole for a kernel that uses a part"});
      }
}

void Converter::spreadRefusals() {
  size_t Before = 0;
  do {
    Before = Refused.size();
    if (Options.Spelling == Style::Plain)
      refuseSharedText();
    else
      StayManaged = separateRefused(Facts, Chosen, Refused);
    // In a holder that stays managed, the device would find host addresses.
    for (const auto &[Holder, Held] : Given.Held)
      if (Refused.contains(Holder) || !Chosen.test(Holder))
        refuse(Refused, Held, "pointer-in-memory",
               {Prog.Variables[Holder].Loc, "is held by '" +
                                                nameOf(Facts, Holder) +
                                                "', which stays managed"});
  } while (Refused.size() != Before);
  for (const auto &[Argument, Siblings] : StayManaged)
    notPlain(Siblings,
             {Argument.begin(),
              "comes from a helper that also allocates managed memory"});
}

bool Converter::chooseStyles() {
  // To copy too much is better than to stay managed.
  for (const BufferId Buffer : BufferSet(Wasteful - MayWaste))
    if (Refused.contains(Buffer)) {
      Refused.erase(Buffer);
      NotPlain.erase(Buffer);
      MayWaste.set(Buffer);
    }
  spreadRefusals();
  Converted = Chosen;
  for (const BufferId Buffer : make_first_range(Refused))
    Converted.reset(Buffer);
  BufferSet Hopeful =
      Options.Spelling == Style::Tracked ? BufferSet() : Converted;
  for (const BufferId Buffer : make_first_range(NotPlain))
    Hopeful.reset(Buffer);

  const size_t Before = NotPlain.size();
  erase_if(Plans, [&](const PlainPlan &Plan) {
    return !Hopeful.contains(Plan.Owned.Buffers);
  });
  Plain.clear();
  for (const PlainPlan &Plan : Plans)
    Plain |= Plan.Owned.Buffers;
  for (const BufferId Buffer : Hopeful) {
    if (Plain.test(Buffer) || NotPlain.contains(Buffer))
      continue;
    PlainPlan Plan = planPlain(Facts, Slices, Activities, Buffer, Hopeful);
    const CopyPlacement &Copies = Plan.Copies;
    const bool Wastes = !Copies.Failure && Copies.Waste &&
                        Options.Spelling == Style::Auto &&
                        !Options.PrefersPlain && !MayWaste.test(Buffer);
    if (Wastes)
      Wasteful |= Plan.Owned.Buffers;
    if (Copies.Failure || Wastes) {
      notPlain(Plan.Owned.Buffers,
               Copies.Failure ? *Copies.Failure : *Copies.Waste);
      continue;
    }
    Plan.MayNotFit = any_of(
        Plan.Allocations, [&](const Site &At) { return Sizes.mayNotFit(At); });
    Plain |= Plan.Owned.Buffers;
    Plans.push_back(std::move(Plan));
  }
  Tracked = Converted - Plain;
  Trackable = Options.Spelling == Style::Auto ? Plain - MayWaste : BufferSet();
  return NotPlain.size() == Before;
}

/// The instantiations of a template must all come to the same plain text.
bool Converter::agreeAcrossInstantiations() {
  std::map<Location, std::vector<std::string>> Texts;
  for (const PlainPlan &Plan : Plans) {
    const Site &First = Plan.Allocations.front();
    if (!Prog.Functions[First.In].SharesText)
      continue;
    EditSet Own(Prog);
    writePlain(Facts, Plan, Plain, !Options.NoRuntime, Checks, Own);
    std::string &Text = Texts[First.Operation->Loc].emplace_back();
    for (const RewrittenFile &File : Own.apply().Files)
      Text += File.Text;
  }
  const size_t Before = NotPlain.size();
  for (const PlainPlan &Plan : Plans) {
    const Site &First = Plan.Allocations.front();
    const auto Found = Texts.find(First.Operation->Loc);
    if (Found == Texts.end())
      continue;
    const Span Text = Prog.Functions[First.In].Text;
    const size_t Bodies =
        count_if(Facts.Index.functionsAt(Text.begin()), [&](FunctionId Id) {
          return Prog.Functions[Id].Text == Text &&
                 !Prog.Functions[Id].Unit.IsDevicePass;
        });
    if (Found->second.size() != Bodies || !all_equal(Found->second))
      notPlain(Plan.Owned.Buffers,
               {Found->first,
                "needs other copies in each instantiation of this text"});
  }
  return NotPlain.size() == Before;
}

bool Converter::emit(EditSet &Edits) {
  auto Demotions = [&] {
    return NotPlain.size() + Refused.size() + Simple.count();
  };
  const size_t Before = Demotions();
  for (const PlainPlan &Plan : Plans)
    if (const auto Failure =
            writePlain(Facts, Plan, Plain, !Options.NoRuntime, Checks, Edits))
      notPlain(Plan.Owned.Buffers, *Failure);
  Refused.merge(removeHints(Facts, Activities, Converted, Edits));
  RewriteContext Calls{Facts,   Given,    Ranges, Activities,
                       Tracked, Recorded, Edits,  Simple};
  writeTracked(Calls, Options.UsesPool);
  Sizes.writeOwnAllocations(Tracked, Edits);
  writeManagedCalls(StayManaged, Edits);
  Refined = Calls.Refined - Simple;
  for (const BufferId Buffer : Refined)
    if (Calls.Failed.erase(Buffer))
      Simple.set(Buffer);
  Refused.merge(Calls.Failed);
  for (const BufferId Buffer : Calls.Bounding &Trackable)
    track(setOf(Buffer), {Prog.Variables[Buffer].Loc,
                          "holds the bound of a loop over a tracked buffer"});
  removeUnusedVariables(Facts, Edits);
  return Demotions() == Before;
}

void Converter::warn() {
  BufferSet Warned;
  for (const Race &R : Races)
    if ((R.K == Race::MissingWait || R.K == Race::PossibleMissingWait) &&
        R.Buffers.intersects(Converted) && (Warned |= R.Buffers))
      Out.Warnings.push_back(
          {R.Loc, "missing-wait",
           (R.K == Race::MissingWait ? "the host uses " : "the host may use ") +
               quotedNames(Facts, R.Buffers) +
               " here without waiting for the device; the converted program "
               "behaves as if it waited"});
}

void Converter::describe(BufferId Buffer, BufferReport &Entry) {
  if (describeRefusal(Buffer, Entry, "stays managed"))
    return;
  Entry.Result = Verdict::Converted;
  Entry.Style = Plain.test(Buffer) ? "plain" : "tracked";
  if (NotPlain.contains(Buffer))
    Entry.Reason = "it " + NotPlain.at(Buffer).Reason;
}

void Converter::checkLegality() {
  judgeInactiveBranches();
  Refused = findObstacles(Facts, Races, Given, Threads);
  refuseFallbacks(Facts, Refused);
  refuseGatedUses(Facts, Activities, Refused);
  refuseFlushingUses(Facts, Activities, Refused);
  leaveToRuntime();
  for (const auto &[Buffer, Why] : Sizes.findOversized(Refused))
    notPlain(setOf(Buffer), Why);
  keepLastErrors();
  for (const HiddenUse &Use : Hidden)
    if (Use.MustBuild)
      refuse(Refused, Use.Buffers, "inactive-branch", Use.cause());
  if (Options.Spelling == Style::Auto && !Options.PrefersPlain)
    trackParts();
}

Expected<Rewrite> toExplicit(const Program &Prog,
                             const ToExplicitOptions &Options,
                             ProgramLoader Load) {
  return Converter(Prog, Options).run(Load);
}

} // namespace memshift
