//===- UnprefetchedLaunch.cpp - A launch that faults ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Rule.h"
#include "Transform/Common/Selection.h"
#include "Transform/Prefetch/HintWriter.h"

using namespace llvm;

namespace memshift::lint {

/// Whether S runs the launch, or follows the host's use in a loop that does.
static bool leadsTo(const Analysis &Facts, const PageNeed &Need,
                    const Op *Launched) {
  return Need.What.Source == Launched ||
         Facts.mayRun(*Need.At, [&](const Op &O) { return &O == Launched; });
}

static Finding describe(Context &Shared, ArrayRef<ColdUse> Cold) {
  Analysis &Facts = Shared.Facts;
  const Op *Launched = Cold.front().At.Operation;
  Finding Found{{Facts.Pointers.locate(Cold.front().At)}};
  // The buffers that one helper allocates have the same notes.
  auto AddNote = [&](Location Loc, const std::string &Message) {
    if (none_of(Found.Notes, [&](const Note &Earlier) {
          return Earlier.Loc == Loc && Earlier.Message == Message;
        }))
      Found.Notes.push_back({Loc, Message});
  };
  BufferSet Buffers;
  for (const ColdUse &Use : Cold) {
    Buffers.set(Use.Buffer);
    const std::string Name = '\'' + nameOf(Facts, Use.Buffer) + '\'';
    AddNote(Facts.Prog.Variables[Use.Buffer].Loc, Name + " is allocated here");
    if (Use.LastHint)
      AddNote(Use.LastHint->Loc, Name + " is prefetched to the host here");
    else if (Use.LastHostUse && Use.LastHostUse->Loc && !Use.IsOnOtherDevice) {
      const bool Writes = any_of(
          Facts.Uses.of(*Use.LastHostUse), [&](const memshift::BufferUse &U) {
            return writes(U.How) && U.Buffers.test(Use.Buffer);
          });
      AddNote(Use.LastHostUse->Loc,
              "the host last " + std::string(Writes ? "writes " : "reads ") +
                  Name + " here");
    }
  }
  const auto *Work = Launched->as<LibraryCall>();
  const bool IsOnOtherDevice =
      all_of(Cold, [](const ColdUse &Use) { return Use.IsOnOtherDevice; });
  Found.Message =
      (Work ? '\'' + Work->Name + '\'' : "this launch") + " faults in " +
      quotedNames(Facts, Buffers) +
      (IsOnOtherDevice ? " from another device" : ", which may be on the host");
  // A template has a launch for each instantiation.
  Found.Fix = [&Shared, Uses = Cold.vec(), Buffers](EditSet &Edits) {
    for (const PageNeed &Need : Shared.prefetches().Needs)
      if (Need.What.K == BufferUse::Device &&
          Need.What.Buffers.intersects(Buffers) &&
          any_of(Uses, [&](const ColdUse &Use) {
            return leadsTo(Shared.Facts, Need, Use.At.Operation);
          }))
        prefetch::HintWriter(Shared.Hints, /*HasRuntime=*/true, Edits)
            .write(Need);
  };
  return Found;
}

static void addUntraced(Analysis &Facts, std::vector<Finding> &Findings) {
  const PointsTo &Pointers = Facts.Pointers;
  std::set<ExprKey> Hinted;
  Facts.forEach<Hint>([&](const Site &, const Hint &H) {
    Hinted.insert(keyOf(basesOf(H.Pointer).front()));
  });
  Facts.forEach<Launch>([&](const Site &At, const Launch &L) {
    for (const Expr *Argument : L.Kernel.Arguments) {
      const Expr *Base = basesOf(Argument).front();
      const CellSet &Targets = Pointers.targets(Argument);
      if (Base->has(Expr::IsPointer) && Base->Where &&
          !Hinted.contains(keyOf(Base)) &&
          Pointers.buffersIn(Targets).empty() &&
          (Targets.empty() || Pointers.mayBeUnseen(Argument)))
        Findings.push_back({{Pointers.locate(At), "",
                             '\'' + Facts.Prog.text(Base->Where.Range).str() +
                                 "' cannot be traced to an allocation, and "
                                 "faults in if it is managed"}});
    }
  });
}

static std::vector<Finding> check(Context &Shared) {
  std::map<Location, std::vector<ColdUse>> ByLaunch;
  for (const ColdUse &Use : Shared.migrations().Cold)
    ByLaunch[Shared.Facts.Pointers.locate(Use.At)].push_back(Use);
  std::vector<Finding> Findings;
  for (std::vector<ColdUse> &Cold : make_second_range(ByLaunch)) {
    std::ranges::stable_sort(Cold, {}, &ColdUse::Buffer);
    Findings.push_back(describe(Shared, Cold));
  }
  if (Shared.Options.Pedantic)
    addUntraced(Shared.Facts, Findings);
  return Findings;
}

extern const Rule UnprefetchedLaunch{
    "unprefetched-launch", "A kernel has to fault in managed memory",
    "A kernel that meets pages on the host stalls on each fault. A prefetch on "
    "the launch's stream moves them in one transfer. 'memshift prefetch' "
    "inserts these.",
    check};

} // namespace memshift::lint
