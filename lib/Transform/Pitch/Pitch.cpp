//===- Pitch.cpp - Flat arrays to pitched ones ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An array is converted in all its uses or in none. The edits are made afresh,
// less the arrays for which one has failed, until none does.
//
//===----------------------------------------------------------------------===//

#include "Transform/Pitch/Pitch.h"
#include "Transform/Common/EditValidator.h"
#include "Transform/Common/Removal.h"
#include "Transform/Common/Selection.h"
#include "Transform/Configurations/InactiveBranches.h"
#include "Transform/Pitch/OpenMacros.h"
#include "Transform/Pitch/RewriteContext.h"

using namespace llvm;

namespace memshift {
namespace {

using namespace pitch;

/// The least multiple that today's devices round a pitch up to.
constexpr int64_t PitchAlignment = 256;

constexpr Outcome StaysDense{"not-pitched", "stays dense"};

class Converter {
public:
  Converter(const Program &Prog, const RewriteOptions &Options)
      : Prog(Prog), Options(Options),
        Facts(Prog, Options.WholeProgram, FutureCalls::Assumed), Arrays(Facts),
        Hidden(findHiddenUses(Facts)) {
    addOpenMacroUses(Facts, Hidden);
  }

  Expected<Rewrite> run(SyntaxCheck Check, AllocationFilter IsWanted);

private:
  void refuse(const BufferSet &Buffers, const Cause &Why);
  void obstruct(const BufferSet &Buffers, const Cause &Why);
  void skipShortRows();
  void findObstacles();
  void report(const BufferSet &Checked);

  const Program &Prog;
  const RewriteOptions &Options;
  Analysis Facts;
  Shapes Arrays;
  std::vector<HiddenUse> Hidden;

  BufferSet Candidates;
  BufferSet Chosen;
  BufferSet Pitched;
  std::map<BufferId, Cause> Refused;
  Rewrite Out;
};

} // namespace

void Converter::refuse(const BufferSet &Buffers, const Cause &Why) {
  for (const BufferId Buffer : Buffers)
    for (const BufferId Other : sharingText(Facts, Buffer) & Pitched) {
      Refused[Other] = Why;
      Pitched.reset(Other);
    }
}

/// Such a use may be what hides an array's width, and stating one cannot help.
void Converter::obstruct(const BufferSet &Buffers, const Cause &Why) {
  for (const BufferId Buffer : Buffers &Arrays.Shapeless) {
    Arrays.Flat[Buffer] = Why;
    Arrays.Shapeless.reset(Buffer);
  }
  refuse(Buffers, Why);
}

void Converter::skipShortRows() {
  for (const BufferId Buffer : BufferSet(Pitched)) {
    const int64_t Bytes = Arrays.rowBytesInThisBuild(Buffer).value_or(0);
    const auto Pitch = int64_t(alignTo(Bytes, PitchAlignment));
    if (Bytes <= 0 || 4 * (Pitch - Bytes) <= Pitch)
      continue;
    Pitched.reset(Buffer);
    Arrays.Flat[Buffer] = {
        Prog.Variables[Buffer].Loc,
        "has rows of " + std::to_string(Bytes) +
            " bytes, so that padding would waste over a quarter of the memory"};
  }
}

void Converter::findObstacles() {
  const PointsTo &Pointers = Facts.Pointers;
  for (const BufferId Buffer : Pitched | Arrays.Shapeless) {
    if (const Cause *Why = Pointers.escapeOf(Buffer))
      obstruct(setOf(Buffer), *Why);
    else if (!Pitched.contains(sharingText(Facts, Buffer)))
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

void Converter::report(const BufferSet &Checked) {
  for (const HiddenUse &Use : Hidden)
    if (Use.Buffers.intersects(Pitched))
      Out.Warnings.push_back(warningAbout(Facts, Use, Use.Buffers & Pitched));
  forEachReport(
      Facts, Candidates, Out.Buffers,
      [&](BufferId Buffer, BufferReport &Entry) {
        if (Prog.Variables[Buffer].Space == Memory::Managed) {
          Entry.Reason =
              "it is managed, and managed memory has no pitched form; "
              "'memshift to-explicit --pitch' converts it first";
          Out.Warnings.push_back(
              noteOn(Entry, Entry.Loc, StaysDense, Entry.Reason));
        } else if (!Chosen.test(Buffer)) {
          Entry.Reason = "it is left out by --only or --skip";
        } else if (Pitched.test(Buffer)) {
          Entry.Result = Verdict::Converted;
          Entry.Style = Checked.test(Buffer) ? "checked" : "proved";
        } else if (const auto Found = Refused.find(Buffer);
                   Found != Refused.end()) {
          Out.Warnings.push_back(markRefused(Entry, StaysDense, Found->second));
        } else {
          const auto Why = Arrays.Flat.find(Buffer);
          Entry.Reason = "it " + (Why == Arrays.Flat.end()
                                      ? "is allocated by code that is never run"
                                      : Why->second.Reason);
          if (!StringRef(Entry.Reason).ends_with("already"))
            Out.Warnings.push_back(noteOn(
                Entry, Why == Arrays.Flat.end() ? Entry.Loc : Why->second.Loc,
                StaysDense, Entry.Reason));
        }
      });
}

Expected<Rewrite> Converter::run(SyntaxCheck Check, AllocationFilter IsWanted) {
  if (Error Failure =
          chooseBuffers(Facts, Options.Only, Options.Skip, Out.Warnings)
              .moveInto(Chosen))
    return Failure;
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.Kind == Variable::Allocated && V.Owner != NoId && V.Loc &&
        (V.Space == Memory::Device || V.Space == Memory::Managed) &&
        (!IsWanted || IsWanted(V.Loc)))
      Candidates.set(Id);
  for (const BufferId Buffer : Candidates &Chosen)
    if (Arrays.Of.contains(Buffer))
      Pitched.set(Buffer);
  skipShortRows();
  findObstacles();

  for (EditValidator Checked(Facts, Check, check::Goal::Pitch);;) {
    EditSet Edits = Checked.start();
    const BufferSet Tried = Pitched;
    RewriteContext Try{Arrays, Tried, !Options.NoRuntime, Edits};
    writeAccesses(Try);
    writeCopies(Try);
    writeAllocations(Try);
    removeUnusedVariables(Facts, Edits, Try.Named);
    for (const HiddenUse &Use : Hidden)
      stopOtherBuild(Facts, Use, Use.Buffers & Pitched, Edits);
    const auto Rejected =
        Try.Failed.empty() ? Checked.accept(Edits, Out) : Try.Failed;
    if (!Rejected) {
      report(Try.Checked);
      return std::move(Out);
    }
    for (const auto &[For, Why] : *Rejected)
      refuse(For, Why);
    if (!Rejected->empty() && Pitched == Tried)
      refuse(Tried, Rejected->front().second);
  }
}

Expected<Rewrite> pitchArrays(const Program &Prog,
                              const RewriteOptions &Options, SyntaxCheck Check,
                              AllocationFilter IsWanted) {
  return Converter(Prog, Options).run(Check, IsWanted);
}

Error pitchResult(const Program &Prog, Rewrite &Converted,
                  const RewriteOptions &Options, const Workspace &Sources) {
  Expected<std::vector<Diagnostic>> Warnings = rewriteAgain(
      Prog, Converted, Sources, TrackedMemory::Explicit,
      [&](const Program &Explicit, SyntaxCheck Check, AllocationFilter IsNew) {
        return pitchArrays(Explicit, Options, Check, IsNew);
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
