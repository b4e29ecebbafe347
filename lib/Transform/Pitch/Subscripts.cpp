//===- Subscripts.cpp - How kernels step through arrays -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Pitch/Subscripts.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift {

void Subscripts::fail(const BufferSet &Buffers, const ContextPoint &When,
                      StringRef Reason) {
  if (!Buffers.empty())
    Failures.push_back(
        {Buffers, {Facts.Pointers.locate(When.At), Reason.str()}});
}

static const ContextPoint *launchOf(const ContextPoint &When) {
  const ContextPoint *Outer = When.Caller;
  while (Outer && !Outer->At.Operation->as<Launch>())
    Outer = Outer->Caller;
  return Outer;
}

std::optional<Polynomial> Subscripts::valueOf(const Polynomial &P,
                                              const ContextPoint &When) const {
  const ContextPoint *Launched = launchOf(When);
  return P.rewrite([&](const Expr *Factor) {
    return Facts.Uses.pool().rewrite(
        Values.of(Factor, When), [&](const Expr *Part) -> const Expr * {
          const Coordinate Which = Coordinate::decode(Part->Value);
          if (Part->K != Expr::Thread || Which.K < Coordinate::BlockSize ||
              !Launched)
            return nullptr;
          const Launch &L = *Launched->At.Operation->as<Launch>();
          const Expr *Size = Values.of(
              (Which.K == Coordinate::BlockSize ? L.Block : L.Grid)[Which.Axis],
              *Launched);
          return Polynomial::of(Size) ? Size : nullptr;
        });
  });
}

/// Whether Factor has no sign, and may be so large that an `int` that is made
/// from it is negative.
bool Subscripts::mayHaveWrapped(const Expr *Factor) const {
  if (Factor->K != Expr::Load || !Factor->has(Expr::IsUnsigned) ||
      Known.hasSign(Factor))
    return false;
  const VariableId Var = Factor->loadedVariable();
  const FunctionId Owner = Var == NoId ? NoId : Facts.Prog.Variables[Var].Owner;
  return Owner == NoId ? !Facts.Pointers.buffers(Factor->base()).empty()
                       : Facts.Prog.Functions[Owner].Runs != Function::Host;
}

void Subscripts::assume(ArrayRef<Inequality> Tested, const ContextPoint &When) {
  for (const Inequality &Test : Tested) {
    const std::optional<Polynomial> Less = Polynomial::of(Test.Less);
    const std::optional<Polynomial> Greater = Polynomial::of(Test.Greater);
    // With no sign, a difference that is negative would pass for a large one.
    const std::optional<Polynomial> Limit =
        Greater ? valueOf(*Greater, When) : std::nullopt;
    const Polynomial Named =
        Limit.value_or(0) - Limit.value_or(0).literalPart();
    const bool IsOneName = Limit && Limit->literalPart() >= 0 &&
                           Named.terms().size() == 1 &&
                           Named.terms().begin()->second > 0;
    const std::optional<Polynomial> Value =
        Less ? valueOf(*Less, When) : std::nullopt;
    // `e + 1 < w` also holds for the largest unsigned e.
    const bool MayCarry = Value && Value->anyFactor([&](const Expr *Factor) {
      return Factor->K == Expr::Load && Factor->has(Expr::IsUnsigned) &&
             !Known.hasSign(Factor) && Value != Polynomial::of(Factor);
    });
    const bool MayWrap =
        Test.IsUnsigned
            ? MayCarry ||
                  (!IsOneName && !(Limit && Known.isNotNegative(*Limit - 1)))
            : Value && Value->anyFactor([&](const Expr *Factor) {
                return mayHaveWrapped(Factor);
              });
    if (const auto Slack = Less && Greater && !MayWrap
                               ? valueOf(*Greater - *Less - 1, When)
                               : std::nullopt)
      Known.assume(*Slack);
  }
}

/// Fails if the test, which is the statement at When, changes what it compares.
bool Subscripts::assumeTest(ArrayRef<Inequality> Tested,
                            const ContextPoint &When) {
  const Stmt &Test = *When.At.Statement;
  const ModSet Made =
      Test.K == Stmt::If ? Facts.Mods.in(Test.Ops) : Facts.Mods.in(Test);
  auto IsSteady = [&](const Inequality &Compared) {
    return Facts.Mods.isInvariant(Compared.Less, Made) &&
           Facts.Mods.isInvariant(Compared.Greater, Made);
  };
  if (!Made.Direct.empty() ||
      !(Made.Indirect.empty() || all_of(Tested, IsSteady)))
    return false;
  assume(Tested, When);
  return true;
}

std::vector<Counter> Subscripts::countersOf(const Stmt &Loop) const {
  auto OnlyStore = [&](Stmt::LoopPart Part, VariableId Var) -> const Op * {
    const Op *Found = nullptr;
    for (const Op &O : Loop.Children[Part].Ops)
      if (const auto *Stored = O.as<Assign>();
          Stored && Stored->Value && Stored->Target->K == Expr::Address &&
          Stored->Target->Id == Var &&
          (O.IsConditional || std::exchange(Found, &O)))
        return nullptr;
    return Found;
  };
  std::vector<Counter> Found;
  for (const auto &[Var, Stores] :
       Facts.Mods.in(Loop.Children[Stmt::Step]).Direct) {
    const Op *Start = OnlyStore(Stmt::Init, Var);
    const Op *Stepped = OnlyStore(Stmt::Step, Var);
    if (!Start || !Stepped || mayEnter(Loop) ||
        Facts.Mods.in(Loop.Children[Stmt::Test]).Direct.contains(Var) ||
        Facts.Mods.in(Loop.Children[Stmt::Body]).Direct.contains(Var) ||
        Facts.Mods.changesIndirectly(Facts.Mods.in(Loop), Var))
      continue;
    const auto First = Polynomial::of(Start->as<Assign>()->Value);
    const auto Next = Polynomial::of(Stepped->as<Assign>()->Value);
    if (First && Next)
      Next->anyFactor([&](const Expr *Factor) {
        if (Factor->loadedVariable() != Var || Factor->Size < sizeof(int))
          return false;
        Found.push_back(
            {Factor, *First, *Next - *Polynomial::of(Factor), Start});
        return true;
      });
  }
  return Found;
}

SmallVector<const Stmt *, 2> Subscripts::loopsAround(const Site &At) const {
  SmallVector<const Stmt *, 2> Loops;
  for (const Stmt *Inner = At.Statement;
       const Stmt *Outer = Values.parentOf(*Inner); Inner = Outer)
    if (Outer->isLoop() && Inner == &Outer->Children[Stmt::Body])
      Loops.push_back(Outer);
  return Loops;
}

bool Subscripts::isSteady(const Polynomial &P, const Stmt &Loop) const {
  return !P.anyFactor([&](const Expr *Factor) {
    return !Facts.Mods.isInvariant(Factor, Facts.Mods.in(Loop));
  });
}

/// A counter that always moves one way stays on that side of its first value.
void Subscripts::boundCounters(const Stmt &Loop, const ContextPoint &Around) {
  auto At = [&](Stmt::LoopPart Part, const Op *O = nullptr) {
    return ContextPoint{{Around.At.In, &Loop.Children[Part], O}, Around.Caller};
  };
  for (const Counter &Count : countersOf(Loop)) {
    const VariableId Var = Count.Load->loadedVariable();
    const auto Now = valueOf(*Polynomial::of(Count.Load), At(Stmt::Body));
    const auto Initial = valueOf(Count.First, At(Stmt::Init, Count.Start));
    const bool IsStepSteady = Loop.Children[Stmt::Step].Ops.size() == 1 ||
                              isSteady(Count.Step, Loop.Children[Stmt::Step]);
    const auto Step =
        IsStepSteady ? valueOf(Count.Step, At(Stmt::Step)) : std::nullopt;
    if (!Now || !Initial)
      continue;
    // With no sign, it would wrap when it passed zero.
    if (Step && Step->literal().value_or(0) < 0 &&
        !Count.Load->has(Expr::IsUnsigned))
      Known.assume(*Initial - *Now);
    if (!(Loop.Counter && Loop.Counter->Var == Var) &&
        !(Step && Known.isNotNegative(*Step)))
      continue;
    Known.assume(*Now - *Initial);
    // The last turn starts a whole number of steps from the first.
    for (const Inequality &Test : Loop.IfTrue) {
      const std::optional<Polynomial> Limit = Test.Less->loadedVariable() == Var
                                                  ? Polynomial::of(Test.Greater)
                                                  : std::nullopt;
      const auto Span = Limit ? valueOf(*Limit, At(Stmt::Test)) : std::nullopt;
      const int64_t Stride = Step ? Step->literal().value_or(0) : 0;
      if (const auto Length =
              Span ? (*Span - *Initial).literal() : std::nullopt;
          Length > 0 && Stride > 1)
        Known.assume(*Initial + ((*Length - 1) / Stride * Stride) - *Now);
    }
  }
}

Subscripts::Pointer Subscripts::evaluate(const Expr *E,
                                         const ContextPoint &When) {
  const BufferSet &Buffers = Facts.Pointers.buffers(E);
  if (Buffers.empty())
    return {};
  if (E->K == Expr::Select) {
    if (any_of(E->Operands,
               [&](const Expr *Choice) { return evaluate(Choice, When).Last; }))
      fail(Buffers, When, "is reached through a choice of two offset pointers");
    return {Buffers, E};
  }
  if (!E->isDerived()) {
    if (const auto Found = Derived.find(E->loadedVariable());
        Found != Derived.end())
      return Found->second;
    const BaseAndOffset Value = displacementOf(Values.of(E, When));
    const BufferSet Fewer = Buffers & Facts.Pointers.buffers(Value.Base);
    if (Values.allocationOf(Value.Base) ? Value.Offset != Polynomial()
                                        : !Values.isAtStart(E))
      fail(Buffers, When,
           "is reached through a pointer that may have moved from its start");
    return {Fewer.empty() ? Buffers : Fewer, Value.Base};
  }
  Pointer Base = evaluate(E->base(), When);
  if (E->K == Expr::Cast)
    return Base;
  const bool IsRow = std::exchange(Base.IsRow, false);
  if (E->K == Expr::Field) {
    Base.Inside = Base.Inside.value_or(0) + E->Value;
    if (E->Value == Expr::AnyOffset)
      fail(Base.Buffers, When, "is used as bytes");
    return Base;
  }
  // A subscript keeps to an array that is a field. One of a row is a step of
  // its own, since `m[0][i]` is a common way to sweep all rows.
  const std::optional<int64_t> Count = constantValue(E->Operands[1]);
  const bool StaysInside = IsRow ? E->Operands[1]->K == Expr::Literal &&
                                       Count >= 0 && !E->has(Expr::IsArray)
                                 : E->base()->has(Expr::IsArray) || Count >= 0;
  if (Base.Inside && StaysInside) {
    *Base.Inside += Count.value_or(0) * E->Value;
    Base.IsRow = IsRow && Count == 0;
    return Base;
  }
  if (Base.Inside && !IsRow) {
    fail(Base.Buffers, When, "is indexed from inside one of its elements");
    return Base;
  }
  Subscript *&Step = Seen[{E, When.Caller}];
  if (!Step)
    Step =
        &All.emplace_back(E, When, Base.Buffers, Base.Origin, Base.Last, Known);
  // The elements of an array of arrays are its rows, or parts of them.
  const bool GivesRow = E->has(Expr::IsArray);
  return {Base.Buffers, Base.Origin, Step,
          GivesRow ? std::optional<int64_t>(0) : std::nullopt, GivesRow};
}

bool Subscripts::isWithinElement(const Pointer &Used,
                                 const Access &Touched) const {
  const std::optional<int64_t> Bytes =
      Touched.Bytes ? constantValue(Touched.Bytes) : std::nullopt;
  // A library that is given a field is taken to keep to it.
  if (!Bytes)
    return !Touched.Bytes && Used.Inside && !Used.IsRow;
  const int64_t End = Used.Inside.value_or(0) + *Bytes;
  if (Used.Last)
    return End <= Used.Last->Node->Value;
  return all_of(membersOf(Used.Buffers), [&](BufferId Buffer) {
    return End <=
           Facts.Allocations.at(Buffer).Operation->as<Allocate>()->ElementSize;
  });
}

void Subscripts::call(const ContextPoint &When) {
  const Op &O = *When.At.Operation;
  const Call &Made = *O.call();
  const SmallVector<Pointer> Arguments(map_range(
      Made.Arguments, [&](const Expr *E) { return evaluate(E, When); }));
  for (const FunctionId Callee : Facts.Pointers.callees(O)) {
    const Function &F = Facts.Prog.Functions[Callee];
    if (When.isIn(Callee)) {
      fail(buffersOf(Facts.Uses.of(O), BufferUse::Touch), When,
           "is used by a recursive function");
      continue;
    }
    if (Facts.Uses.ofFunction(Callee).empty() &&
        (F.Result == NoId || Facts.Pointers
                                 .buffers(Facts.Uses.pool().loadPointer(
                                     Facts.Uses.pool().address(F.Result)))
                                 .empty()))
      continue;
    std::map<VariableId, Pointer> Outer = std::exchange(Derived, {});
    for (const auto [Parameter, Argument] : zip(F.Parameters, Arguments))
      if (Argument.Last || Argument.Inside)
        Derived[Parameter] = Argument;
    visitFunction(Callee, Values.keep(When));
    if (const auto Returned = Derived.find(F.Result); Returned != Derived.end())
      Outer[Made.Result] = Returned->second;
    Derived = std::move(Outer);
  }
}

void Subscripts::visit(const ContextPoint &When) {
  const Op &O = *When.At.Operation;
  const SaveAndRestore Outer(Known);
  assume(O.Given, When);
  if (const auto *Touched = O.as<Access>()) {
    const Pointer Used = evaluate(Touched->Pointer, When);
    if (Used.Last)
      Used.Last->Accesses.push_back(Known);
    if (!isWithinElement(Used, *Touched))
      fail(Used.Buffers, When,
           "is used here in a way that may span more than one element");
  } else if (const auto *Assigned = O.as<Assign>();
             Assigned && Assigned->Value) {
    const Pointer Value = evaluate(Assigned->Value, When);
    const VariableId Var =
        Assigned->Target->K == Expr::Address ? Assigned->Target->Id : NoId;
    if (!Value.Last && !Value.Inside && !Derived.contains(Var))
      return;
    const auto &Direct =
        Facts.Mods.in(Facts.Prog.Functions[When.At.In].Body).Direct;
    if (Var == NoId || Facts.Prog.Variables[Var].Kind != Variable::Local ||
        count_if(Direct.at(Var), [](const Op *Other) {
          return !Other->as<Assign>() || Other->as<Assign>()->Value;
        }) > 1)
      fail(Facts.Pointers.buffers(Assigned->Value), When,
           "is walked by a pointer that is moved or stored");
    else
      Derived[Var] = Value;
  } else if (O.as<Call>()) {
    call(When);
  } else if (const auto *Compared = O.as<Compare>();
             Compared && !Compared->isNullTest()) {
    fail(Facts.Pointers.buffers(Compared->Left) |
             Facts.Pointers.buffers(Compared->Right),
         When, "has its pointers compared or subtracted");
  }
}

/// What the test of S says in its child of that number.
void Subscripts::assumeOnEntry(const Stmt &S, size_t Child,
                               const ContextPoint &Around) {
  auto At = [&](const Stmt &Part) {
    return ContextPoint{{Around.At.In, &Part}, Around.Caller};
  };
  if (mayEnter(S))
    return;
  if (S.K == Stmt::If)
    assumeTest(Child == 0 ? S.IfTrue : S.IfFalse, At(S));
  if (S.isLoop() && Child == Stmt::Body &&
      assumeTest(S.IfTrue, At(S.Children[Stmt::Test]))) {
    boundCounters(S, Around);
    // With the counters' bounds, more of the test is known not to wrap.
    assume(S.IfTrue, At(S.Children[Stmt::Test]));
  }
}

/// What the branches and loops around When say, in its callers too.
void Subscripts::assumeOnPath(const ContextPoint &When) {
  if (When.Caller)
    assumeOnPath(*When.Caller);
  const SmallVector<const Stmt *, 8> Path =
      pathTo(*When.At.Statement, Facts.Prog.Functions[When.At.In].Body);
  for (const auto [Outer, Inner] : zip(Path, drop_begin(Path)))
    assumeOnEntry(*Outer, Inner - Outer->Children.data(), When);
}

void Subscripts::visit(const Stmt &S, const ContextPoint &Around) {
  for (const Op &O : S.Ops)
    visit({{Around.At.In, &S, &O}, Around.Caller});
  SaveAndRestore Outer(Known);
  auto At = [&](const Stmt &Part) {
    return ContextPoint{{Around.At.In, &Part}, Around.Caller};
  };
  for (const auto [Index, Child] : enumerate(S.Children)) {
    // A jump to here has passed no test.
    if (S.K == Stmt::If || mayEnter(Child))
      Known = mayEnter(S) ? Prover() : Outer.get();
    assumeOnEntry(S, Index, Around);
    visit(Child, Around);
    const Stmt *Last = Child.K == Stmt::If && Child.Children.size() == 1
                           ? &Child.Children.front()
                           : nullptr;
    if (Last && Last->K == Stmt::Block && !Last->Children.empty())
      Last = &Last->Children.back();
    if (Last && S.K != Stmt::Loop &&
        (Last->K == Stmt::Return || Last->K == Stmt::Continue ||
         Last->K == Stmt::Break))
      assumeTest(Child.IfFalse, At(Child));
  }
}

void Subscripts::visitFunction(FunctionId F, const ContextPoint *Caller) {
  const Stmt &Body = Facts.Prog.Functions[F].Body;
  visit(Body, {{F, &Body}, Caller});
}

void Subscripts::addLaunch(const ContextPoint &When) {
  for (const FunctionId Kernel : Facts.Pointers.callees(*When.At.Operation)) {
    const ContextPoint Start{{Kernel, &Facts.Prog.Functions[Kernel].Body},
                             Values.keep(When)};
    Known = {};
    Derived.clear();
    assumeOnPath(When);
    auto Builtin = [&](Coordinate::Kind K, unsigned Axis) {
      return *Polynomial::of(Facts.Uses.pool().make(
          {.K = Expr::Thread, .Value = Coordinate{K, Axis}.encode()}));
    };
    for (const unsigned Axis : {0, 1, 2})
      for (const auto &[Index, Size] :
           {std::pair(Coordinate::ThreadIndex, Coordinate::BlockSize),
            {Coordinate::BlockIndex, Coordinate::GridSize}})
        if (const auto Slack = valueOf(
                Builtin(Size, Axis) - Builtin(Index, Axis) - 1, Start)) {
          Known.assume(*Slack);
          Known.assume(*valueOf(Builtin(Size, Axis), Start) - 1);
          Known.describe(*Slack);
        }
    visitFunction(Kernel, Start.Caller);
  }
}

} // namespace memshift
