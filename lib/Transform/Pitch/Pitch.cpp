//===- Pitch.cpp - Flat arrays to pitched ones ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An array is pitched in all its uses, or is refused.
//
//===----------------------------------------------------------------------===//

#include "Transform/Pitch/Pitch.h"
#include "Transform/Common/Removal.h"
#include "Transform/Common/RewriteDriver.h"
#include "Transform/Common/Selection.h"
#include "Transform/Pitch/OpenMacros.h"
#include "Transform/Pitch/RewriteContext.h"

using namespace llvm;

namespace memshift {
namespace {

using namespace pitch;

/// The least multiple that today's devices round a pitch up to.
constexpr int64_t PitchAlignment = 256;

constexpr Outcome StaysDense{"not-pitched", "stays dense"};

class Converter : public RewriteDriver {
public:
  Converter(const Program &Prog, const RewriteOptions &Options);

private:
  void checkLegality() override;
  bool write(EditSet &Edits) override;
  std::unique_ptr<RewriteDriver> forBuild(const Program &Other) const override {
    return std::make_unique<Converter>(Other, Options);
  }
  Error demote(const Rejections &Faults) override {
    refuseOwners(Faults);
    return Error::success();
  }
  void describe(BufferId Buffer, BufferReport &Entry) override;

  void refuse(const BufferSet &Buffers, const Cause &Why);
  void refuseOwners(const Rejections &Faults);
  void obstruct(const BufferSet &Buffers, const Cause &Why);
  void skipShortRows();

  const RewriteOptions &Options;
  Shapes Arrays{Facts};
  /// The arrays with a subscript that is not proved to stay in its row.
  BufferSet Checked;
};

} // namespace

Converter::Converter(const Program &Prog, const RewriteOptions &Options)
    : RewriteDriver(Prog, Options, check::Goal::Pitch), Options(Options) {
  judgeInactiveBranches();
  addOpenMacroUses(Facts, *Sources, Hidden);
  Candidates.clear();
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.Kind == Variable::Allocated && V.Owner != NoId && V.Loc &&
        (V.Space == Memory::Device || V.Space == Memory::Managed))
      Candidates.set(Id);
}

void Converter::refuse(const BufferSet &Buffers, const Cause &Why) {
  for (const BufferId Buffer : Buffers)
    for (const BufferId Other : sharingText(Facts, Buffer) & Converted) {
      Refused[Other] = {StaysDense.Rule, Why};
      Converted.reset(Other);
    }
}

/// If no array is to blame, all are.
void Converter::refuseOwners(const Rejections &Faults) {
  const BufferSet Tried = Converted;
  for (const auto &[For, Why] : Faults)
    refuse(For, Why);
  if (!Faults.empty() && Converted == Tried)
    refuse(Tried, Faults.front().second);
}

/// Refuses for a use that no width would cure. An array of unknown width gets
/// this reason too, in place of the advice to state one.
void Converter::obstruct(const BufferSet &Buffers, const Cause &Why) {
  for (const BufferId Buffer : Buffers &Arrays.Shapeless) {
    Arrays.Flat[Buffer] = Why;
    Arrays.Shapeless.reset(Buffer);
  }
  refuse(Buffers, Why);
}

void Converter::skipShortRows() {
  for (const BufferId Buffer : BufferSet(Converted)) {
    const int64_t Bytes = Arrays.rowBytesInThisBuild(Buffer).value_or(0);
    const auto Pitch = int64_t(alignTo(Bytes, PitchAlignment));
    if (Bytes <= 0 || 4 * (Pitch - Bytes) <= Pitch)
      continue;
    Converted.reset(Buffer);
    Arrays.Flat[Buffer] = {
        Prog.Variables[Buffer].Loc,
        "has rows of " + std::to_string(Bytes) +
            " bytes, so that padding would waste over a quarter of the memory"};
  }
}

void Converter::checkLegality() {
  for (const BufferId Buffer : Chosen)
    if (Arrays.Of.contains(Buffer))
      Converted.set(Buffer);
  skipShortRows();

  const PointsTo &Pointers = Facts.Pointers;
  for (const BufferId Buffer : Converted | Arrays.Shapeless) {
    if (const Cause *Why = Pointers.escapeOf(Buffer))
      obstruct(setOf(Buffer), *Why);
    else if (!Converted.contains(sharingText(Facts, Buffer)))
      refuse(setOf(Buffer),
             {Prog.Variables[Buffer].Loc,
              "shares its allocating call with an array that stays dense"});
  }

  for (const Site &At : Facts.Sites) {
    const Op &O = *At.Operation;
    const Function &In = Prog.Functions[At.In];
    const auto *Compared = O.as<Compare>();
    const auto *Stored = O.as<Assign>();
    if (Compared && Compared->IsDifference)
      obstruct(Pointers.buffers(Compared->Left),
               {Pointers.locate(At), "has its pointers subtracted"});
    if (const auto *Launched = O.as<Launch>())
      for (const Expr *Argument : Launched->Kernel.Arguments)
        if (!Facts.Values.isAtStart(Argument))
          obstruct(Pointers.buffers(Argument),
                   {Pointers.locate(At), "is given to a kernel at an offset"});
    // The device could not find the pitch of a pointer in its own memory.
    if (Stored && Stored->Value &&
        Pointers.spaceOf(Stored->Target) == Memory::Device)
      obstruct(
          Pointers.buffers(Stored->Value),
          {Pointers.locate(At), "has its address stored in device memory"});
    if (In.Runs == Function::Kernel && Pointers.outsideCallOf(At.In))
      obstruct(
          buffersOf(Facts.Uses.of(O), BufferUse::Touch),
          {Pointers.locate(At), "is used by a kernel that " +
                                    Pointers.outsideCallOf(At.In)->Reason});
  }
  for (const auto &[For, Why] : Arrays.Failures)
    obstruct(For, Why);
  for (const HiddenUse &Use : Hidden)
    if (Options.Strict || Use.MustBuild)
      refuse(Use.Buffers, Use.cause());
  // Device code for another architecture is not seen, and gets no #error.
  for (const InactiveBranch &Branch : Prog.InactiveBranches)
    for (const auto [Id, V] : enumerate(Prog.Variables))
      if (V.Owner != NoId && !Branch.IsAssertion &&
          Prog.Functions[V.Owner].Runs != Function::Host &&
          Prog.Functions[V.Owner].Text.contains(Branch.Loc) &&
          Branch.mentions(V.Name))
        refuse(
            Pointers.buffers(
                Facts.Uses.pool().loadPointer(Facts.Uses.pool().address(Id))),
            {Branch.Loc,
             "is used by device code that is not compiled with these flags"});
}

bool Converter::write(EditSet &Edits) {
  RewriteContext Try{Arrays, Converted, !Options.NoRuntime, Edits};
  writeAccesses(Try);
  writeCopies(Try);
  writeAllocations(Try);
  removeUnusedVariables(Facts, Edits, Try.Named);
  Checked = Try.Checked;
  refuseOwners(Try.Failed);
  return Try.Failed.empty();
}

void Converter::describe(BufferId Buffer, BufferReport &Entry) {
  auto StayDense = [&](Location Loc, const std::string &Reason) {
    Entry.Reason = "it " + Reason;
    if (!Reason.ends_with("already"))
      Out.Warnings.push_back(noteOn(Entry, Loc, StaysDense, Entry.Reason));
  };
  if (Prog.Variables[Buffer].Space == Memory::Managed)
    return StayDense(Entry.Loc,
                     "is managed, and managed memory has no pitched form; "
                     "'memshift to-explicit --pitch' converts it first");
  if (describeRefusal(Buffer, Entry, StaysDense.Text))
    return;
  if (Converted.test(Buffer)) {
    Entry.Result = Verdict::Converted;
    Entry.Style = Checked.test(Buffer) ? "checked" : "proved";
  } else if (const auto Flat = Arrays.Flat.find(Buffer);
             Flat != Arrays.Flat.end()) {
    StayDense(Flat->second.Loc, Flat->second.Reason);
  } else {
    StayDense(Entry.Loc, "is allocated by code that is never run");
  }
}

Expected<Rewrite> pitchArrays(const Program &Prog,
                              const RewriteOptions &Options, ProgramLoader Load,
                              AllocationFilter IsWanted) {
  return Converter(Prog, Options).run(Load, IsWanted);
}

Error pitchResult(const Program &Prog, Rewrite &Converted,
                  const RewriteOptions &Options, ProgramLoader Load) {
  Expected<Program> Explicit = Load(Converted.Files, {TrackedMemory::Explicit});
  if (!Explicit)
    return Explicit.takeError();
  Expected<std::vector<Diagnostic>> Warnings =
      rewriteAgain(Prog, Converted, *Explicit, Load,
                   [&](ProgramLoader Again, AllocationFilter IsNew) {
                     return pitchArrays(*Explicit, Options, Again, IsNew);
                   });
  if (!Warnings)
    return Warnings.takeError();
  append_range(Converted.Warnings, *Warnings);
  for (const BufferReport &Buffer : Converted.Buffers)
    if (Buffer.Style == "tracked")
      Converted.Warnings.push_back(
          noteOn(Buffer, Buffer.Loc, StaysDense,
                 "it is tracked, and the runtime's copies are flat"));
  return Error::success();
}

} // namespace memshift
