//===- AcquirePlacement.cpp - Where the host asks for its data ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Tracked/AcquirePlacement.h"
#include "Analysis/Symbolic/Speculation.h"
#include "Analysis/Uses/StridedRange.h"
#include "Analysis/Uses/UseList.h"
#include "Transform/ToExplicit/Tracked/RowsText.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift {
namespace {

/// Two needs become one if that adds at most this many bytes.
constexpr int64_t MaxGapBytes = 1024;
/// A loop of more turns than this may have a limit that stands for "none".
constexpr int64_t MaxMeantTurns = 1 << 24;

class Placer {
public:
  Placer(Analysis &Facts, const BufferSet &Wanted, const BufferSet &Simple)
      : Facts(Facts), Wanted(Wanted), Simple(Simple) {}

  AcquirePlacement run() {
    for (const auto [Id, F] : enumerate(Facts.Prog.Functions))
      if (F.Runs != Function::Kernel && F.Runs != Function::Device)
        if (BufferSet Found = searchedIn(F.Body); !Found.empty()) {
          Searched |= Found;
          Searches.emplace_back(Id, std::move(Found));
        }
    for (FunctionId F = 0; F < Facts.Prog.Functions.size(); ++F)
      visitFunction(F);
    // An overwrite discards what a read beside it must fetch first.
    std::ranges::stable_sort(Out.Needs, [](const HostAcquire &A,
                                           const HostAcquire &B) {
      return (A.What.How == Mode::Overwrite) < (B.What.How == Mode::Overwrite);
    });
    return std::move(Out);
  }

private:
  /// Which of a statement's uses to put before it.
  enum Policy : uint8_t { IfWorthIt, Always };

  void visitFunction(FunctionId F);
  void visit(const Stmt &S, const BufferSet &Outside);
  void visitOps(const Stmt &S, const BufferSet &Open);
  BufferSet hoist(const Stmt &S, UseList Uses, const Barrier &Device,
                  Policy When);
  bool wrap(const Stmt &S, const BufferSet &Open, bool MayFail);
  ExprMaterializer namesBefore(const Stmt &S) const;
  bool makeSafe(const Stmt &S, BufferUse &U, Speculation &Early) const;
  void chooseRange(const Stmt &S, BufferUse &U, ExprMaterializer Names);
  bool canReadBounds(const Stmt &S, const BufferUse &U);
  std::optional<Polynomial> turnsOf(const Stmt &S) const;
  BufferSet searchedIn(const Stmt &S) const;
  bool mayHaveOpenLimit(const Stmt &S, const BufferUse &U) const;
  bool isOvertaken(const Stmt &S, const Op &O, const BufferUse &U,
                   Span Wrapped) const;
  void addNeed(const Stmt &S, BufferUse U);
  bool absorb(HostAcquire &Earlier, const Stmt &S, const BufferUse &U,
              bool MayGrow) const;
  void forgetAcross(const Stmt &S);
  UseList hostUses(const UseList &Uses, const BufferSet &Open) const;

  Analysis &Facts;
  const BufferSet &Wanted;
  const BufferSet &Simple;
  AcquirePlacement Out;
  MayExecute EndsCapture{Facts.Pointers,
                         [](const Op &O) { return O.is(Event::EndCapture); }};
  /// Code that is not seen may call `exit` too.
  MayExecute EndsProgram{Facts.Pointers, [this](const Op &O) {
                           return O.is(Event::Exit) ||
                                  (O.is(Event::Throw) && !O.IsConditional) ||
                                  Facts.Pointers.isOpaque(O);
                         }};
  /// For each call, the buffers whose needs are left to the callee.
  DenseMap<const Op *, BufferSet> OpenAtCall;
  DenseSet<FunctionId> Visited;
  /// What searchedIn gives for each function that has any, and for them all.
  std::vector<std::pair<FunctionId, BufferSet>> Searches;
  BufferSet Searched;

  FunctionId Current = NoId;
  /// The buffers whose needs were not put around the statement being visited.
  BufferSet Unserved;
  /// The needs that have run on every path to here, and still hold.
  std::vector<size_t> Active;
  /// The needs from here on are in the block that is being visited.
  size_t BlockStart = 0;
};

} // namespace

UseList Placer::hostUses(const UseList &Uses, const BufferSet &Open) const {
  UseList Found;
  for (BufferUse U : Uses) {
    U.Buffers &= Open;
    if (U.K != BufferUse::Touch || U.Buffers.empty() || U.IsCallers)
      continue;
    // What the device never writes is never stale on the host.
    if (!U.Buffers.intersects(Facts.WrittenByDevice) && !Facts.ClaimsWrites) {
      if (!writes(U.How))
        continue;
      keepOldBytes(U);
    }
    Found.push_back(std::move(U));
  }
  return Found;
}

void Placer::visitFunction(FunctionId Id) {
  const Function &F = Facts.Prog.Functions[Id];
  if (F.Runs == Function::Kernel || F.Runs == Function::Device ||
      F.Unit.IsDevicePass || !Visited.insert(Id).second)
    return;
  const ArrayRef<Site> Callers = Facts.Pointers.callers(Id);
  BufferSet Open;
  if ((Callers.empty() && F.Runs == Function::Host) ||
      Facts.Pointers.outsideCallOf(Id))
    Open = Wanted;
  for (const Site &Caller : Callers) {
    if (Caller.Operation->as<Launch>())
      continue;
    visitFunction(Caller.In);
    const auto Known = OpenAtCall.find(Caller.Operation);
    if (Known != OpenAtCall.end())
      Open |= Known->second;
    else if (Visited.contains(Caller.In))
      Open = Wanted; // A cycle.
  }
  Current = Id;
  Active.clear();
  visit(F.Body, Open);
}

bool Placer::absorb(HostAcquire &Earlier, const Stmt &S, const BufferUse &U,
                    bool MayGrow) const {
  BufferUse &Old = Earlier.What;
  if (keyOf(Old.Root) != keyOf(U.Root) || (writes(U.How) && !writes(Old.How)))
    return false;
  if (Old.Rows)
    return (U.Rows || U.Part) &&
           Old.Rows->covers(U.Rows ? *U.Rows : StridedRange::of(U)) &&
           (Old.How != Mode::Overwrite || U.How == Mode::Overwrite);
  const std::optional<Range> Hull =
      Old.Part && U.Part ? Old.Part->hull(*U.Part) : std::nullopt;
  // An overwrite leaves its bytes undefined until its own statement has run.
  if (!Old.Part || Hull == Old.Part)
    return Old.How != Mode::Overwrite || U.How == Mode::Overwrite ||
           Earlier.Before != &S;
  if (!MayGrow || U.Rows || writes(Old.How) != writes(U.How))
    return false;

  const bool IsSmall =
      Hull && Hull->Count.literal().value_or(MaxGapBytes + 1) <= MaxGapBytes;
  const bool Discards = Old.How == Mode::Overwrite || U.How == Mode::Overwrite;
  const bool IsClose =
      Hull && (Hull->Count - Old.Part->Count).literal() <= MaxGapBytes;
  const bool IsBelow = Hull && Hull == U.Part;
  if (!IsSmall && (Discards || !(IsClose || IsBelow || !U.Part)))
    return false;
  Old.Part = Hull;
  Old.How = keepingOldBytes(Old.How);
  Old.IsCertain = false;
  Old.Buffers |= U.Buffers;
  return true;
}

/// A getter is worth its call, or its edit, if it takes a need out of a loop
/// that would have one for each element.
ExprMaterializer Placer::namesBefore(const Stmt &S) const {
  ExprMaterializer Names(Facts, Current, S.Text.Range.begin());
  if (!S.isLoop() || Facts.Prog.Names.PrivateFields.empty() ||
      Facts.Prog.Functions[Current].Runs != Function::Host ||
      buffersOf(Facts.Uses.all(S), BufferUse::Touch).intersects(Simple))
    return Names;
  forEachOp(S, [&](const Op &O) {
    for (const BufferUse &U : Facts.Uses.of(O))
      if (U.K == BufferUse::Touch && U.IsSparse && U.Buffers.intersects(Wanted))
        Names.allowGetters();
  });
  return Names;
}

/// The turns of a counted loop, if they can be told before it.
std::optional<Polynomial> Placer::turnsOf(const Stmt &S) const {
  if (!S.isLoop() || !S.Counter)
    return std::nullopt;
  const std::optional<Polynomial> First = Polynomial::of(S.Counter->First);
  const std::optional<Polynomial> Limit = Polynomial::of(S.Counter->Limit);
  if (!First || !Limit)
    return std::nullopt;
  Polynomial Turns = *Limit - *First;
  const bool Varies = Turns.anyFactor([&](const Expr *Factor) {
    return !Facts.Mods.isInvariant(Factor, Facts.Mods.in(S));
  });
  if (Varies || !namesBefore(S).integer(Turns, /*KeepSign=*/true))
    return std::nullopt;
  return Turns;
}

/// Whether a jump in S may end the loop whose body holds S.
static bool mayEndLoop(const Stmt &S, bool ByBreak) {
  if (S.K == Stmt::Return || S.K == Stmt::Goto ||
      (ByBreak && S.K == Stmt::Break))
    return true;
  return any_of(S.Children, [&](const Stmt &Child) {
    return mayEndLoop(Child,
                      ByBreak && S.K != Stmt::Loop && S.K != Stmt::Switch);
  });
}

/// The buffers that the host uses in those counted loops of S that need never
/// reach their limit.
BufferSet Placer::searchedIn(const Stmt &S) const {
  BufferSet Found;
  forEachStmt(S, [&](const Stmt &Loop) {
    if (!Loop.isLoop() || !Loop.Counter)
      return;
    const Stmt &Body = Loop.Children[Stmt::Body];
    const int64_t Limit = constantValue(Loop.Counter->Limit).value_or(-1);
    if ((Limit < 0 || Limit > MaxMeantTurns) &&
        (mayEndLoop(Body, /*ByBreak=*/true) || Facts.Uses.mayBeCutShort(Body) ||
         EndsProgram.in(Body)))
      Found |= buffersOf(Facts.Uses.all(Body), BufferUse::Touch);
  });
  return Found;
}

/// Whether U's range may come from a limit such as -1 or INT_MAX. A count that
/// is worked out from one overflows, and may then ask for nothing.
bool Placer::mayHaveOpenLimit(const Stmt &S, const BufferUse &U) const {
  if ((!U.Part && !U.Rows) || U.IsCertain || U.How == Mode::Overwrite ||
      (U.IsSparse && U.Part && U.Part->Count.constant() > 0) ||
      !U.Buffers.intersects(Searched))
    return false;
  FunctionSet Called;
  forEachOp(S, [&](const Op &O) {
    if (O.as<Call>())
      Called |= Facts.Pointers.closure(Facts.Pointers.callees(O));
  });
  return U.Buffers.intersects(searchedIn(S)) ||
         any_of(Searches, [&](const auto &Search) {
           return Called.test(Search.first) &&
                  U.Buffers.intersects(Search.second);
         });
}

void Placer::addNeed(const Stmt &S, BufferUse U) {
  const bool IsGuarded = U.Evaluation == BufferUse::IfLoopTurns;
  if (any_of(Active, [&](size_t I) {
        return absorb(Out.Needs[I], S, U, I >= BlockStart && !IsGuarded);
      }))
    return;
  // Nothing later can rely on a need that may not run.
  if (IsGuarded)
    return Out.Needs.push_back({Current, &S, std::move(U), turnsOf(S)});
  Active.push_back(Out.Needs.size());
  Out.Needs.push_back({Current, &S, std::move(U)});
}

/// Drops the ranges of U that could trap before S. False if its Root could.
bool Placer::makeSafe(const Stmt &S, BufferUse &U, Speculation &Early) const {
  if (U.Evaluation == BufferUse::Anticipated)
    return true;
  const bool IsRootSafe = Early.isSafe(U.Root);
  const bool IsPartSafe = !U.Part || Early.isSafe(*U.Part);
  const bool AreRowsSafe = !U.Rows || !U.Rows->anyFactor([&](const Expr *E) {
    return !Early.isSafe(E);
  });
  if (!(IsRootSafe && IsPartSafe && AreRowsSafe) &&
      U.Evaluation == BufferUse::IfLoopTurns && turnsOf(S))
    return true;
  U.Evaluation = BufferUse::Anticipated;
  if (!IsPartSafe)
    U.Part.reset();
  if (!AreRowsSafe)
    setRows(U, std::nullopt);
  return IsRootSafe;
}

/// Adds the outermost loads in E that may read a buffer.
static void addLoads(const Expr *E, const BufferUse &For,
                     const PointsTo &Pointers, UseList &Into) {
  if (E->K == Expr::Named)
    return;
  if (E->K != Expr::Load || Pointers.buffers(E->base()).empty()) {
    for (const Expr *Operand : E->Operands)
      addLoads(Operand, For, Pointers, Into);
    return;
  }
  const auto [Base, Offset] = displacementOf(E->base());
  BufferUse Read{.How = Mode::Read,
                 .Buffers = Pointers.buffers(E->base()),
                 .Root = Base,
                 .Source = For.Source,
                 .IsSparse = true,
                 .Evaluation = For.Evaluation};
  if (Offset)
    Read.Part = Range{
        *Offset, int64_t(E->has(Expr::IsPointer) ? sizeof(void *) : E->Size)};
  extendPath(Read, E->base());
  Into.push_back(std::move(Read));
}

/// What the need for U itself reads, as `hostRead(q->items, q->count)` does.
static UseList readsOf(const BufferUse &U, const PointsTo &Pointers) {
  UseList Found;
  auto Add = [&](const Expr *E) {
    addLoads(E, U, Pointers, Found);
    return false;
  };
  Add(U.Root);
  if (U.Rows || U.Part)
    (U.Rows ? *U.Rows : StridedRange::of(U)).anyFactor(Add);
  return Found;
}

/// Whether the numbers that the Rows of U load from buffers can be read before
/// S, and have there the values that they have in it.
bool Placer::canReadBounds(const Stmt &S, const BufferUse &U) {
  BufferUse Read{.How = Mode::Read};
  U.Rows->anyFactor([&](const Expr *Factor) {
    return anyPart(Factor, [&](const Expr *Part) {
      if (Part->K == Expr::Load && !Part->has(Expr::IsPointer))
        Read.Buffers |= Facts.Pointers.buffers(Part->base());
      return false;
    });
  });
  if (hostUses({Read}, Read.Buffers).empty())
    return true;
  if (Barrier(Facts.Uses.all(S)).stops(Read))
    return false;
  Out.Bounding |= Read.Buffers - Wanted;
  return Wanted.contains(Read.Buffers);
}

/// Leaves U the narrowest range that Names can spell, and the mode to suit it.
void Placer::chooseRange(const Stmt &S, BufferUse &U, ExprMaterializer Names) {
  const Function &F = Facts.Prog.Functions[Current];
  const bool IsSmall = Facts.areSmall(U.Buffers);
  const auto Text = ExprMaterializer(Names).range(U);
  // A need around the access itself is as narrow, and easier to read.
  const bool IsOneAccess = U.IsSparse && U.IsUnserved && !S.isLoop();
  // A Part counts whole elements, even for one field of a large record.
  const bool WantsMember = !IsOneAccess && !U.Rows && U.Part &&
                           !U.Path.empty() &&
                           (!Text || U.Root->Size > MaxGapBytes);
  if (WantsMember)
    setRows(U, StridedRange::of(U));
  else if (U.Rows && U.Rows->isFlat() && (Text || IsOneAccess))
    U.Rows.reset();
  const auto Rows = U.Rows && !IsSmall && !U.Buffers.intersects(Simple)
                        ? spellRows(U, Names, Facts.Uses.pool(), F.Unit.IsC)
                        : std::nullopt;
  if (!Rows || (WantsMember && Rows->IsRoot) || !canReadBounds(S, U))
    U.Rows.reset();
  if (!Text || (IsSmall && U.How != Mode::Overwrite))
    U.Part.reset();

  const bool Discards = U.Rows
                            ? U.Rows->IsSure && U.IsStore && Rows->Row.IsExact
                            : U.How == Mode::Overwrite && Text && Text->IsExact;
  // Text that is shared gets the needs of all that share it.
  U.How =
      Discards && !U.MayBeEmpty && !F.SharesText && S.Text.In == Spelling::File
          ? Mode::Overwrite
          : keepingOldBytes(U.How);
}

/// Puts Uses before S, and gives the buffers for which that was not done.
BufferSet Placer::hoist(const Stmt &S, UseList Uses, const Barrier &Device,
                        Policy When) {
  if (Uses.empty())
    return {};
  const Function &F = Facts.Prog.Functions[Current];
  const bool IsElseIf = S.K == Stmt::If && S.IsBare && When != Always;
  // Before the end of a capture, the runtime could not wait for the device.
  const bool HasPlace = !EndsCapture.in(S) && S.Text && F.takesHostAcquires() &&
                        !mayEnter(S) && !IsElseIf;
  const ExprMaterializer Names = namesBefore(S);
  BufferSet Stuck;
  Speculation Early(Facts, Current, S);
  for (BufferUse &U : Uses) {
    if (mayHaveOpenLimit(S, U))
      forgetPart(U);
    if (!HasPlace || !U.Root || Device.stops(U) ||
        !ExprMaterializer(Names).pointer(U.Root) || !makeSafe(S, U, Early)) {
      Stuck |= U.Buffers;
      continue;
    }
    chooseRange(S, U, Names);
    const bool IsCoarse =
        !U.Rows && (U.isVague() || (U.IsSparse && U.Root->Size > MaxGapBytes));
    const bool IsWorthIt =
        Facts.areSmall(U.Buffers) ||
        (!IsCoarse && (U.IsSparse || !U.IsConditional || U.IsUnserved));
    if (When == IfWorthIt && !IsWorthIt)
      Stuck |= U.Buffers;
  }
  // A buffer's needs go here together or not at all.
  for (bool Grew = true; Grew;) {
    Grew = false;
    for (const BufferUse &U : Uses)
      Grew |= U.Buffers.intersects(Stuck) && (Stuck |= U.Buffers);
  }
  erase_if(Uses,
           [&](const BufferUse &U) { return U.Buffers.intersects(Stuck); });
  std::ranges::stable_sort(Uses, [](const BufferUse &A, const BufferUse &B) {
    return std::pair(A.How == Mode::Overwrite, !writes(A.How)) <
           std::pair(B.How == Mode::Overwrite, !writes(B.How));
  });
  for (BufferUse &U : Uses) {
    hoist(S, hostUses(readsOf(U, Facts.Pointers), Unserved), Barrier(), Always);
    addNeed(S, std::move(U));
  }
  return Stuck;
}

/// Whether device work may come between the evaluation of Wrapped and the
/// access O, as in `memcpy(to, p, launch(p))`. Work to the left of O is either
/// before all of it or in no specified order with it, unless O copies a record:
/// the source of `to[launch(p)] = *p` is bound first, and read last.
bool Placer::isOvertaken(const Stmt &S, const Op &O, const BufferUse &U,
                         Span Wrapped) const {
  const auto *Direct = O.as<Access>();
  // TrackedWriter::checkStatement orders these.
  if (Direct && Direct->Object && writes(Direct->How))
    return false;
  const bool ReadsRecord = Direct && Direct->Object &&
                           Direct->Holds == Access::Objects &&
                           &O != &S.Ops.back() && (&O)[1].as<Access>() &&
                           writes((&O)[1].as<Access>()->How);
  return std::any_of(S.Ops.data(), &O + 1, [&](const Op &Other) {
    const bool IsToTheLeft =
        Other.Loc && Other.Loc.File == O.Loc.File && Other.Loc < O.Loc;
    const bool IsInside = &Other != &O && Wrapped.contains(Other.Loc);
    return (!IsToTheLeft || ReadsRecord) && !IsInside &&
           Barrier(Facts.Uses.of(Other)).stops(U);
  });
}

/// Serves the accesses of S inside their expressions. With MayFail, does
/// nothing and gives false unless that is better than to serve them before S.
bool Placer::wrap(const Stmt &S, const BufferSet &Open, bool MayFail) {
  std::vector<InlineAcquire> Needs;
  auto Add = [&](InlineAcquire Need) {
    const auto Same = find_if(Needs, [&](const InlineAcquire &Other) {
      return Other.Around == Need.Around &&
             Other.IsOneObject == Need.IsOneObject;
    });
    if (Same == Needs.end())
      return Needs.push_back(std::move(Need));
    Same->What.How = std::max(Same->What.How, Need.What.How);
    Same->What.Buffers |= Need.What.Buffers;
  };
  for (const Op &O : S.Ops)
    for (const BufferUse &U : hostUses(Facts.Uses.of(O), Open)) {
      if (!U.IsUnserved)
        continue;
      const auto *Direct = O.as<Access>();
      const bool IsOneObject = Direct && Direct->Object && Direct->Bytes;
      if (MayFail && (!IsOneObject || Facts.Prog.isStringified(O.Loc)))
        return false;
      if (IsOneObject && !isOvertaken(S, O, U, Direct->Object.Range)) {
        Add({{Current, &S, &O}, Direct->Object.Range, true, true, U});
      } else if (!IsOneObject && U.Root && U.Root->Where &&
                 !isOvertaken(S, O, U, U.Root->Where.Range)) {
        Add({{Current, &S, &O},
             U.Root->Where.Range,
             U.Root->has(Expr::IsReference),
             false,
             U});
      } else {
        Out.Unplaced.push_back({{Current, &S, &O}, U});
      }
    }
  append_range(Out.InlineAcquires, Needs);
  return true;
}

void Placer::visitOps(const Stmt &S, const BufferSet &Open) {
  // A read that comes before the statement's device work, as an argument of a
  // launch does, can be served before the statement.
  Barrier Device;
  Barrier SoFar;
  for (const Op &O : S.Ops) {
    const UseList &Uses = Facts.Uses.of(O);
    SoFar.add(Uses);
    for (const BufferUse &U : hostUses(Uses, Open))
      if (SoFar.stops(U))
        Device.Written |= U.Buffers;
    // TrackedWriter::checkStatement orders a launch after its arguments'
    // writes.
    if (!O.as<Launch>())
      Device.Used |= buffersOf(Uses, BufferUse::Device);
  }

  UseList Uses = hostUses(Facts.Uses.own(S), Open);
  const BufferSet Left = hoist(S, Uses, Device, IfWorthIt);
  for (const Op &O : S.Ops)
    if (const auto *Called = O.as<Call>())
      // A destructor runs later than where it stands.
      OpenAtCall[&O] = buffersOf(Facts.Uses.of(O), BufferUse::Touch) &
                       (Called->IsDestructor ? Wanted : Left);

  const Function &F = Facts.Prog.Functions[Current];
  if (!F.takesHostAcquires() && !F.isInitializer())
    return;
  // A callee that asks for itself may read what the statement then replaces.
  BufferSet InCallees;
  for (const BufferUse &U : Uses)
    if (!U.IsUnserved)
      InCallees |= U.Buffers;
  erase_if(Uses, [&](const BufferUse &U) {
    return !U.IsUnserved || !U.Buffers.intersects(Left);
  });
  for (BufferUse &U : Uses)
    if (U.Buffers.intersects(InCallees))
      keepOldBytes(U);
  const BufferSet Stuck = hoist(S, Uses, Device, IfWorthIt);
  if (!Stuck.empty() && !wrap(S, Stuck, /*MayFail=*/true))
    wrap(S, hoist(S, hostUses(Uses, Stuck), Device, Always), /*MayFail=*/false);
}

void Placer::forgetAcross(const Stmt &S) {
  if (Active.empty())
    return;
  const Barrier Device(Facts.Uses.all(S));
  const ModSet &Region = Facts.Mods.in(S);
  auto Varies = [&](const Expr *E) {
    return !Facts.Mods.isInvariant(E, Region);
  };
  erase_if(Active, [&](size_t I) {
    const BufferUse &U = Out.Needs[I].What;
    return mayEnter(S) || Device.stops(U) || Varies(U.Root) ||
           (U.Rows && U.Rows->anyFactor(Varies)) ||
           (U.Part && (U.Part->First.anyFactor(Varies) ||
                       U.Part->Count.anyFactor(Varies)));
  });
}

/// Whether each turn of S waits for another stream, event or device. A need
/// before it would wait for them all, where the program goes on with the first.
static bool waitsInTurn(Analysis &Facts, const Stmt &S) {
  bool Found = false;
  bool SetsDevice = false;
  if (S.isLoop() && !S.IsMacro && !S.IsParallel)
    forEachOp(S, [&](const Op &O) {
      const Expr *Handle = O.is(Event::WaitForEvent)    ? O.as<Event>()->Value
                           : O.is(Event::WaitForStream) ? O.stream()->Value
                                                        : nullptr;
      SetsDevice |= O.is(Event::SetDevice);
      Found |= (Handle && !Facts.Mods.isInvariant(Handle, Facts.Mods.in(S))) ||
               (SetsDevice && O.is(Event::WaitForDevice));
    });
  return Found;
}

void Placer::visit(const Stmt &S, const BufferSet &Outside) {
  const UseList &All = Facts.Uses.all(S);
  // Nothing can be put inside a macro, and nothing should be in a loop.
  std::optional<BufferSet> Left;
  Unserved = Outside;
  if (!S.Children.empty() && (S.isLoop() || S.IsMacro || S.IsParallel) &&
      (All.empty() || !waitsInTurn(Facts, S)))
    Left = hoist(S, hostUses(All, Outside), Barrier(All), IfWorthIt);
  const BufferSet &Open = Left ? *Left : Outside;
  if (!S.Ops.empty())
    visitOps(S, Open);
  forgetAcross(S);

  // What the children ask for holds only where they are sure to have run.
  SaveAndRestore Outer(Active);
  const SaveAndRestore Start(BlockStart, Out.Needs.size());
  for (const Stmt &Child : S.Children) {
    if (S.K != Stmt::Block && S.K != Stmt::PPConditional)
      Active = Outer.get();
    visit(Child, Open);
  }
}

AcquirePlacement placeHostAcquires(Analysis &Facts, const BufferSet &Buffers,
                                   const BufferSet &Simple) {
  return Buffers.empty() ? AcquirePlacement()
                         : Placer(Facts, Buffers, Simple).run();
}

} // namespace memshift
