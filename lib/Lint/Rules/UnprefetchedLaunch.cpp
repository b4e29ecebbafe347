//===- UnprefetchedLaunch.cpp - A launch that faults ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Rule.h"
#include "Lint/Untraced.h"
#include "Transform/Common/Selection.h"
#include "Transform/Prefetch/HintWriter.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift::lint {

/// Whether S runs the launch, or follows the host's use in a loop that does.
static bool leadsTo(const Analysis &Facts, const PageNeed &Need,
                    const Op *Launched) {
  return Need.What.Source == Launched ||
         Facts.mayRun(*Need.At, [&](const Op &O) { return &O == Launched; });
}

/// The lambda that captures Buffer, if a value of Type holds one.
static Location lambdaIn(const Analysis &Facts, TypeId Type, BufferId Buffer) {
  if (Type == NoId)
    return {};
  Location Found;
  for (const DataType::Member &Part : Facts.Prog.Types[Type].Members)
    Found = Found ? Found : lambdaIn(Facts, Part.Type, Buffer);
  if (Facts.Prog.Types[Type].K == DataType::Lambda)
    Facts.forEach<CaptureOp>([&](const Site &At, const CaptureOp &Capture) {
      if (!Found && Capture.Closure == Type &&
          Facts.Pointers.heldIn(Facts.Pointers.targets(Capture.Value.Pointer))
              .test(Buffer))
        Found = At.Operation->Loc;
    });
  return Found;
}

/// A loop helper has one launch for all lambdas, so each is reported where it
/// is written.
static Location placeOf(const Analysis &Facts, const ColdUse &Use) {
  const Span Launcher = Facts.Prog.Functions[Use.At.In].Text;
  for (const Operand &Given : Use.At.Operation->operands())
    if (const Location Loc = lambdaIn(Facts, Given.Type, Use.Buffer);
        Loc && !Launcher.contains(Loc))
      return Loc;
  return Facts.Pointers.locate(Use.At);
}

static Finding describe(Context &Shared, ArrayRef<ColdUse> Cold) {
  Analysis &Facts = Shared.Facts;
  const Op *Launched = Cold.front().At.Operation;
  Finding Found{{placeOf(Facts, Cold.front())}};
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
          // A prefetch at the allocation serves every launch.
          ((Need.What.Source && Need.What.Source->as<Allocate>()) ||
           any_of(Uses, [&](const ColdUse &Use) {
             return leadsTo(Shared.Facts, Need, Use.At.Operation);
           })))
        prefetch::HintWriter(Shared.Hints, /*HasRuntime=*/true, Edits)
            .write(Need);
  };
  return Found;
}

/// The buffers that a library's callers get, and that it never prefetches.
static BufferSet handedToCallers(const Context &Shared) {
  const Analysis &Facts = Shared.Facts;
  BufferSet Handed;
  if (!hasUnseenCallers(Facts))
    return Handed;
  for (const auto &[Buffer, At] : Facts.Allocations)
    if (const Expr *Bytes = At.Operation->as<Allocate>()->Bytes;
        Facts.Pointers.escapeOf(Buffer) &&
        !(Bytes &&
          constantValue(Bytes).value_or(INT64_MAX) < Shared.Options.MinBytes))
      Handed.set(Buffer);
  Facts.forEach<Hint>([&](const Site &, const Hint &H) {
    if (H.K == Hint::Prefetch)
      Handed = Handed - Facts.Pointers.buffers(H.Pointer);
  });
  return Handed;
}

/// What callers get from one entry point, they may pass to another.
static void addUntraced(Context &Shared, std::vector<Finding> &Findings) {
  const Analysis &Facts = Shared.Facts;
  const PointsTo &Pointers = Facts.Pointers;
  const BufferSet Handed = handedToCallers(Shared);
  if (Handed.empty() && !Shared.Options.Pedantic)
    return;
  std::set<ExprKey> Hinted;
  Facts.forEach<Hint>([&](const Site &, const Hint &H) {
    Hinted.insert(keyOf(basesOf(H.Pointer).front()));
  });
  // Nothing tells which of its callers' pointers a helper prefetches.
  const MayExecute Prefetches(Pointers, [&](const Op &O) {
    return O.as<Hint>() && O.as<Hint>()->K == Hint::Prefetch &&
           Pointers.mayBeUnseen(O.as<Hint>()->Pointer);
  });
  SmallVector<FunctionId> Served;
  for (const Root &Start : Pointers.roots())
    if (Prefetches.in(Start.F))
      Served.push_back(Start.F);
  const FunctionSet MayBeServed = Pointers.closure(Served);

  std::map<Location, SmallVector<std::string, 2>> ByLaunch;
  for (const auto &[At, Base, Name] : findUntraced(Facts)) {
    if (Hinted.contains(keyOf(Base)))
      continue;
    if (!Handed.empty() && Pointers.mayBeUnseen(Base) &&
        !MayBeServed.test(At.In))
      ByLaunch[Pointers.locate(At)].push_back(Name);
    else if (Shared.Options.Pedantic)
      Findings.push_back({{Pointers.locate(At), "",
                           Name + " cannot be traced to an allocation, and "
                                  "faults in if it is managed"}});
  }
  for (const auto &[Loc, Names] : ByLaunch) {
    if (any_of(Findings,
               [&](const Finding &Found) { return Found.Loc == Loc; }))
      continue;
    Findings.push_back({{Loc, "",
                         "the device faults in " + join(Names, " and ") +
                             " if a caller passes managed memory that it got "
                             "from these files"}});
    Findings.back().Notes.push_back(
        {Facts.Prog.Variables[Handed.find_first()].Loc,
         "callers get such memory here"});
  }
}

static std::vector<Finding> check(Context &Shared) {
  std::map<Location, std::vector<ColdUse>> ByLaunch;
  for (const ColdUse &Use : Shared.migrations().Cold)
    ByLaunch[placeOf(Shared.Facts, Use)].push_back(Use);
  std::vector<Finding> Findings;
  for (std::vector<ColdUse> &Cold : make_second_range(ByLaunch)) {
    std::ranges::stable_sort(Cold, {}, &ColdUse::Buffer);
    Findings.push_back(describe(Shared, Cold));
  }
  addUntraced(Shared, Findings);
  return Findings;
}

extern const Rule UnprefetchedLaunch{
    "unprefetched-launch", "A kernel has to fault in managed memory",
    "A kernel that meets pages on the host stalls on each fault. A prefetch on "
    "the launch's stream moves them in one transfer. 'memshift prefetch' "
    "inserts these.",
    check};

} // namespace memshift::lint
