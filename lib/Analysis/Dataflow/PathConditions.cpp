//===- PathConditions.cpp - What the tests on a path have shown -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Dataflow/PathConditions.h"

using namespace llvm;

namespace memshift {

/// The oldest facts go first.
static constexpr size_t MaxFacts = 24;
/// A loop whose counter is followed is visited once more, which multiplies.
static constexpr unsigned MaxLoopDepth = 5;

void PathFacts::assign(std::vector<Fact> Sorted) {
  erase_if(Sorted, [](const Fact &Some) { return Some.second == Interval(); });
  if (Sorted.size() > MaxFacts)
    Sorted.erase(Sorted.begin());
  Known = std::make_shared<const std::vector<Fact>>(std::move(Sorted));
}

Interval PathFacts::lookup(unsigned Subject) const {
  for (const auto &[About, Range] : all())
    if (About == Subject)
      return Range;
  return {};
}

void PathFacts::set(unsigned Subject, const Interval &Range) {
  if (lookup(Subject) == Range)
    return;
  std::vector<Fact> Sorted = all();
  erase_if(Sorted, [&](const Fact &Some) { return Some.first == Subject; });
  Sorted.emplace(std::ranges::lower_bound(Sorted, Subject, {}, &Fact::first),
                 Subject, Range);
  assign(std::move(Sorted));
}

void PathFacts::forget(function_ref<bool(unsigned)> IsStale) {
  if (none_of(make_first_range(all()), IsStale))
    return;
  std::vector<Fact> Sorted = all();
  erase_if(Sorted, [&](const Fact &Some) { return IsStale(Some.first); });
  assign(std::move(Sorted));
}

void PathFacts::join(const PathFacts &Other) {
  if (*this == Other)
    return;
  std::vector<Fact> Sorted = all();
  for (auto &[Subject, Ours] : Sorted) {
    const Interval Theirs = Other.lookup(Subject);
    Interval Both{std::min(Ours.Low, Theirs.Low),
                  std::max(Ours.High, Theirs.High)};
    for (const std::optional<int64_t> Gap : {Theirs.Except, Ours.Except})
      if (Gap && !Ours.contains(*Gap) && !Theirs.contains(*Gap))
        Both.Except = Gap;
    Ours = Both;
  }
  assign(std::move(Sorted));
}

static bool isLogical(const Expr *E) {
  return is_contained({Expr::Not, Expr::And, Expr::Or}, E->K);
}

static bool isComparison(const Expr *E) {
  return is_contained(
      {Expr::Equal, Expr::NotEqual, Expr::Less, Expr::LessOrEqual}, E->K);
}

static bool isUnknown(const Expr *E) {
  return E->K == Expr::Unknown || E->K == Expr::Status;
}

static bool isCallStatus(const Expr *E) {
  return isUnknown(E) && E->Text == "status";
}

/// `cudaSuccess`, `CUBLAS_STATUS_SUCCESS` and their like.
static bool namesSuccess(const Expr *E) {
  return E->K == Expr::Named &&
         StringRef(E->Text).ends_with_insensitive("success");
}

static const Expr *withoutBool(const Expr *E) {
  return E->K == Expr::Opaque && E->Text == "bool" ? E->base() : E;
}

/// The 10 of `step % 10`.
static std::optional<int64_t> modulusOf(const Expr *E) {
  const auto Right = E->K == Expr::Opaque && E->Text == "%"
                         ? constantValue(E->Operands.back())
                         : std::nullopt;
  return Right > 1 ? Right : std::nullopt;
}

/// Visits what a condition compares, or tests for zero.
static void forEachOperand(const Expr *Condition,
                           function_ref<void(const Expr *)> Visit) {
  if (!isLogical(Condition) && !isComparison(Condition))
    return Visit(Condition);
  for (const Expr *Part : Condition->Operands)
    forEachOperand(Part, Visit);
}

PathConditions::PathConditions(Analysis &Facts, Relevance IsRelevant)
    : SetsFlag(Facts.Pointers,
               [this](const Op &O) { return flagsSetBy(O) != nullptr; }),
      Facts(Facts) {
  findFlags(IsRelevant);
  Facts.forEach<Assign>([&](const Site &, const Assign &A) {
    if (A.Value && isCallStatus(A.Value))
      Statuses |= Facts.Pointers.targets(A.Target);
  });
}

void PathConditions::findFlags(Relevance IsRelevant) {
  auto Add = [&](const Expr *Operand) {
    if (const std::optional<int64_t> Modulus = modulusOf(Operand))
      Moduli.insert(*Modulus);
    if (Operand->K == Expr::Load)
      for (const CellId Cell : Facts.Pointers.targets(Operand->base()))
        if (const Variable *V = Facts.Pointers.variableOf(Cell);
            V && V->Space == Memory::Host)
          Flags.set(Cell);
  };
  auto Visit = [&](auto &Self, FunctionId In, const Stmt &S,
                   unsigned Loops) -> void {
    const bool Tests = S.K == Stmt::If || S.K == Stmt::Switch;
    if ((Tests || S.Counter) && IsRelevant(In, S)) {
      Relevant.insert(&S);
      if (Tests && Loops <= MaxLoopDepth)
        forEachOperand(S.Condition, Add);
    }
    if (S.Returned && IsRelevant(In, S))
      Add(withoutBool(S.Returned));
    for (const Stmt &Child : S.Children)
      Self(Self, In, Child, Loops + S.isLoop());
  };
  for (const auto [Id, F] : enumerate(Facts.Prog.Functions))
    if (F.isEditable())
      Visit(Visit, FunctionId(Id), F.Body, 0);
}

/// The cells that O itself writes, or null if no flag is among them.
const CellSet *PathConditions::flagsSetBy(const Op &O) const {
  const Expr *Target = nullptr;
  if (const auto *Assigned = O.as<Assign>())
    Target = Assigned->Target;
  else if (const auto *Allocated = O.as<Allocate>())
    Target = Allocated->Target;
  else if (O.as<Transfer>() && !O.operands().empty() &&
           writes(O.operands().front().How))
    Target = O.operands().front().Pointer;
  // The write of one value comes with an assignment.
  else if (const auto *Touched = O.as<Access>();
           Touched && writes(Touched->How) &&
           !(Touched->Bytes && Touched->Pointer->K == Expr::Field))
    Target = Touched->Pointer;
  return Target && Facts.Pointers.targets(Target).intersects(Flags)
             ? &Facts.Pointers.targets(Target)
             : nullptr;
}

bool PathConditions::isStatus(const Expr *E) const {
  return isCallStatus(E) ||
         (E->K == Expr::Load &&
          Facts.Pointers.targets(E->base()).intersects(Statuses));
}

bool PathConditions::returnsError(const Stmt &S) {
  const StringRef Name = S.Returned && S.Returned->K == Expr::Named
                             ? StringRef(S.Returned->Text)
                             : "";
  return Name.starts_with("cudaError") || Name.starts_with("hipError");
}

unsigned PathConditions::intern(Subject New) {
  const auto [Entry, IsNew] =
      SubjectIds.try_emplace(New.Value.terms().vec(), Subjects.size());
  if (IsNew)
    Subjects.push_back(std::move(New));
  return Entry->second;
}

/// For a function's body, its result. For a loop, the turns that are left.
unsigned PathConditions::subjectFor(const Stmt &Owner) {
  const auto [Entry, IsNew] = Unnamed.try_emplace(&Owner, Subjects.size());
  if (IsNew)
    Subjects.emplace_back();
  return Entry->second;
}

std::optional<unsigned> PathConditions::flagAt(const Expr *Address,
                                               const ContextPoint &When) {
  if (!Facts.Pointers.targets(Address).intersects(Flags))
    return std::nullopt;
  Address = Facts.Values.of(Address, When);
  const std::optional<Polynomial> Held =
      Polynomial::of(Pool.make({.K = Expr::Load, .Operands = {Address}}));
  const CellSet &Cells = Facts.Pointers.targets(Address);
  if (!Held || Cells.empty())
    return std::nullopt;
  return intern({*Held, Cells});
}

/// The flag that E reads, or the result of the call that E stands for.
std::optional<unsigned> PathConditions::holderOf(const Expr *E, const Stmt &In,
                                                 const ContextPoint &When) {
  if (E->K == Expr::Load)
    return flagAt(E->base(), When);
  if (isUnknown(E))
    for (const Op &O : reverse(In.Ops))
      if (O.as<Call>() && !O.call()->IsDestructor &&
          Facts.Pointers.callees(O).size() == 1)
        return resultOf(Facts.Pointers.callees(O).front());
  return std::nullopt;
}

/// Relation is Equal, Less or LessOrEqual. When is the start of a child of the
/// statement that makes the test.
PathConditions::Test PathConditions::compare(Expr::Kind Relation,
                                             const Expr *Left,
                                             const Expr *Right,
                                             const ContextPoint &When) {
  auto ValueOf = [&](const Expr *Side) -> std::optional<Polynomial> {
    const Expr *Value = Facts.Values.of(Side, When);
    return Value->K == Expr::Null ? Polynomial(0) : Polynomial::of(Value);
  };
  // The values of X for which `X ? Bound` holds, or `Bound ? X`.
  auto RangeFor = [&](int64_t Bound, bool IsOnLeft) {
    const int64_t Gap =
        Relation == Expr::Less && Bound != (IsOnLeft ? INT64_MIN : INT64_MAX);
    if (Relation == Expr::Equal)
      return Interval{Bound, Bound};
    return IsOnLeft ? Interval{.High = Bound - Gap}
                    : Interval{.Low = Bound + Gap};
  };
  Test Made;
  const std::array Sides{Left, Right};
  const std::array Values{ValueOf(Left), ValueOf(Right)};
  if (Values[0] && Values[1]) {
    const Polynomial Difference = *Values[0] - *Values[1];
    const Polynomial Named = Difference - Difference.literalPart();
    if (Named == 0) {
      Made.Fixed = RangeFor(0, true).contains(Difference.literalPart());
      return Made;
    }
    const bool IsOnLeft = Named.terms().front().second > 0;
    const int64_t Sign = IsOnLeft ? 1 : -1;
    Made.Claims.push_back(
        {intern({Named * Sign}),
         RangeFor((Difference * -Sign).literalPart(), IsOnLeft)});
  }
  for (const unsigned Side : {0U, 1U}) {
    const auto Bound =
        Values[1 - Side] ? Values[1 - Side]->literal() : std::nullopt;
    if (!Bound)
      continue;
    const Interval Range = RangeFor(*Bound, Side == 0);
    if (const std::optional<unsigned> Holder = holderOf(
            Sides[Side], *Facts.Values.parentOf(*When.At.Statement), When))
      Made.Claims.push_back({*Holder, Range});
    if (namesSuccess(Sides[1 - Side]))
      Made.OnSuccess = Range.contains(*Bound);
    else if (isStatus(Sides[Side]))
      Made.OnSuccess = Range.contains(0);
  }
  // `step % 10 == 0` says that `step % 5 == 0` too.
  if (const std::optional<int64_t> Modulus = modulusOf(Left);
      Modulus && Relation == Expr::Equal && Values[1] == Polynomial(0))
    for (const int64_t Divisor : Moduli)
      if (Divisor < *Modulus && *Modulus % Divisor == 0) {
        Expr Rest = *Left;
        Rest.Operands.back() = Pool.literal(Divisor);
        if (const auto Value = ValueOf(Pool.make(std::move(Rest)));
            Value && !Value->literal())
          Made = {Expr::And,
                  {Made, {.Claims = {{intern({*Value}), {0, 0}}}}},
                  Made.Claims};
      }
  return Made;
}

PathConditions::Test PathConditions::compile(const Expr *Condition,
                                             const ContextPoint &When) {
  if (isLogical(Condition)) {
    Test Made{Condition->K};
    for (const Expr *Part : Condition->Operands)
      Made.Parts.push_back(compile(Part, When));
    return Made;
  }
  if (!isComparison(Condition))
    return {Expr::Not,
            {compare(Expr::Equal, Condition, Pool.literal(0), When)}};
  const bool Negates = Condition->K == Expr::NotEqual;
  Test Made = compare(Negates ? Expr::Equal : Condition->K,
                      Condition->Operands[0], Condition->Operands[1], When);
  return Negates ? Test{Expr::Not, {std::move(Made)}} : Made;
}

/// Lets the whole condition be known again where its parts cannot: by its value
/// for `a && b`, which says nothing of `a` when it fails, and by its text for
/// `error < 0.5`, which the model does not follow.
void PathConditions::addWhole(const Stmt &If, const ContextPoint &When,
                              Test &Condition) {
  const Expr *Source = If.Condition;
  Test *Whole = &Condition;
  const bool IsText = anyPart(Source, isUnknown);
  StringRef Text = IsText && Source->Where && Source->Where.In == Spelling::File
                       ? Facts.Prog.text(Source->Where.Range)
                       : "";
  if (Source->K == Expr::Not) {
    Source = Source->base();
    Whole = &Condition.Parts.front();
    Text.consume_front("!");
  }
  if (IsText ? Text.empty() : !isLogical(Source))
    return;
  Expr Key{.K = Expr::Opaque, .Text = "if " + Text.str()};
  for (const Expr *Part : IsText ? ArrayRef(If.Inputs) : ArrayRef(Source))
    Key.Operands.push_back(Facts.Values.of(Part, When));
  if (const auto Value = Polynomial::of(Pool.make(std::move(Key))))
    Whole->Claims.push_back(
        {intern({.Value = *Value, .IsText = IsText}), {.Low = 1}});
}

/// Visits the Cases of one switch in S, which is its body or a part of that.
static void forEachCase(const Stmt &S, function_ref<void(const Stmt &)> Visit) {
  if (S.K == Stmt::Case)
    Visit(S);
  if (S.K != Stmt::Switch)
    for (const Stmt &Child : S.Children)
      forEachCase(Child, Visit);
}

/// When Switch jumps to Label. For itself, when it has no label for its value.
const Expr *PathConditions::conditionOf(const Stmt &Switch, const Stmt &Label) {
  if (Label.K == Stmt::Case)
    return Pool.make(
        {.K = Expr::Equal, .Operands = {Switch.Condition, Label.Condition}});
  const Expr *Any = Pool.literal(0);
  forEachCase(Switch.Children.front(), [&](const Stmt &Case) {
    Any = Pool.make(
        {.K = Expr::Or, .Operands = {conditionOf(Switch, Case), Any}});
  });
  return Pool.make({.K = Expr::Not, .Operands = {Any}});
}

/// Null if the branch at When is not relevant.
const PathConditions::Branch *
PathConditions::branchAt(const ContextPoint &When) {
  const Stmt *Head = When.At.Statement;
  if (Head->K != Stmt::If)
    while (Head && Head->K != Stmt::Switch)
      Head = Facts.Values.parentOf(*Head);
  if (!Relevant.contains(Head))
    return nullptr;
  const auto [Entry, IsNew] = Branches.try_emplace(When);
  Branch &Made = Entry->second;
  if (!IsNew)
    return &Made;
  const Stmt &If = *Head;
  // An arm starts after the operations of the head, as in `if (int e = f();
  // e)`.
  const ContextPoint Tested{{When.At.In, &If.Children.front()}, When.Caller};
  if (If.K == Stmt::Switch) {
    Made.Condition = compile(conditionOf(If, *When.At.Statement), Tested);
    return &Made;
  }
  Made.Condition = compile(If.Condition, Tested);
  addWhole(If, Tested, Made.Condition);

  const Stmt *Loop = &If;
  while (Loop && !Loop->isLoop())
    Loop = Facts.Values.parentOf(*Loop);
  if (!Loop || !Loop->Counter || !Loop->Counter->HasUnitStep)
    return &Made;
  const Expr *Last =
      Pool.make({.K = Expr::Subtract,
                 .Operands = {Loop->Counter->Limit, Pool.literal(1)}});
  const Expr *AtEnd = Pool.rewrite(If.Condition, [&](const Expr *Part) {
    return Part->loadedVariable() == Loop->Counter->Var ? Last : nullptr;
  });
  if (const std::optional<bool> Outcome = decide(compile(AtEnd, Tested), {})) {
    Made.Loop = Loop;
    Made.InLastTurn = *Outcome;
  }
  return &Made;
}

std::optional<bool> PathConditions::decide(const Test &T, const PathFacts &Path,
                                           bool AssumesSuccess) {
  for (const auto &[About, Range] : T.Claims) {
    const Interval Known = Path.lookup(About);
    if (Range.Low <= Known.Low && Known.High <= Range.High)
      return true;
    if (Known.High < Range.Low || Range.High < Known.Low ||
        (Range.Low == Range.High && Known.Except == Range.Low))
      return false;
  }
  auto Of = [&](unsigned Index) {
    return decide(T.Parts[Index], Path, AssumesSuccess);
  };
  if (T.K == Expr::Unknown)
    return T.Fixed || !AssumesSuccess ? T.Fixed : T.OnSuccess;
  const std::optional<bool> First = Of(0);
  if (T.K == Expr::Not)
    return First ? std::optional(!*First) : std::nullopt;
  const bool Decisive = T.K == Expr::Or;
  if (First == Decisive)
    return First;
  const std::optional<bool> Second = Of(1);
  return First || Second == Decisive ? Second : std::nullopt;
}

void PathConditions::learn(const Test &T, bool Outcome, PathFacts &Path) {
  if (T.K == Expr::Not) {
    learn(T.Parts[0], !Outcome, Path);
  } else if (T.K != Expr::Unknown) {
    // A false `a && b` shows that `b` is false only if `a` is true.
    const bool ShowsBoth = Outcome == (T.K == Expr::And);
    for (const unsigned Index : {0U, 1U})
      if (ShowsBoth || decide(T.Parts[1 - Index], Path) == !Outcome)
        learn(T.Parts[Index], Outcome, Path);
  }
  for (const auto &[About, Range] : T.Claims) {
    Interval Known = Path.lookup(About);
    if (Outcome)
      Known = {std::max(Known.Low, Range.Low), std::min(Known.High, Range.High),
               Known.Except};
    else if (Range.Low <= Known.Low && Range.High < Known.High)
      Known.Low = std::max(Known.Low, Range.High + 1);
    else if (Known.High <= Range.High && Known.Low < Range.Low)
      Known.High = std::min(Known.High, Range.Low - 1);
    else
      Known.Except = Range.Low;
    Path.set(About, Known);
  }
}

std::optional<bool> PathConditions::fixedOutcome(const ContextPoint &When) {
  const Branch *Found = branchAt(When);
  return Found ? decide(Found->Condition, {}, /*AssumesSuccess=*/false)
               : std::nullopt;
}

bool PathConditions::assume(const ContextPoint &When, bool Outcome,
                            PathFacts &Path) {
  const Branch *Found = branchAt(When);
  if (!Found)
    return true;
  if (decide(Found->Condition, Path) == !Outcome)
    return false;
  learn(Found->Condition, Outcome, Path);
  if (Found->Loop && Found->InLastTurn != Outcome)
    Path.set(subjectFor(*Found->Loop), {.Low = 1});
  return true;
}

bool PathConditions::mayEvaluateAll(const ContextPoint &When,
                                    const PathFacts &Path) {
  const Stmt &S = *When.At.Statement;
  const ContextPoint Start{{When.At.In, &S}, When.Caller};
  // The model does not say what chooses between the arms of a `?:`.
  if (S.K != Stmt::If)
    return S.Inputs.empty() || !Facts.Values.parentOf(S) ||
           Facts.Values.constant(S.Inputs.front(), Start) ||
           !decide(compile(S.Inputs.front(), Start), Path);
  const Branch *Found = branchAt(Start);
  for (const Test *T = Found ? &Found->Condition : nullptr;
       T && !T->Parts.empty(); T = &T->Parts.front())
    if (T->K != Expr::Not && decide(T->Parts[0], Path) == (T->K == Expr::Or))
      return false;
  return true;
}

bool PathConditions::needsAnotherTurn(const Stmt &Loop, const PathFacts &Path) {
  return Path.lookup(subjectFor(Loop)).Low > 0;
}

/// The subjects that share a cell with Target are forgotten.
void PathConditions::store(unsigned Target, const Expr *Value,
                           const ContextPoint &When, Paths All) {
  const Stmt &In = *When.At.Statement;
  // A counter, as in `++inFlight`, is taken not to be negative.
  const int64_t Step =
      Value->K == Expr::Add && holderOf(Value->Operands[0], In, When) == Target
          ? constantValue(Value->Operands[1]).value_or(0)
          : 0;
  const std::optional<unsigned> Source = holderOf(Value, In, When);
  const Expr *Stored = Facts.Values.of(Value, When);
  const std::optional<int64_t> Constant =
      Stored->K == Expr::Null ? 0 : constantValue(Stored);
  for (PathFacts *Path : All) {
    Interval Range;
    if (Constant)
      Range = {*Constant, *Constant};
    else if (const int64_t Low = Path->lookup(Target).Low;
             Step > 0 && Low < INT64_MAX - Step)
      Range.Low = (Low == INT64_MIN ? 0 : Low) + Step;
    else if (Source)
      Range = Path->lookup(*Source);
    // So is a pointer that is stored, as in `pending = buffer`, not to be null.
    if (Range == Interval() && !Facts.Pointers.buffers(Stored).empty())
      Range.Low = 1;
    Path->forget([&](unsigned Id) {
      return Subjects[Id].Cells.intersects(Subjects[Target].Cells);
    });
    Path->set(Target, Range);
  }
}

void PathConditions::apply(const ContextPoint &When, Paths All) {
  const Op &O = *When.At.Operation;
  if (O.as<Call>())
    for (const FunctionId Callee : Facts.Pointers.callees(O))
      for (PathFacts *Path : All)
        Path->set(resultOf(Callee), {});
  if (!SetsFlag.in(O))
    return;
  if (const auto *Assigned = O.as<Assign>(); Assigned && Assigned->Value)
    if (const std::optional<unsigned> Target = flagAt(Assigned->Target, When))
      return store(*Target, Assigned->Value, When, All);
  const ModSet Changed = Facts.Mods.in(O);
  for (PathFacts *Path : All)
    Path->forget([&](unsigned Id) {
      return Facts.Mods.changes(Changed, Subjects[Id].Cells);
    });
}

void PathConditions::enter(const ContextPoint &When, Paths All) {
  const Stmt &S = *When.At.Statement;
  const Stmt *Outer = Facts.Values.parentOf(S);
  if (!Outer)
    for (PathFacts *Path : All)
      Path->set(resultOf(When.At.In), {});
  if (S.Returned)
    store(resultOf(When.At.In), withoutBool(S.Returned), When, All);
  if (!Outer || !Outer->isLoop() || &S != &Outer->Children[Stmt::Body])
    return;
  const Test HasTurns = Relevant.contains(Outer)
                            ? compare(Expr::Less, Outer->Counter->First,
                                      Outer->Counter->Limit, When)
                            : Test();
  for (PathFacts *Path : All) {
    Path->forget([&](unsigned Id) { return isOfOneTurn(Id, *Outer); });
    learn(HasTurns, true, *Path);
  }
  if (const auto &Counter = Outer->Counter;
      Counter && constantValue(Counter->First))
    if (const auto Id = flagAt(Pool.address(Counter->Var), When))
      All.front()->set(*Id, {.Low = *constantValue(Counter->First)});
}

/// Whether each turn of Loop makes the subject anew.
bool PathConditions::isOfOneTurn(unsigned Id, const Stmt &Loop) {
  const auto [Entry, IsNew] = OfOneTurn.try_emplace({Id, &Loop});
  if (IsNew)
    Entry->second = Id == subjectFor(Loop) || Subjects[Id].IsText ||
                    Subjects[Id].Value.anyFactor([&](const Expr *Factor) {
                      return Facts.Values.isMadeIn(Factor, Loop);
                    });
  return Entry->second;
}

void PathConditions::keepInvariants(const Stmt &Loop, PathFacts &Path) {
  Path.forget([&](unsigned Id) {
    return Subjects[Id].Value == 0 || isOfOneTurn(Id, Loop) ||
           Facts.Mods.changes(Facts.Mods.in(Loop), Subjects[Id].Cells);
  });
}

} // namespace memshift
