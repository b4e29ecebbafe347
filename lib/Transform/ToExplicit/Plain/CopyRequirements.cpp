//===- CopyRequirements.cpp - What statements ask of an owned buffer ------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Plain/CopyRequirements.h"
#include "Analysis/Uses/StridedRange.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift {
namespace {

constexpr double TurnsPerLoop = 8;
/// The most that moves as a piece of a buffer whose size is not known.
constexpr int64_t MaxPieceBytes = 64 << 10;
/// The largest record that is worth moving for one of its fields.
constexpr uint64_t MaxRecordBytes = 4096;
constexpr size_t MaxPieces = 8;
constexpr int64_t MaxGapBytes = 256;

class RequirementFinder {
public:
  RequirementFinder(Analysis &Facts, Slicer &Slices, const OwnedBuffer &Owned)
      : Facts(Facts), Slices(Slices), Owned(Owned), Current(Owned.Start),
        Size(Facts.Allocations.at(Owned.Buffers.find_first())
                 .Operation->as<Allocate>()
                 ->Bytes) {}

  CopyRequirements run() {
    enter(Owned.Start);
    // An early download is as wasteful as those that it stands in for.
    Estimate<bool> AreAllPartial = true;
    for (const CopyRequirement &D : Out.Required)
      if (!D.IsDevice && D.IsInLoop)
        AreAllPartial = AreAllPartial & D.IsPerhapsPartial;
    for (CopyRequirement &Early : Out.Optional)
      Early.IsPerhapsPartial = AreAllPartial;
    return std::move(Out);
  }

private:
  bool hasFallibleCopy() const;
  UseList relevant(const UseList &Uses) const;
  bool isOneSided(const UseList &Uses) const;
  UseList usesIn(const Stmt &S) const {
    return Slices.usesOf(Facts.Uses.all(S), Owned.Buffers);
  }
  bool needsCopies(FunctionId F) const;
  /// A global can be copied in any function. One that holds copies must be
  /// followed into from every call, so this does not depend on the arguments.
  bool mustEnter(const Op &O) const {
    return !Facts.Prog.Variables[Owned.Var].isAutomatic() && O.as<Call>() &&
           LeadsToCopies.in(O);
  }
  bool mustEnter(const Stmt &S) const;
  size_t nextChild(const Stmt &S, size_t Position) const {
    return Slices.nextChild(Current, S, Position, Owned);
  }
  void enter(FunctionId F);
  void visit(const Stmt &S);
  void visitOps(const Stmt &S);
  void visitHeader(const Stmt &Loop);
  void serveElseIfs(const Stmt &If);
  std::optional<Point> before(const Stmt &S) const;
  std::optional<Point> endOf(const Stmt &S) const;
  void require(std::optional<Point> Where, const UseList &Uses,
               bool MayWriteThrough);
  void offer(std::optional<Point> Where);
  void findPieces(const UseList &Uses, CopyRequirement &D) const;
  bool isStaging(const BufferUse &U) const;
  bool coversAll(const BufferUse &U) const;
  bool liesInside(const Range &Part) const;
  bool holdsWholeElements(int64_t ElementSize) const;
  /// How much of the buffer a use seems to cover. Neither may hold.
  struct Coverage {
    Estimate<bool> IsMost;
    Estimate<bool> IsLittle;
  };
  Coverage coverageOf(const BufferUse &U) const;
  std::optional<Polynomial> expand(const Polynomial &P) const;
  void fail(Location Loc, StringRef Reason) {
    if (!Out.Failure)
      Out.Failure = {Loc, Reason.str()};
  }

  Analysis &Facts;
  Slicer &Slices;
  const OwnedBuffer &Owned;
  CopyRequirements Out;
  FunctionId Current;
  const Expr *Size;
  /// A copy that fails leaves the old contents, and the program may go on.
  const bool CopyMayFail = hasFallibleCopy();
  double Frequency = 1;
  bool IsInLoop = false;
  /// The counter of the innermost loop, if that seldom or never launches.
  VariableId Sweeper = NoId;
  const MayExecute LeadsToCopies{
      Facts.Pointers, [this](const Op &O) {
        return any_of(Facts.Pointers.callees(O),
                      [&](FunctionId F) { return needsCopies(F); });
      }};
  DenseSet<const Stmt *> ServedEarly;
};

} // namespace

/// CUDA rejects a source that is null, or that it knows to be too short. A fill
/// of just the whole buffer has no such way to fail.
bool RequirementFinder::hasFallibleCopy() const {
  const PointsTo &Pointers = Facts.Pointers;
  return any_of(Facts.Index.sitesOn(Owned.Buffers), [&](const Site &At) {
    const auto *Moved = At.Operation->as<Transfer>();
    if (!Moved || !Moved->Direction || !writes(Moved->Operands.front().How) ||
        !Pointers.buffers(Moved->Operands.front().Pointer)
             .intersects(Owned.Buffers))
      return false;
    // The source of a copy with one operand is a symbol.
    const Expr *Source = Moved->Operands.back().Pointer;
    return Moved->Operands.size() == 1 || Pointers.mayBeNull(Source) ||
           any_of(membersOf(Pointers.targets(Source)), [&](CellId Cell) {
             const Variable *V = Pointers.variableOf(Cell);
             return !V || V->Space != Memory::Host;
           });
  });
}

UseList RequirementFinder::relevant(const UseList &Uses) const {
  UseList Found;
  copy_if(Uses, std::back_inserter(Found), [&](const BufferUse &U) {
    return U.Buffers.intersects(Owned.Buffers);
  });
  return Found;
}

bool RequirementFinder::isOneSided(const UseList &Uses) const {
  return all_of(Uses, [&](const BufferUse &U) {
    return U.K == Uses.front().K &&
           (U.K == BufferUse::Touch || U.K == BufferUse::Device);
  });
}

/// Whether copies around a call of F could not serve it.
bool RequirementFinder::needsCopies(FunctionId F) const {
  return !isOneSided(Slices.usesOf(Facts.Uses.ofFunction(F), Owned.Buffers)) ||
         Facts.Mods.in(Facts.Prog.Functions[F].Body).Direct.contains(Owned.Var);
}

bool RequirementFinder::mustEnter(const Stmt &S) const {
  if (Facts.Prog.Variables[Owned.Var].isAutomatic())
    return false;
  for (size_t Next = nextChild(S, 0); Next < S.Children.size();
       Next = nextChild(S, Next + 1))
    if (mustEnter(S.Children[Next]))
      return true;
  return any_of(S.Ops, [&](const Op &O) { return mustEnter(O); });
}

void RequirementFinder::enter(FunctionId F) {
  if (!Out.Entered.test_and_set(F))
    return;
  const Function &Entered = Facts.Prog.Functions[F];
  if (!Entered.isEditable() || (Entered.SharesText && F != Owned.Start))
    return fail(Entered.Text.begin(),
                "is used in a function whose text serves several");
  const CallGraph &Calls = Facts.Pointers;
  if (const unsigned Cycle = Calls.componentOf(F);
      Calls.components()[Cycle].IsRecursive)
    for (const Site &At : Calls.sitesIn(F))
      for (const FunctionId Callee : Calls.callees(*At.Operation))
        if (Calls.componentOf(Callee) == Cycle)
          fail(At.Operation->Loc, "is used in a recursive function");
  const SaveAndRestore Caller(Current, F);
  visit(Entered.Body);
}

std::optional<Point> RequirementFinder::before(const Stmt &S) const {
  if (!S.Text || S.Text.In != Spelling::File || mayEnter(S))
    return std::nullopt;
  return Point{Current, &S};
}

std::optional<Point> RequirementFinder::endOf(const Stmt &S) const {
  if (S.K == Stmt::PPConditional || (S.K == Stmt::Block && !S.IsMacro)) {
    // What follows the last statement with text is destructors.
    const auto Last = find_if(reverse(S.Children), [](const Stmt &Child) {
      return Child.Text || Child.K != Stmt::Simple || Child.IsMacro;
    });
    if (Last == S.Children.rend() || Last->K == Stmt::PPConditional ||
        !Last->Text || Last->Text.In != Spelling::File)
      return std::nullopt;
    return Point{Current, &*Last, /*IsAfter=*/true};
  }
  if (!S.Text || S.Text.In != Spelling::File)
    return std::nullopt;
  return Point{Current, &S, /*IsAfter=*/true};
}

/// P in terms of as few names as can be, so that two spellings compare equal.
std::optional<Polynomial> RequirementFinder::expand(const Polynomial &P) const {
  const Stmt &Body = Facts.Prog.Functions[Current].Body;
  const ModSet &InBody = Facts.Mods.in(Body);
  // Definitions that each name the last one twice grow exponentially.
  static constexpr unsigned MaxExpansions = 256;
  unsigned Expansions = 0;
  auto Expand = [&](auto &Self, const Expr *E) -> const Expr * {
    if (++Expansions > MaxExpansions)
      return E;
    return Facts.Uses.pool().rewrite(E, [&](const Expr *Part) -> const Expr * {
      // A macro's value may differ in another build.
      if (Part->K == Expr::Named && !Facts.Prog.isConfigurable(Part->Text) &&
          (Part->Id != NoId || !constantValue(Part->base()) ||
           anyPart(Part->base(),
                   [](const Expr *Inner) { return Inner->K == Expr::Named; })))
        return Polynomial::of(Part->base()) ? Self(Self, Part->base())
                                            : nullptr;
      if (Part->K == Expr::Opaque && Part->Operands.size() == 1)
        return Self(Self, Part->base());
      const VariableId Var = Part->loadedVariable();
      if (!InBody.declares(Var) || InBody.Direct.at(Var).size() != 1 ||
          Facts.Mods.changesIndirectly(InBody, Var) ||
          !Facts.Prog.Variables[Var].isAutomatic())
        return nullptr;
      const Op *Definition = InBody.Direct.at(Var).front();
      const Expr *Value =
          Definition->as<Assign>() ? Definition->as<Assign>()->Value : nullptr;
      const Stmt *Declaration = nullptr;
      forEachStmt(Body, [&](const Stmt &S) {
        if (any_of(S.Ops, [&](const Op &O) { return &O == Definition; }))
          Declaration = &S;
      });
      ModSet Later = Facts.Mods.from(*Declaration, Body);
      // `int n = 8, bytes = n * 4;` sets n before it reads it.
      for (const Op &O : Declaration->Ops)
        if (const auto *A = O.as<Assign>();
            &O < Definition && A && A->IsDeclaration &&
            InBody.Direct.contains(A->Target->Id) &&
            InBody.Direct.at(A->Target->Id).size() == 1)
          Later.Direct.erase(A->Target->Id);
      return Value && Facts.Mods.isInvariant(Value, Later) ? Self(Self, Value)
                                                           : nullptr;
    });
  };
  return P.rewrite([&](const Expr *Factor) { return Expand(Expand, Factor); });
}

bool RequirementFinder::isStaging(const BufferUse &U) const {
  const auto *Moved = U.Source->as<Transfer>();
  if (!Moved || Moved->Operands.size() < 2)
    return Moved && !Moved->Direction;
  return Facts.Pointers.spaceOf(Moved->Operands[1].Pointer) == Memory::Host;
}

bool RequirementFinder::coversAll(const BufferUse &U) const {
  if (!Owned.Bytes || !U.Part || U.Part->First != 0 ||
      U.Root->loadedVariable() != Owned.Var)
    return false;
  const std::optional<Polynomial> Bytes = Polynomial::of(Owned.Bytes);
  const std::optional<Polynomial> Rest =
      Bytes ? expand(*Bytes - U.Part->Count) : std::nullopt;
  return Rest == Polynomial(0);
}

bool RequirementFinder::liesInside(const Range &Part) const {
  const std::optional<Polynomial> Bytes =
      Owned.Bytes ? Polynomial::of(Owned.Bytes) : std::nullopt;
  auto IsNatural = [&](const Polynomial &P) {
    return fixedValue(Facts.Prog, P) >= 0;
  };
  return Bytes && IsNatural(Part.First) && IsNatural(Part.Count) &&
         IsNatural(*Bytes - Part.First - Part.Count);
}

/// A record with a trailing array may be allocated only as far as it is used.
bool RequirementFinder::holdsWholeElements(int64_t ElementSize) const {
  return all_of(membersOf(Owned.Buffers), [&](BufferId Buffer) {
    const std::optional<Polynomial> Given = Polynomial::of(
        Facts.Allocations.at(Buffer).Operation->as<Allocate>()->Bytes);
    const std::optional<Polynomial> Bytes =
        Given ? expand(*Given) : std::nullopt;
    return Bytes && Bytes->divide(ElementSize);
  });
}

RequirementFinder::Coverage
RequirementFinder::coverageOf(const BufferUse &U) const {
  if (Facts.areSmall(Owned.Buffers))
    return {.IsMost = true};
  const bool HasRows = U.Rows && !U.Rows->hasAddress() &&
                       (U.Rows->isFlat() ? !U.Part : U.Rows->hasWideGaps());
  if (!U.Part && !HasRows)
    return {!U.IsSparse, U.IsSparse};
  if (HasRows && U.Rows->Step != 1)
    return {};
  const std::optional<Polynomial> Given = Polynomial::of(Size);
  const std::optional<Polynomial> Bytes = Given ? expand(*Given) : std::nullopt;
  const std::optional<Polynomial> Count =
      expand(HasRows ? U.Rows->Row.Count * U.Rows->Span : U.Part->Count);
  if (!Bytes || !Count)
    return {.IsLittle = U.IsSparse};
  if (Bytes->constant() && Count->constant()) {
    const bool IsMost =
        *Count->constant() >= *Bytes->constant() - *Bytes->constant() / 16;
    return {IsMost, !IsMost};
  }
  if ((*Bytes - *Count).degree() < Bytes->degree())
    return {.IsMost = true};
  return {.IsLittle = U.IsSparse};
}

void RequirementFinder::findPieces(const UseList &Uses,
                                   CopyRequirement &D) const {
  const std::optional<int64_t> Bytes =
      Owned.Bytes ? constantValue(Owned.Bytes) : std::nullopt;
  UseList Merged;
  Estimate<bool> SeemsWhole;
  for (const BufferUse &U : Uses) {
    const std::optional<int64_t> Count =
        U.Part ? U.Part->Count.constant() : std::nullopt;
    // The range around a column is mostly gaps.
    if (!Count || *Count <= 0 ||
        (U.Rows && !U.Rows->isFlat() && U.Rows->hasWideGaps()) ||
        U.Root->loadedVariable() != Owned.Var ||
        (!Bytes && *Count > MaxPieceBytes))
      return;
    SeemsWhole = SeemsWhole | coverageOf(U).IsMost;
    // A copy is not clamped, so it must be sure to lie inside the buffer.
    if (!U.IsCertain && !liesInside(*U.Part))
      return;
    const auto Near = find_if(Merged, [&](const BufferUse &Other) {
      const std::optional<Range> Hull = Other.Part->hull(*U.Part);
      return Hull && writes(Other.How) == writes(U.How) &&
             (Hull->Count - Other.Part->Count).literal() <= MaxGapBytes;
    });
    if (Near == Merged.end()) {
      Merged.push_back(U);
    } else {
      Near->Part = Near->Part->hull(*U.Part);
      Near->How = keepingOldBytes(Near->How);
    }
  }
  for (const BufferUse &U : Merged) {
    ExprMaterializer Names(Facts, Current, D.Where.location());
    const std::optional<ExprMaterializer::RangeText> Text = Names.range(U);
    if (!Text || Text->IsInBytes || !Names.guards().empty() ||
        Merged.size() > MaxPieces ||
        (!Text->IsExact && !holdsWholeElements(int64_t(U.Root->Size))))
      return D.Pieces.clear();
    D.Pieces.push_back({*Text, Text->IsExact ? U.How : keepingOldBytes(U.How)});
    D.HasCoarsePieces |= !Text->IsExact && U.Root->Size > MaxRecordBytes;
  }
  D.Pieces = SeemsWhole.choose({}, D.Pieces);
}

void RequirementFinder::require(std::optional<Point> Where, const UseList &Uses,
                                bool MayWriteThrough) {
  if (!Where)
    return fail(Uses.front().Source->Loc,
                "is used where no statement can be put before it");
  CopyRequirement D{*Where, Uses.front().K == BufferUse::Device};
  D.Frequency = Frequency;
  D.IsInLoop = IsInLoop;
  D.Reads = false;
  D.IsStaging = D.IsDevice;
  D.IsSurelyPartial = D.IsPerhapsPartial = true;
  for (const BufferUse &U : Uses) {
    D.IsInSweep |= Sweeper != NoId && U.Part &&
                   U.Part->First.anyFactor([&](const Expr *E) {
                     return E->loadedVariable() == Sweeper;
                   });
    const bool Replaces = U.How == Mode::Overwrite && coversAll(U) &&
                          !(D.IsDevice && CopyMayFail);
    D.Reads |= U.How != Mode::None && !Replaces;
    D.Writes |= writes(U.How);
    D.IsStaging &= !writes(U.How) || isStaging(U);
    const Coverage Seems = coverageOf(U);
    const bool IsSeldom = U.IsConditional && !U.IsUnserved &&
                          Frequency >= TurnsPerLoop &&
                          !Facts.areSmall(Owned.Buffers);
    D.IsSurelyPartial = D.IsSurelyPartial & Seems.IsLittle;
    D.IsPerhapsPartial = D.IsPerhapsPartial & ((!Seems.IsMost) | IsSeldom);
  }
  if (!D.IsDevice && (!D.Writes || MayWriteThrough))
    findPieces(Uses, D);
  // A fill on the device and a few elements may do for an upload.
  if (D.Writes && !D.Pieces.empty())
    offer(Where);
  Out.Required.push_back(std::move(D));
}

void RequirementFinder::offer(std::optional<Point> Where) {
  for (const bool IsDevice : {true, false})
    if (Where)
      Out.Optional.push_back({.Where = *Where,
                              .IsDevice = IsDevice,
                              .Frequency = Frequency,
                              .IsInLoop = IsInLoop});
}

void RequirementFinder::visitOps(const Stmt &S) {
  const UseList Uses = relevant(Facts.Uses.own(S));
  const auto *Deep =
      find_if(ArrayRef(S.Ops), [&](const Op &O) { return mustEnter(O); });
  if (Deep != ArrayRef(S.Ops).end()) {
    for (const Op &O : S.Ops)
      if (&O != Deep && (mustEnter(O) || !relevant(Facts.Uses.of(O)).empty()))
        return fail(O.Loc, "is used on both sides in one statement");
    for (const FunctionId Callee : Facts.Pointers.callees(*Deep))
      enter(Callee);
    return;
  }
  if (Uses.empty())
    return;
  if (isOneSided(Uses))
    return require(before(S), Uses,
                   S.K == Stmt::Simple && !Facts.Uses.mayBeCutShort(S));
  if (all_of(Uses, [](const BufferUse &U) {
        return U.K == BufferUse::Allocate || U.K == BufferUse::Free;
      }))
    return;

  // The arguments of a launch are read before it runs.
  UseList Host;
  UseList Device;
  for (const BufferUse &U : Uses)
    (U.K == BufferUse::Touch ? Host : Device).push_back(U);
  if (S.Ops.back().as<Launch>() && isOneSided(Device) &&
      all_of(Host, [](const BufferUse &U) { return U.How == Mode::Read; }) &&
      all_of(Device,
             [&](const BufferUse &U) { return U.Source == &S.Ops.back(); })) {
    require(before(S), Host, false);
    return require(before(S), Device, false);
  }
  fail(Facts.Pointers.locate({Current, &S, &S.Ops.back()}),
       "is used on both sides within one statement or call");
}

/// A loop's condition and step are served on each way that leads to them.
void RequirementFinder::visitHeader(const Stmt &Loop) {
  const Stmt &Body = Loop.Children[Stmt::Body];
  UseList Uses;
  for (const Stmt &Part : Loop.Children) {
    if (&Part == &Body)
      continue;
    for (const Op &O : Part.Ops)
      if (mustEnter(O))
        return fail(O.Loc, "is used on both sides in the head of a loop");
    append_range(Uses, relevant(Facts.Uses.own(Part)));
  }
  if (Uses.empty())
    return;
  if (!isOneSided(Uses))
    return fail(Uses.front().Source->Loc,
                "is used on both sides in the head of a loop");
  auto Varies = [&](const Expr *E) {
    return !Facts.Mods.isInvariant(E, Facts.Mods.in(Loop));
  };
  for (BufferUse &U : Uses) {
    U.How = keepingOldBytes(U.How);
    // The step may never run.
    U.IsCertain &= none_of(Loop.Children[Stmt::Step].Ops, [&](const Op &O) {
      return &O == U.Source || O.call();
    });
    if (U.Part && (Varies(U.Root) || U.Part->First.anyFactor(Varies) ||
                   U.Part->Count.anyFactor(Varies)))
      U.Part.reset();
  }

  if (Loop.Repeats != Stmt::TestLast)
    require(before(Loop), Uses, false);
  const SaveAndRestore Inside(Frequency, Frequency * TurnsPerLoop);
  const SaveAndRestore Repeated(IsInLoop, true);
  auto Continues = [&](auto &Self, const Stmt &S) -> void {
    if (S.K == Stmt::Continue)
      require(before(S), Uses, false);
    if (S.K != Stmt::Loop)
      for (const Stmt &Child : S.Children)
        Self(Self, Child);
  };
  Continues(Continues, Body);
  require(endOf(Body), Uses, false);
}

/// Cheap reads in the conditions of a chain go before its first `if`.
void RequirementFinder::serveElseIfs(const Stmt &If) {
  auto OnlyReads = [](const Op &O) {
    return O.as<Compare>() || (O.as<Access>() && !writes(O.as<Access>()->How));
  };
  if (ServedEarly.contains(&If) || !before(If) || !all_of(If.Ops, OnlyReads))
    return;
  for (const Stmt *Next = &If; Next->Children.size() == 2;) {
    Next = &Next->Children.back();
    if (Next->K != Stmt::If || !all_of(Next->Ops, OnlyReads))
      return;
    UseList Uses = relevant(Facts.Uses.own(*Next));
    for (BufferUse &U : Uses)
      U.IsCertain = false;
    CopyRequirement Trial{*before(If)};
    findPieces(Uses, Trial);
    if (!Uses.empty() && Trial.Pieces.empty() && !Facts.areSmall(Owned.Buffers))
      return;
    if (!Uses.empty())
      require(before(If), Uses, false);
    ServedEarly.insert(Next);
  }
}

void RequirementFinder::visit(const Stmt &S) {
  const UseList Uses = usesIn(S);
  const bool Enters = mustEnter(S);
  if (Uses.empty() && !Enters)
    return;
  // A loop may free the buffer on its way out.
  UseList Served = Uses;
  erase_if(Served, [](const BufferUse &U) { return U.K == BufferUse::Free; });
  if (!S.Children.empty() && (S.isLoop() || S.IsMacro || S.IsParallel) &&
      !Enters && !Served.empty() && isOneSided(Served) && before(S)) {
    const bool RunsToEnd = Served.size() == Uses.size() && !mayLeave(S) &&
                           !Facts.Uses.mayBeCutShort(S) &&
                           !Facts.Mods.in(S).Direct.contains(Owned.Var);
    return require(before(S), Served, RunsToEnd);
  }
  if (S.IsParallel && !S.Children.empty() &&
      !Facts.Mods.in(S).declares(Owned.Var))
    return fail(S.Text.Range.begin(), "is used by several threads");

  if (!ServedEarly.contains(&S))
    visitOps(S);
  if (S.K == Stmt::If)
    serveElseIfs(S);
  if (S.K == Stmt::Loop) {
    {
      const SaveAndRestore Inside(Frequency,
                                  Frequency * (S.isLoop() ? TurnsPerLoop : 1));
      const SaveAndRestore Repeated(IsInLoop, IsInLoop || S.isLoop());
      const bool LaunchesEachTurn =
          any_of(usesIn(S.Children[Stmt::Body]), [](const BufferUse &U) {
            return U.K == BufferUse::Device && !U.IsConditional;
          });
      const SaveAndRestore Sweeping(Sweeper, !S.isLoop() ? Sweeper
                                             : S.Counter && !LaunchesEachTurn
                                                 ? S.Counter->Var
                                                 : NoId);
      visit(S.Children[Stmt::Body]);
      offer(endOf(S.Children[Stmt::Body]));
    }
    offer(before(S));
    return visitHeader(S);
  }
  const bool Branches =
      S.K == Stmt::If || S.K == Stmt::Switch || S.K == Stmt::Try;
  if (Branches)
    offer(before(S));
  const SaveAndRestore Inside(Frequency, Frequency * (Branches ? 0.5 : 1));
  for (size_t Next = nextChild(S, 0); Next < S.Children.size();
       Next = nextChild(S, Next + 1)) {
    const Stmt &Child = S.Children[Next];
    visit(Child);
    if (Branches || Child.K == Stmt::PPConditional)
      offer(endOf(Child));
  }
}

CopyRequirements findCopyRequirements(Analysis &Facts, Slicer &Slices,
                                      const OwnedBuffer &Owned) {
  return RequirementFinder(Facts, Slices, Owned).run();
}

} // namespace memshift
