//===- ValueNumbering.cpp - What an expression is worth at a moment -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ValueNumbering.h"
#include "llvm/Support/SaveAndRestore.h"
#include <cassert>

using namespace llvm;

namespace memshift {

/// Bound the chains of assignments that are followed, and what they build.
static constexpr unsigned MaxDepth = 48;
static constexpr unsigned MaxSteps = 4096;
static constexpr size_t MaxNodes = 400;
/// A block up to this length is searched one statement at a time.
static constexpr size_t ShortBlock = 32;

ValueNumbering::Place::Place(const Expr *Address) {
  auto [Start, Bytes] = displacementOf(Address);
  if (!Bytes || Start->K == Expr::Unknown || Start->K == Expr::Select)
    return;
  Base = keyOf(Start);
  Offset = std::move(*Bytes);
}

bool ValueNumbering::Place::operator<(const Place &Other) const {
  const std::strong_ordering Order = Base <=> Other.Base;
  return Order != 0 ? Order < 0 : Offset.terms() < Other.Offset.terms();
}

static std::optional<int64_t> fold(const Expr &E) {
  const std::optional<int64_t> Left = constantValue(E.Operands.front());
  const std::optional<int64_t> Right = constantValue(E.Operands.back());
  if (!Left || !Right || *Left < 0 || *Right < 0)
    return std::nullopt;
  if (E.Text == "/" || E.Text == "%")
    return *Right == 0
               ? std::nullopt
               : std::optional(E.Text == "/" ? *Left / *Right : *Left % *Right);
  if ((E.Text == "<<" || E.Text == ">>") && *Right < 48)
    return int64_t(E.Text == "<<" ? uint64_t(*Left) << *Right
                                  : uint64_t(*Left) >> *Right);
  return std::nullopt;
}

/// Whether the operation after an access says what that stores.
static bool isAssignedNext(const Site &At) {
  if (At.Operation == &At.Statement->Ops.back())
    return false;
  const Op &Next = At.Operation[1];
  return (Next.as<Assign>() || Next.as<Allocate>()) &&
         Next.pointers().front() == At.Operation->pointers().front();
}

/// A swap is modelled as `a = b, b = a`, where the second means the old `a`.
static bool endsSwap(const Site &At) {
  auto Reads = [](const Assign &Some, const Assign &Other) {
    return Some.Value && Some.Value->K == Expr::Load &&
           keyOf(Some.Value->base()) == keyOf(Other.Target);
  };
  const Assign &Second = *At.Operation->as<Assign>();
  return std::any_of(At.Statement->Ops.data(), At.Operation, [&](const Op &O) {
    const auto *First = O.as<Assign>();
    return First && Reads(*First, Second) && Reads(Second, *First);
  });
}

ValueNumbering::ValueNumbering(const Program &Prog, const PointsTo &Pointers,
                               ModAnalysis &Mods, bool KeepsNames)
    : Prog(Prog), Pointers(Pointers), Mods(Mods), KeepsNames(KeepsNames) {
  for (const Function &F : Prog.Functions)
    forEachStmt(F.Body, [&](const Stmt &S) {
      for (const Stmt &Child : S.Children)
        Parents[&Child] = &S;
    });
  for (const auto [Id, F] : enumerate(Prog.Functions))
    if (F.isInitializer())
      Initializers.emplace_back(Id);
  auto Store = [&](const Expr *Target, const Expr *Value) {
    if (!Pointers.buffers(Value).empty())
      for (const CellId Cell : Pointers.targets(Target))
        Stores[Pointers.objectOf(Cell)].emplace_back(Cell, Value);
  };
  forEachSite(Prog, [&](const Site &At) {
    const Op &O = *At.Operation;
    if (const auto *Assigned = O.as<Assign>(); Assigned && Assigned->Value)
      Store(Assigned->Target, Assigned->Value);
    for (const FunctionId Callee : Pointers.callees(O)) {
      const Function &F = Prog.Functions[Callee];
      for (const auto [Parameter, Argument] :
           zip(F.Parameters, O.call()->Arguments))
        Store(Pool.address(Parameter), Argument);
      if (O.call()->Result != NoId && F.Result != NoId)
        Store(Pool.address(O.call()->Result),
              Pool.loadPointer(Pool.address(F.Result)));
    }
  });
}

const Expr *ValueNumbering::of(const Expr *E, const ContextPoint &When) {
  if (E->K == Expr::Named && isSound())
    return namedConstant(E, When);
  if (E->K == Expr::Named)
    return KeepsNames ? E : Pool.literal(E->Value);
  // The size of a record that another build changes has the record's name.
  if (E->K == Expr::Literal && KeepsWidths && !E->Text.empty())
    return Pool.make({.K = Expr::Opaque, .Value = E->Value, .Text = E->Text});
  if (E->K == Expr::Load)
    return load(E, When);
  const bool IsIntegerCast = E->K == Expr::Opaque && E->Operands.size() == 1;
  if (E->K == Expr::Cast || (IsIntegerCast && !KeepsWidths))
    return of(E->base(), When);
  if (E->Operands.empty())
    return E;
  Expr Copy = *E;
  for (const Expr *&Operand : Copy.Operands)
    Operand = of(Operand, When);
  const bool MayWrap =
      E->Size == 4 && E->has(Expr::IsUnsigned) &&
      is_contained({Expr::Add, Expr::Subtract, Expr::Multiply}, E->K);
  if (KeepsWidths && (IsIntegerCast || MayWrap))
    return keepingWidth(std::move(Copy));
  if (const auto Folded =
          E->K == Expr::Opaque ? fold(Copy) : constantValue(&Copy);
      Folded && !KeepsNames)
    return Pool.literal(*Folded);
  return Pool.make(std::move(Copy));
}

std::optional<Polynomial> ValueNumbering::of(const Polynomial &P,
                                             const ContextPoint &When) {
  return P.rewrite([&](const Expr *Factor) { return of(Factor, When); });
}

std::optional<int64_t> ValueNumbering::constant(const Expr *E,
                                                const ContextPoint &When) {
  return E ? constantValue(of(E, When)) : std::nullopt;
}

const Expr *ValueNumbering::field(const Expr *Address, int64_t Offset,
                                  const ContextPoint &When) {
  return of(
      Pool.make({.K = Expr::Load, .Operands = {Pool.field(Address, Offset)}}),
      When);
}

const Expr *ValueNumbering::blockFrom(const ContextPoint &When) {
  assert(When.At.Operation->as<Allocate>() && "only allocations give blocks");
  const ContextPoint *Own = keep(When);
  const Expr *&Block = BlockAt[Own];
  if (!Block) {
    Block = Pool.make({.K = Expr::Address,
                       .Id = When.At.Operation->as<Allocate>()->Object,
                       .Text = '#' + std::to_string(Blocks.size())});
    Blocks[Block] = Own;
  }
  return Block;
}

const Expr *ValueNumbering::stamp(const Query &Q, const ContextPoint &When,
                                  Stamp Why) {
  Expr Leaf = Q.Load;
  Leaf.Stamped = Why;
  Leaf.Value = Stamps.try_emplace(keep(When), Stamps.size()).first->second;
  Origins[Leaf.Value] = keep(When);
  return Pool.make(std::move(Leaf));
}

bool ValueNumbering::mayRepeat(const Stmt *S) const {
  for (; S; S = parentOf(*S))
    if (S->isLoop() || any_of(S->Children, [](const Stmt &Child) {
          return Child.K == Stmt::Label;
        }))
      return true;
  return false;
}

bool ValueNumbering::isOfOneTurn(const Expr *Value) const {
  return anyPart(Value, [&](const Expr *Part) {
    for (const ContextPoint *When = originOf(Part); When; When = When->Caller) {
      const bool IsAfter =
          When == originOf(Part) && Part->Stamped == Stamp::Join;
      if (mayRepeat(IsAfter ? parentOf(*When->At.Statement)
                            : When->At.Statement))
        return true;
    }
    return false;
  });
}

/// Whether to follow a value further. One question's steps are counted too,
/// since the paths through calls can be exponentially many.
bool ValueNumbering::takeStep() {
  Steps = Depth == 0 ? 0 : Steps + 1;
  return Depth < MaxDepth && Steps < MaxSteps;
}

const Expr *ValueNumbering::load(const Expr *E, const ContextPoint &When) {
  Query Q{*E};
  Q.Load.Operands = {of(E->base(), When)};
  Q.From = Place(Q.Load.base());
  Q.Cells = Pointers.targets(Q.Load.base());
  // A store through `a->p` does not change `b->q`, although both may be null.
  static const Expr Null{.K = Expr::Null};
  if (isSound() && Q.Cells.count() > 1)
    for (const CellId Cell : CellSet(Q.Cells))
      if (Pointers.objects(&Null).test(Pointers.objectOf(Cell)))
        Q.Cells.reset(Cell);
  // A kernel may write such memory while the host runs.
  bool IsShared = false;
  for (const CellId Cell : Q.Cells)
    if (const Variable *V = Pointers.variableOf(Cell); V && isSound())
      IsShared |= V->Space != Memory::Host;
  // `*(char *)&n` has the address of n, and another value.
  const bool MayBePart =
      isSound() && E->Size == 1 && !E->has(Expr::IsPointer) &&
      E->base()->K != Expr::Address && E->base()->K != Expr::Field;
  if (MayBePart)
    return stamp(Q, When, Stamp::Byte);
  if (!Q.From.Base.Node || IsShared || !takeStep())
    return stamp(Q, When, Stamp::Untraced);
  std::map<Place, const Expr *> &Here = Known[When];
  if (const auto Found = Here.find(Q.From); Found != Here.end())
    return Found->second;
  const SaveAndRestore Deeper(Depth, Depth + 1);
  return Here[Q.From] = before(Q, When);
}

/// Whether unseen code may change a variable that Q loads.
bool ValueNumbering::isExposed(const Query &Q) const {
  for (const CellId Cell : Q.Cells)
    if (const Variable *V = Pointers.variableOf(Cell);
        Pointers.isVolatile(Cell) &&
        (isSound() ||
         (V && V->Space == Memory::Host && !Pointers.hasOtherFiles())))
      return true;
  return changes(ByOthers, Q);
}

static bool isJumpTarget(const Stmt &S) {
  return S.K == Stmt::Label || S.K == Stmt::Case || S.K == Stmt::Default;
}

ArrayRef<Stmt> ValueNumbering::dropIdle(const Query &Q, const Stmt &Outer,
                                        ArrayRef<Stmt> Earlier) {
  if (Earlier.size() <= ShortBlock || isExposed(Q))
    return Earlier;
  auto [Entry, IsNew] = Changers.try_emplace(&Outer);
  auto &ByObject = Entry->second;
  for (size_t Count = 1; IsNew && Count <= Outer.Children.size(); ++Count) {
    const Stmt &Child = Outer.Children[Count - 1];
    for (const CellId Cell : Mods.in(Child).Indirect)
      ByObject[Pointers.objectOf(Cell)].push_back(Count);
    for (const VariableId Var : make_first_range(Mods.in(Child).Direct))
      ByObject[Var].push_back(Count);
    if (isJumpTarget(Child) || HasLabel.contains(&Child))
      ByObject[NoId].push_back(Count);
  }
  auto LastFor = [&](VariableId Object) {
    const std::vector<size_t> &Counts = ByObject[Object];
    const auto Later = upper_bound(Counts, Earlier.size());
    return Later == Counts.begin() ? 0 : Later[-1];
  };
  size_t Last = LastFor(NoId);
  for (const CellId Cell : Q.Cells)
    Last = std::max(Last, LastFor(Pointers.objectOf(Cell)));
  return Earlier.take_front(Last);
}

bool ValueNumbering::pointsOnlyTo(const Query &Q, VariableId Object) const {
  for (const CellId Cell : Pointers.contents(Q.Cells))
    if (Pointers.variableOf(Cell) && Pointers.objectOf(Cell) != Object)
      return false;
  return true;
}

/// Whether the program gets to When at most once.
bool ValueNumbering::runsOnce(const ContextPoint &When) const {
  FunctionSet Seen;
  for (Site At = When.At; Seen.test_and_set(At.In);) {
    const ArrayRef<Site> Callers = Pointers.callers(At.In);
    if (mayRepeat(At.Statement) || Callers.size() > 1 ||
        Pointers.outsideCallOf(At.In))
      return false;
    if (Callers.empty())
      return true;
    At = Callers.front();
  }
  return false;
}

/// Whether the pointer that Q loads is null at When, or has just been declared.
bool ValueNumbering::holdsNothing(const Query &Q, const ContextPoint &When) {
  if (!takeStep())
    return false;
  const SaveAndRestore Deeper(Depth, Depth + 1);
  const Expr *Value = before(Q, When);
  const ContextPoint *Set = originOf(Value);
  const auto *Assigned =
      Set && Set->At.Operation && Value->Stamped == Stamp::Store
          ? Set->At.Operation->as<Assign>()
          : nullptr;
  return Value->K == Expr::Null ||
         (Assigned && !Assigned->Value && !Set->At.Operation->IsConditional);
}

/// The code at When may skip the allocation that gives Value. That leaves no
/// memory to use, unless the pointer could have some from before: from another
/// allocation, or from an earlier run of this one, as in `if (p) return;`.
bool ValueNumbering::isOnlyBlock(const Query &Q, const Expr *Value,
                                 const ContextPoint &When) {
  const ContextPoint *Made = allocationOf(Value);
  return Made && pointsOnlyTo(Q, Value->Id) &&
         (!isSound() || runsOnce(*Made) ||
          (holdsNothing(Q, When) && holdsNothing(Q, *Made)));
}

static bool returnsEarly(const Stmt &S) {
  if (S.K != Stmt::Block)
    return S.K != Stmt::Return && mayLeave(S);
  return !S.Children.empty() &&
         (returnsEarly(S.Children.back()) ||
          any_of(ArrayRef(S.Children).drop_back(),
                 [](const Stmt &Child) { return mayLeave(Child); }));
}

const Expr *ValueNumbering::afterOp(const Query &Q, const ContextPoint &When) {
  const Op &O = *When.At.Operation;
  const bool IsUnseen = O.is(Event::Other) ||
                        (isSound() && O.is(Event::JoinThread)) ||
                        (O.as<Call>() && Pointers.callees(O).empty());
  if (IsUnseen && isExposed(Q))
    return stamp(Q, When);
  // A callee may make such a call in its turn.
  if (!changes(Mods.in(O), Q) && !(isSound() && O.as<Call>() && isExposed(Q)))
    return nullptr;
  const auto *Assigned = O.as<Assign>();
  const auto *Allocated = O.as<Allocate>();
  if (Assigned || Allocated) {
    const Expr *Target =
        of(Assigned ? Assigned->Target : Allocated->Target, When);
    if (const Place Stored(Target); Stored != Q.From) {
      const bool IsElsewhere = !changes({Pointers.targets(Target)}, Q) ||
                               (Stored.Base == Q.From.Base &&
                                (Stored.Offset - Q.From.Offset).literal());
      return IsElsewhere && !(Assigned && Assigned->IsDeclaration)
                 ? nullptr
                 : stamp(Q, When);
    }
    // An allocation under `&&` has been made wherever its memory is used.
    if (Allocated)
      return isSound() && O.IsConditional &&
                     !isOnlyBlock(Q, blockFrom(When), When)
                 ? stamp(Q, When)
                 : blockFrom(When);
    const Expr *Value =
        Assigned->Value && !O.IsConditional && !endsSwap(When.At)
            ? of(Assigned->Value, When)
            : Pool.unknown();
    const bool IsVague = anyPart(Value, [](const Expr *Part) {
      return Part->K == Expr::Unknown || Part->K == Expr::Select;
    });
    return IsVague || (KeepsNames && Value->K == Expr::Literal) ||
                   isLargerThan(Value, MaxNodes)
               ? stamp(Q, When)
               : Value;
  }
  if (const auto *Touched = O.as<Access>())
    return isAssignedNext(When.At) ||
                   !changes({Pointers.widen(
                                Pointers.targets(of(Touched->Pointer, When)))},
                            Q)
               ? nullptr
               : stamp(Q, When);

  const ArrayRef<FunctionId> Callees = Pointers.callees(O);
  if (!O.as<Call>() || Callees.size() != 1 ||
      When.reenters(Pointers, Callees.front()) || !takeStep())
    return stamp(Q, When);
  const SaveAndRestore Deeper(Depth, Depth + 1);
  const Function &F = Prog.Functions[Callees.front()];
  const ContextPoint Inside{{Callees.front(), &F.Body}, keep(When)};
  // An early return is mostly for a failure. It can give no other memory if
  // there is none to give.
  auto UnlessCutShort = [&](const Expr *Value) {
    return Value && (returnsEarly(F.Body) || (isSound() && O.IsConditional)) &&
                   !isOnlyBlock(Q, Value, When)
               ? stamp(Q, When)
               : Value;
  };
  if (Q.Load.loadedVariable() != O.call()->Result || O.call()->Result == NoId)
    return UnlessCutShort(after(Q, Inside));
  if (F.Result == NoId)
    return stamp(Q, When);
  Query Returned{Q.Load};
  Returned.Load.Operands = {Pool.address(F.Result)};
  Returned.From = Place(Returned.Load.base());
  Returned.Cells.set(Pointers.cell(F.Result));
  const Expr *Value = UnlessCutShort(after(Returned, Inside));
  return Value ? Value : stamp(Q, When);
}

const Expr *ValueNumbering::afterOps(const Query &Q, const ContextPoint &When,
                                     size_t Count) {
  for (const Op &O :
       reverse(ArrayRef(When.At.Statement->Ops).take_front(Count)))
    if (const Expr *Value =
            afterOp(Q, {{When.At.In, When.At.Statement, &O}, When.Caller}))
      return Value;
  return nullptr;
}

/// The operations in S that give Q a value. It stops counting past one.
unsigned ValueNumbering::countWriters(const Query &Q, const Stmt &S,
                                      bool IgnoresNull) {
  if (!changes(Mods.in(S), Q))
    return 0;
  unsigned Writers = count_if(S.Ops, [&](const Op &O) {
    const auto *Assigned = O.as<Assign>();
    return changes(Mods.in(O), Q) &&
           !(Assigned && (!Assigned->Value ||
                          (IgnoresNull && Assigned->Value->K == Expr::Null)));
  });
  for (const Stmt &Child : S.Children)
    if (Writers <= 1)
      Writers += countWriters(Q, Child, IgnoresNull);
  return Writers;
}

/// Whether a jump to the label or the case at When may bring another value than
/// the statement before it does. It cannot, if there is only one to be had.
bool ValueNumbering::jumpMayChange(const Query &Q, const ContextPoint &When) {
  const Stmt &S = *When.At.Statement;
  // A null pointer leaves no memory to use, but a null stream is one.
  const bool IgnoresNull =
      !isSound() || (S.K == Stmt::Label && Q.Load.has(Expr::IsPointer));
  const unsigned Writers = countWriters(
      Q, S.K == Stmt::Label ? Prog.Functions[When.At.In].Body : *parentOf(S),
      IgnoresNull);
  // Only a local has no value from before the function, and in a loop it may
  // have one from an earlier turn.
  bool IsInLoop = false;
  for (const Stmt *Outer = &S; Outer; Outer = parentOf(*Outer))
    IsInLoop |= Outer->isLoop();
  const VariableId Var = Q.Load.loadedVariable();
  const bool AllowsOne =
      S.K == Stmt::Label &&
      (!isSound() || (!BackEdges.contains(&S) && !IsInLoop && Var != NoId &&
                      Prog.Variables[Var].Kind == Variable::Local));
  return Writers > AllowsOne || (isSound() && isExposed(Q));
}

const Expr *ValueNumbering::after(const Query &Q, const ContextPoint &When) {
  const Stmt &S = *When.At.Statement;
  if (isJumpTarget(S))
    return jumpMayChange(Q, When) ? stamp(Q, When) : nullptr;
  if (!changes(Mods.in(S), Q) && !isExposed(Q) && !HasLabel.contains(&S))
    return nullptr;
  const bool IsOnce = S.K == Stmt::Loop && !S.isLoop();
  const bool IsSequence =
      S.K == Stmt::Block || S.K == Stmt::PPConditional || IsOnce;
  const bool MaySkip =
      isSound() && (S.K == Stmt::PPConditional ||
                    (IsOnce && mayLeave(S.Children[Stmt::Body])));
  for (const Stmt &Child : reverse(S.Children))
    if (const Expr *Value = after(Q, {{When.At.In, &Child}, When.Caller}))
      return IsSequence && (!MaySkip || isOnlyBlock(Q, Value, When))
                 ? Value
                 : stamp(Q, When, Stamp::Join);
  return afterOps(Q, When, S.Ops.size());
}

/// Whether Inner, a child of the statement at When, may start after some other
/// sequence of assignments to Q than that of the children before it: a handler,
/// or a part of a loop that `continue` or the `do` reorders.
bool ValueNumbering::mayBeCutShort(const Query &Q, const ContextPoint &When,
                                   const Stmt &Inner) {
  const Stmt &Outer = *When.At.Statement;
  const size_t Position = &Inner - Outer.Children.data();
  auto Assigns = [&](size_t Child) {
    return after(Q, {{When.At.In, &Outer.Children[Child]}, When.Caller}) !=
           nullptr;
  };
  if (Outer.K == Stmt::Try)
    return Position > 0 && Assigns(0);
  if (Outer.K != Stmt::Loop || Position == Stmt::Init)
    return false;
  if (Position == Stmt::Body)
    return Outer.Repeats == Stmt::TestLast && Assigns(Stmt::Test);
  return (Position == Stmt::Step || Outer.Repeats == Stmt::TestLast) &&
         Assigns(Stmt::Body);
}

const Expr *ValueNumbering::before(const Query &Q, const ContextPoint &When) {
  const Site &At = When.At;
  if (At.Operation)
    if (const Expr *Value =
            afterOps(Q, When, At.Operation - At.Statement->Ops.data()))
      return Value;
  auto AtStart = [&](const Stmt &S) {
    return ContextPoint{{At.In, &S}, When.Caller};
  };
  for (const Stmt *Inner = At.Statement; const Stmt *Outer = parentOf(*Inner);
       Inner = Outer) {
    const ArrayRef<Stmt> Siblings = Outer->Children;
    const size_t Position = Inner - Siblings.data();
    const bool HasArms = Outer->K == Stmt::If || Outer->K == Stmt::Try;
    const bool Repeats = Outer->isLoop() && Position != Stmt::Init;
    if (isSound() && mayBeCutShort(Q, AtStart(*Outer), *Inner))
      return stamp(Q, AtStart(*Inner), Stamp::Turn);
    for (ArrayRef<Stmt> Rest = Siblings.take_front(HasArms ? 0 : Position);
         !(Rest = dropIdle(Q, *Outer, Rest)).empty();) {
      const Stmt &Earlier = Rest.consume_back();
      if (Repeats && &Earlier == &Siblings[Stmt::Init] &&
          any_of(Siblings.drop_front(),
                 [&](const Stmt &Part) { return after(Q, AtStart(Part)); }))
        return stamp(Q, AtStart(*Outer), Stamp::Turn);
      if (const Expr *Value = after(Q, AtStart(Earlier)))
        return Value;
    }
    if (const Expr *Value = afterOps(Q, AtStart(*Outer), Outer->Ops.size()))
      return Value;
  }
  return onEntry(Q, When);
}

const Expr *ValueNumbering::onEntry(const Query &Q, const ContextPoint &When) {
  const Function &F = Prog.Functions[When.At.In];
  const ContextPoint Start{{When.At.In, &F.Body}, When.Caller};
  const ArrayRef<Site> Callers = Pointers.callers(When.At.In);
  if (!takeStep())
    return stamp(Q, Start);
  const SaveAndRestore Deeper(Depth, Depth + 1);
  if (!When.Caller && isSound() && !F.isMain() &&
      Pointers.outsideCallOf(When.At.In))
    return stamp(Q, Start);
  if (!When.Caller && Callers.size() != 1) {
    // What no function changes has the value that it was initialised with.
    for (const FunctionId Id : Initializers)
      if (const Function &Other = Prog.Functions[Id];
          !F.isInitializer() &&
          (changes(Mods.in(Other.Body), Q) || isExposed(Q)) &&
          (F.isMain() || none_of(Prog.Functions, [&](const Function &Any) {
             return !Any.isInitializer() && changes(Mods.in(Any.Body), Q);
           })))
        if (const Expr *Value = after(Q, {{Id, &Other.Body}}))
          return Value;
    return stamp(Q, Start);
  }
  const ContextPoint Outer =
      When.Caller ? *When.Caller : ContextPoint{Callers.front()};
  const Call &Made = *Outer.At.Operation->call();
  const size_t Index =
      find(F.Parameters, Q.Load.loadedVariable()) - F.Parameters.begin();
  if (Index >= std::min(F.Parameters.size(), Made.Arguments.size()))
    return before(Q, Outer);
  const Expr *Value = of(Made.passed(Index), Outer);
  return anyPart(Value,
                 [](const Expr *Part) {
                   return Part->K == Expr::Unknown || Part->K == Expr::Select;
                 })
             ? stamp(Q, Start)
             : Value;
}

bool ValueNumbering::isAtStart(const Expr *Pointer, CellSet &Seen) const {
  Pointer = Pointer->withoutCasts();
  if (Pointer->K == Expr::Select)
    return all_of(Pointer->Operands,
                  [&](const Expr *Choice) { return isAtStart(Choice, Seen); });
  if (Pointer->isDerived())
    return displacementOf(Pointer).Offset == Polynomial() &&
           isAtStart(Pointer->base(), Seen);
  if (Pointer->K != Expr::Load)
    return true;
  for (const CellId Cell : Pointers.targets(Pointer->base()))
    if (const auto Found = Stores.find(Pointers.objectOf(Cell));
        Found != Stores.end() && Seen.test_and_set(Cell))
      for (const auto &[Stored, Value] : Found->second) {
        if (Pointers.overlaps(setOf(Stored), Cell) && !isAtStart(Value, Seen))
          return false;
      }
  return true;
}

bool ValueNumbering::isAtStart(const Expr *Pointer) const {
  CellSet Seen;
  return isAtStart(Pointer, Seen);
}

} // namespace memshift
