//===- HostDevicePingPong.cpp - Pages that cross on each turn -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Uses/KernelFootprint.h"
#include "Lint/Context.h"
#include "Lint/Rule.h"
#include "Transform/Common/Selection.h"

using namespace llvm;

namespace memshift::lint {

static bool areApart(const BufferUse &A, const BufferUse &B) {
  auto Precedes = [](const Range &First, const Range &Second) {
    return (Second.First - First.First - First.Count).constant() >= 0;
  };
  const std::optional<Range> &Ours = Footprints::likelyRange(A);
  const std::optional<Range> &Theirs = Footprints::likelyRange(B);
  return Ours && Theirs && keyOf(A.Root) == keyOf(B.Root) &&
         (Precedes(*Ours, *Theirs) || Precedes(*Theirs, *Ours));
}

/// Adds the touches by which each turn of Loop takes back what a kernel used.
static void checkLoop(Context &Shared, const Stmt &Loop,
                      std::map<const Op *, Finding> &Found) {
  Analysis &Facts = Shared.Facts;
  const UseList &Turn = Facts.Uses.all(Loop.Children[Stmt::Body]);
  const BufferSet Allocated = buffersOf(Turn, BufferUse::Allocate);
  // Turns that take other buffers, or other parts, do not meet.
  auto Varies = [&](const Expr *E) {
    return !Facts.Mods.isInvariant(E, Facts.Mods.in(Loop));
  };
  for (const BufferUse &Touch : Turn) {
    const auto Faults = Shared.migrations().FaultsOnHost.find(Touch.Source);
    if (Touch.K != BufferUse::Touch || Touch.IsSparse || Touch.IsConditional ||
        !Touch.Source->Loc ||
        Faults == Shared.migrations().FaultsOnHost.end() || !Touch.Root ||
        Varies(Touch.Root) ||
        (Touch.Part && Touch.Part->First.anyFactor(Varies)))
      continue;
    const BufferSet Buffers = (Touch.Buffers & Faults->second) - Allocated;
    // Otherwise the two pointers may only share a type, such as unique_ptr.
    const bool IsManaged =
        Facts.Pointers.spaceOf(Touch.Root) == Memory::Managed ||
        Facts.Pointers.mayBeUnseen(Touch.Root);
    const auto Launched = find_if(Turn, [&](const BufferUse &U) {
      return U.IsKernel && U.How != Mode::None && !U.IsConditional &&
             U.Buffers.intersects(Buffers) && U.Root && !areApart(U, Touch) &&
             (IsManaged || keyOf(U.Root) == keyOf(Touch.Root));
    });
    const bool IsRepeat =
        any_of(make_second_range(Found), [&](const Finding &Other) {
          return Other.Notes.front().Loc == Loop.Text.Range.begin() &&
                 Other.Notes.back().Loc ==
                     Facts.Prog.Variables[std::max(Buffers.find_last(), 0)].Loc;
        });
    if (Launched == Turn.end() || IsRepeat)
      continue;
    Finding &New = Found[Touch.Source];
    New = {{Touch.Source->Loc,
            "",
            "the host faults " + quotedNames(Facts, Buffers) +
                " back from the device on each turn of a loop",
            {{Loop.Text.Range.begin(), "in this loop"},
             {Launched->Source->Loc, "the device takes it again here"}}}};
    for (const BufferId Buffer : Buffers)
      New.Notes.push_back({Facts.Prog.Variables[Buffer].Loc, "allocated here"});
  }
}

static std::vector<Finding> check(Context &Shared) {
  std::map<const Op *, Finding> Found;
  for (const Function &F : Shared.Facts.Prog.Functions)
    if (F.isEditable())
      forEachStmt(F.Body, [&](const Stmt &S) {
        if (S.isLoop() && S.Text)
          checkLoop(Shared, S, Found);
      });
  const auto Findings = make_second_range(Found);
  return {Findings.begin(), Findings.end()};
}

extern const Rule HostDevicePingPong{
    "host-device-ping-pong",
    "A loop moves a buffer to the device and back on each turn",
    "Each turn pays for two migrations, and the one to the host goes fault by "
    "fault. Do the host's step in a kernel, take it out of the loop, or "
    "prefetch "
    "the buffer to the host before it.",
    check};

} // namespace memshift::lint
