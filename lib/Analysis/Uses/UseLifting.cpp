//===- UseLifting.cpp - The uses of statements, from their parts ----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Uses/KernelFootprint.h"
#include "Analysis/Uses/StridedRange.h"
#include "Analysis/Uses/UseList.h"
#include <set>

using namespace llvm;

namespace memshift {

/// The most turns of a loop that count as a few elements.
static constexpr int64_t SparseTurns = 32;
static constexpr unsigned MaxInlineDepth = 12;
/// Definitions that each name the last one twice grow exponentially.
static constexpr unsigned MaxInlined = 256;

UseAnalysis::Candidates UseAnalysis::assignedBy(const Op &O) {
  SmallVector<const Expr *, 2> Found;
  if (const auto *Assigned = O.as<Assign>()) {
    if (Assigned->Value)
      Found.push_back(Assigned->Value);
    return Found;
  }
  if (const auto *Allocated = O.as<Allocate>())
    return Pointers.buffers().test(Allocated->Object) ? Candidates()
                                                      : Candidates(Found);
  for (const FunctionId Callee : Pointers.callees(O)) {
    if (!Summaries[Callee].Returns)
      return std::nullopt;
    for (const Expr *Returned : *Summaries[Callee].Returns)
      Found.push_back(bind(Returned, O, Callee));
  }
  return Found;
}

const Expr *UseAnalysis::inlineDefinitions(const Expr *E,
                                           const ModSet &Region) {
  unsigned Inlined = 0;
  return inlineDefinitions(E, Region, /*Depth=*/0, Inlined);
}

const Expr *UseAnalysis::inlineDefinitions(const Expr *E, const ModSet &Region,
                                           unsigned Depth, unsigned &Inlined) {
  if (Depth > MaxInlineDepth || Inlined > MaxInlined)
    return E;
  auto Inline = [&](const Expr *Definition) {
    return inlineDefinitions(Definition, Region, Depth + 1, ++Inlined);
  };
  return Pool.rewrite(E, [&](const Expr *Part) -> const Expr * {
    if (Part->K == Expr::Named && Region.declares(Part->Id))
      return Inline(Part->base());
    if (Part->K != Expr::Load)
      return nullptr;
    // A reference may turn out to name a variable.
    const Expr *From = inlineDefinitions(Part->base(), Region, Depth, Inlined);
    const VariableId Var = From->K == Expr::Address ? From->Id : NoId;
    if (Region.declares(Var) && Region.Direct.at(Var).size() == 1 &&
        Prog.Variables[Var].isAutomatic() &&
        !Mods.changesIndirectly(Region, Var)) {
      const Op &Definition = *Region.Direct.at(Var).front();
      const Candidates Assigned = assignedBy(Definition);
      if (Assigned && Assigned->size() == 1)
        return Inline(Assigned->front());
    }
    if (From == Part->base() && !Part->Where)
      return Part;
    Expr Loaded = *Part;
    Loaded.Where = {};
    Loaded.Operands = {From};
    return Pool.make(std::move(Loaded));
  });
}

/// Pointers, with bases that hold on entry to Region, that cover all the
/// allocations that Pointer may point into there.
UseAnalysis::Candidates UseAnalysis::origins(const Expr *Pointer,
                                             const ModSet &Region) {
  Pointer = inlineDefinitions(Pointer, Region);
  SmallVector<const Expr *, 4> Work(basesOf(Pointer));
  if (Work.size() == 1 && Mods.isInvariant(Work.front(), Region))
    return {{Pointer}};

  SmallVector<const Expr *, 2> Found;
  std::set<ExprKey> Seen;
  while (!Work.empty()) {
    const Expr *Base = Work.pop_back_val();
    if (Base->K == Expr::Null || Base->K == Expr::Unknown ||
        !Seen.insert(keyOf(Base)).second)
      continue;
    if (Mods.isInvariant(Base, Region)) {
      Found.push_back(somewhereIn(Base));
      continue;
    }
    const VariableId Var = Base->loadedVariable();
    if (Var == NoId || Mods.changesIndirectly(Region, Var) ||
        !Region.Direct.contains(Var))
      return std::nullopt;
    if (!Region.declares(Var) || !Prog.Variables[Var].isAutomatic())
      Found.push_back(somewhereIn(Base));
    for (const Op *Assignment : Region.Direct.at(Var)) {
      const Candidates Assigned = assignedBy(*Assignment);
      if (!Assigned)
        return std::nullopt;
      for (const Expr *Value : *Assigned)
        Work.append(basesOf(inlineDefinitions(Value, Region)));
    }
  }
  return Found;
}

/// Forgets the Part of U, and leaves it Rows for a bound if those are given.
static void narrowToRows(BufferUse &U, std::optional<StridedRange> Rows) {
  auto Path = std::move(U.Path);
  forgetPart(U);
  U.Path = std::move(Path);
  setRows(U, std::move(Rows));
}

/// Restates U, which holds somewhere in Region, for the start of Region.
void UseAnalysis::lift(const BufferUse &U, const ModSet &Region,
                       UseAdder &Into) {
  UseList Traced;
  if (!U.Root || Mods.isInvariant(U.Root, Region)) {
    Traced.push_back(U);
  } else if (const Candidates Found = origins(U.Root, Region)) {
    for (const Expr *Origin : *Found)
      addAt(U, Origin, Traced);
    if (Found->size() > 1)
      for (BufferUse &Choice : Traced)
        Choice.Evaluation = BufferUse::Speculative;
  } else {
    Traced.push_back(U);
    Traced.back().Root = nullptr;
  }

  auto Restate = [&](Polynomial &P) {
    auto Varies = [&](const Expr *Factor) {
      return !Mods.isInvariant(Factor, Region);
    };
    const std::optional<Polynomial> Inlined =
        P.rewrite([&](const Expr *Factor) {
          return Varies(Factor) ? inlineDefinitions(Factor, Region) : Factor;
        });
    P = Inlined.value_or(P);
    return !P.anyFactor(Varies);
  };
  auto RestateRows = [&](const StridedRange &Rows) {
    auto Varies = [&](const Expr *Factor) {
      return !isInvariantOnHost(Factor, Region, Pointers, Mods);
    };
    if (!Rows.anyFactor(Varies))
      return std::optional(Rows);
    std::optional<StridedRange> Inlined =
        Rows.rewrite(Pool, [&](const Expr *Factor) {
          return Varies(Factor) ? inlineDefinitions(Factor, Region) : Factor;
        });
    return Inlined && !Inlined->anyFactor(Varies) ? Inlined : std::nullopt;
  };
  auto RestateStep = [&](const Expr *Step) {
    if (Step->K != Expr::Index || Mods.isInvariant(Step->Operands[1], Region))
      return Step;
    Expr New = *Step;
    New.Operands[1] = inlineDefinitions(Step->Operands[1], Region);
    if (!Mods.isInvariant(New.Operands[1], Region))
      New.Operands[1] = Pool.unknown();
    return Pool.make(std::move(New));
  };
  for (BufferUse &Lifted : Traced) {
    if (Lifted.Queue && !Mods.isInvariant(Lifted.Queue, Region)) {
      Lifted.Queue = inlineDefinitions(Lifted.Queue, Region);
      if (!Mods.isInvariant(Lifted.Queue, Region))
        Lifted.Queue = Pool.unknown();
    }
    if (Lifted.Rows)
      setRows(Lifted, RestateRows(*Lifted.Rows));
    if (std::optional<Range> &Bytes = Footprints::likelyRange(Lifted);
        Bytes && !(Restate(Bytes->First) && Restate(Bytes->Count))) {
      std::optional<StridedRange> Rows;
      if (Lifted.Rows)
        Rows = *Lifted.Rows;
      else if (Lifted.K == BufferUse::Touch)
        Rows = RestateRows(StridedRange::of(Lifted));
      narrowToRows(Lifted, std::move(Rows));
    }
    transform(Lifted.Path, Lifted.Path.begin(), RestateStep);
    Into.add(std::move(Lifted));
  }
}

/// The size of Loop's counter if its test may take the first value for a large
/// one, as that of `for (int i = -1; i < v.size(); ++i)` does. Otherwise 0.
static uint64_t sizeOfWrappingCounter(const Stmt &Loop,
                                      const Polynomial &First) {
  if (First.constant() >= 0)
    return 0;
  const bool ComparesUnsigned =
      !Loop.IfTrue.empty() && Loop.IfTrue.front().IsUnsigned;
  for (const Op &O : Loop.Children[Stmt::Step].Ops)
    if (const auto *Step = O.as<Assign>();
        Step && Step->Value &&
        (Step->Value->K == Expr::Add || Step->Value->K == Expr::Subtract))
      if (const Expr *Counter = Step->Value->base();
          ComparesUnsigned ||
          (Loop.IfTrue.empty() && Counter->has(Expr::IsUnsigned)))
        return Counter->Size;
  return 0;
}

/// What all the uses in a loop's body need to know about the loop.
struct UseAnalysis::LoopShape {
  const Stmt &Loop;
  /// The counter's first value, and the limit less that. Unset unless the loop
  /// is counted.
  std::optional<Polynomial> First;
  std::optional<Polynomial> Turns;
  ExprKey Counter;
  bool IsFew = false;
  bool MakesATurn = false;
  /// It makes a turn for every value of the counter, unless the program stops.
  bool RunsToEnd = false;
  bool MayStop = false;
  /// Set for a Sweep too.
  std::optional<CounterValues> Values;
};

static bool countsByPointer(const Program &Prog, const Stmt &Loop) {
  return Loop.Sweep && Prog.Variables[Loop.Sweep->Var].PointeeType != 0;
}

UseAnalysis::LoopShape UseAnalysis::shapeOf(const Stmt &Loop) {
  const Stmt &Body = Loop.Children[Stmt::Body];
  const ModSet &InBody = Mods.in(Body);
  const std::optional<Induction> &Counter =
      Loop.Counter ? Loop.Counter : Loop.Sweep;
  const bool IsCounted = Counter && !InBody.Direct.contains(Counter->Var) &&
                         !Mods.changesIndirectly(InBody, Counter->Var) &&
                         !mayEnter(Body);
  const auto First = IsCounted ? numberOf(Counter->First, Pool) : std::nullopt;
  const auto Limit = IsCounted ? numberOf(Counter->Limit, Pool) : std::nullopt;
  if (!First || !Limit)
    return {Loop};
  const Polynomial Turns = *Limit - *First;
  const std::optional<Polynomial> Step = Polynomial::of(Counter->Step);
  const bool MayStop = mayStop(Body);
  CounterValues Values{
      .Counter = keyOf(Pool.loadPointer(Pool.address(Counter->Var))),
      .First = *First,
      .Span = Turns,
      .Step = Step.value_or(1),
      .HasPositiveStep = Loop.Counter || Counter->HasUnitStep,
      .IsCursor = Counter->HasUnitStep && countsByPointer(Prog, Loop),
      .AreAllTaken = Step && !mayLeave(Body) && !(ObservesStops && MayStop)};
  // The limit of a loop that may end early can stand for "none".
  if (!Loop.Counter && (!Values.AreAllTaken || MayStop))
    return {Loop};
  // A loop that goes down compares with one less than its least value, and with
  // no sign `y > first - 1` fails at once if `first` is 0.
  const bool GoesDown =
      !Loop.Counter && Counter->HasUnitStep && !Values.IsCursor;
  const uint64_t WrappingSize =
      sizeOfWrappingCounter(Loop, GoesDown ? *First - 1 : *First);
  Values.AreAllTaken &= WrappingSize == 0;
  if (!Loop.Counter)
    return {.Loop = Loop, .Values = Values};
  return {.Loop = Loop,
          .First = First,
          .Turns = Turns,
          .Counter = Values.Counter,
          .IsFew = Turns.constant().value_or(SparseTurns + 1) <= SparseTurns,
          .MakesATurn = Turns.constant() && fixedValue(Prog, Turns) > 0,
          .RunsToEnd = Counter->HasUnitStep && !mayLeave(Body),
          .MayStop = MayStop,
          .Values = WrappingSize == 4 && Loop.IfTrue.empty()
                        ? std::nullopt
                        : std::optional(Values)};
}

/// The Rows of U over all the turns of a loop. Makes its Path lead to the
/// first.
static std::optional<StridedRange> repeatRows(BufferUse &U, const Stmt &Loop,
                                              const CounterValues &Values,
                                              ExprPool &Pool) {
  if (U.K != BufferUse::Touch || (!U.Rows && !U.Part))
    return std::nullopt;
  const StridedRange Turn = U.Rows ? *U.Rows : StridedRange::of(U);
  std::optional<StridedRange> All = repeat(Turn, Values);
  // A row that is not used may lie outside the buffer.
  if (All && All->IsSure && Turn.isFlat() && !All->isFlat())
    for (const Expr *&Step : U.Path)
      Step = Pool.rewrite(Step, [&](const Expr *Part) -> const Expr * {
        if (keyOf(Part) != Values.Counter)
          return nullptr;
        return Loop.Counter ? Loop.Counter->First : Loop.Sweep->First;
      });
  return All;
}

/// Turns a use by one turn of a loop's body into that of all its turns.
void UseAnalysis::widen(BufferUse &U, const LoopShape &Shape) {
  U.IsSparse &= Shape.IsFew;
  U.IsConditional &= Shape.IsFew;
  if (U.Evaluation != BufferUse::Anticipated || !Shape.Turns)
    U.Evaluation = BufferUse::Speculative;
  else if (!Shape.MakesATurn)
    U.Evaluation = BufferUse::IfLoopTurns;
  std::optional<Range> &Bytes = Footprints::likelyRange(U);
  if (!Bytes || !Shape.Turns)
    return makeUncertain(U);

  const uint64_t WrappingSize = sizeOfWrappingCounter(Shape.Loop, *Shape.First);
  // Under `!=`, the counter passes zero on its way to a lesser limit.
  if (WrappingSize == 4 && Shape.Loop.IfTrue.empty())
    return forgetPart(U);
  if (WrappingSize != 0)
    makeUncertain(U);

  const auto [Stride, Rest] = Bytes->First.split(Shape.Counter);
  Polynomial &Count = Bytes->Count;
  const bool IsDense = Stride == Count;
  // A stride of unknown sign would leave it open which end is the first.
  if (!IsDense && Stride.constant().value_or(-1) < 0)
    return forgetPart(U);
  // The rows of a narrow column are far apart.
  if (!IsDense && U.IsSparse && Stride.constant() > SparseBytes)
    return forgetPart(U);
  Bytes->First = Stride * *Shape.First + Rest;
  Count = Stride * (*Shape.Turns - 1) + Count;

  U.IsCertain &= Shape.RunsToEnd && Shape.MakesATurn && !Shape.MayStop;
  U.MayBeEmpty |= Shape.Turns->mayBeNegative() && Stride.mayBeNegative();
  if (!Shape.RunsToEnd || !IsDense || U.MayBeEmpty ||
      (ObservesStops && Shape.MayStop))
    keepOldBytes(U);
}

/// A call that uses a vector's elements may also move them. So only the changes
/// that come before such a use count against it.
static bool isOfVector(const BufferUse &U) {
  return U.Root && U.Root->K == Expr::Load &&
         U.Root->base()->has(Expr::IsElements);
}

UseList UseAnalysis::own(const Stmt &S) {
  const bool MayBeCut =
      ObservesStops && any_of(S.Ops, [&](const Op &O) { return mayStop(O); });
  std::optional<ModSet> Region;
  UseList Found;
  UseAdder Adder(Found);
  bool MayHaveStopped = false;
  for (const auto [Index, O] : enumerate(S.Ops)) {
    for (BufferUse U : of(O)) {
      U.IsCertain &= !MayHaveStopped;
      if (MayHaveStopped)
        U.Evaluation = BufferUse::Speculative;
      if (MayBeCut)
        keepOldBytes(U);
      if (U.Root)
        U.Root = asCaptured(U.Root);
      if (!Region)
        Region = Mods.in(S.Ops);
      if (isOfVector(U) || (O.call() && !O.call()->Storage.empty()))
        lift(U, Mods.in(ArrayRef(S.Ops).take_front(Index)), Adder);
      else
        lift(U, *Region, Adder);
    }
    MayHaveStopped |= mayStop(O);
  }
  if (S.IsInitializerList)
    for (BufferUse &U : Found)
      if (const VariableId Var = U.Root ? U.Root->loadedVariable() : NoId;
          Var != NoId)
        U.IsCallers = U.IsUnserved && Prog.Variables[Var].Name == "this" &&
                      !Barrier(Found).Used.intersects(U.Buffers);
  return Found;
}

const UseList &UseAnalysis::all(const Stmt &S) {
  if (S.Children.empty() &&
      all_of(S.Ops, [&](const Op &O) { return &of(O) == &NoUses; }))
    return NoUses;
  if (const auto Known = ByStmt.find(&S); Known != ByStmt.end())
    return Known->second;
  UseList Found = own(S);
  UseAdder Adder(Found);
  const bool IsSequence =
      S.K == Stmt::Block || (S.K == Stmt::Loop && !S.isLoop());
  bool MaySkip = !IsSequence && S.K != Stmt::Loop;
  bool MayHaveStopped = false;
  std::optional<LoopShape> Cached;
  // A use through the pointer that a loop steps is one at an offset from its
  // first value. The variable of a range-based loop stands for that pointer.
  auto Rebase = [&](BufferUse &U, const CounterValues &Values) {
    if (!U.Root || (!U.Part && !U.Rows) ||
        keyOf(inlineDefinitions(U.Root, Mods.in(S.Children[Stmt::Test]))) !=
            Values.Counter)
      return false;
    StridedRange Turn = U.Rows ? *U.Rows : StridedRange::of(U);
    Turn.Row.First =
        Turn.Row.First + *Polynomial::of(Values.Counter.Node) - Values.First;
    BufferUse Moved = U;
    forgetPart(Moved);
    setRows(Moved, std::move(Turn));
    UseList Based;
    addAt(Moved, S.Sweep->First, Based);
    if (Based.size() == 1)
      U = std::move(Based.front());
    return Based.size() == 1;
  };
  auto Widen = [&](BufferUse &U) {
    const LoopShape &Shape = Cached ? *Cached : Cached.emplace(shapeOf(S));
    if (!Shape.Values ||
        (countsByPointer(Prog, S) && !Rebase(U, *Shape.Values)))
      return widen(U, Shape);
    std::optional<StridedRange> Rows = repeatRows(U, S, *Shape.Values, Pool);
    const bool HadRows = bool(U.Rows);
    auto Path = U.Path;
    widen(U, Shape);
    if (!HadRows && (!Rows || (Rows->isFlat() && U.Part && Shape.Turns)))
      return;
    U.Path = std::move(Path);
    setRows(U, std::move(Rows));
  };
  for (const auto [Index, Child] : enumerate(S.Children)) {
    for (BufferUse U : all(Child)) {
      if (MaySkip)
        makeConditional(U);
      U.IsCertain &= !MayHaveStopped;
      // A loop's step may never run, and the test of a `do` may not be reached.
      const bool MayNotRun =
          S.K == Stmt::Loop && Index != Stmt::Init && Index != Stmt::Body &&
          (Index == Stmt::Step || S.Repeats != Stmt::TestFirst);
      if (MayHaveStopped || MayNotRun || U.Evaluation == BufferUse::IfLoopTurns)
        U.Evaluation = BufferUse::Speculative;
      if (ObservesStops && (MayHaveStopped || any_of(S.Ops, [&](const Op &O) {
                              return mayStop(O);
                            })))
        keepOldBytes(U);
      if (S.isLoop() && Index == Stmt::Body) {
        Widen(U);
      } else if (S.isLoop() && Index != Stmt::Init) {
        // A range-based loop copies its element in its test.
        if (Index == Stmt::Test && countsByPointer(Prog, S) && U.Root &&
            U.Root->loadedVariable() == S.Sweep->Var)
          Widen(U);
        makeUncertain(U);
        U.IsSparse = U.IsConditional = false;
      }
      if (S.K == Stmt::Block && isOfVector(U) && !mayEnter(S)) {
        ModSet Earlier = Mods.in(S.Ops);
        for (const Stmt &Before : ArrayRef(S.Children).take_front(Index))
          Earlier.add(Mods.in(Before));
        lift(U, Earlier, Adder);
      } else {
        lift(U, Mods.in(S), Adder);
      }
    }
    MaySkip |= IsSequence && mayLeave(Child);
    MayHaveStopped = MayHaveStopped || mayStop(Child);
  }
  Found.shrink_to_fit();
  return ByStmt[&S] = std::move(Found);
}

} // namespace memshift
