//===- Control.cpp - Calls, branches and loops of the run -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Trace/Interpreter.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift::lint {

/// A loop makes this many real turns, or twice as many if those are all.
static constexpr unsigned RealTurns = 2;
/// Loops that are nested deeper than this allows make one turn.
static constexpr unsigned MaxRepeats = 27;

void Interpreter::runRoots() {
  const State Empty{.Device = Values.Zero};
  Reached Initialized = Empty;
  auto Run = [&](FunctionId F, const Reached &Start) {
    Now = Start ? *Start : Empty;
    RootStart = Clock + 1;
    call(F, {}, nullptr);
  };
  for (const Root &R : Pointers.roots())
    if (R.K == Root::Initializer) {
      Run(R.F, Initialized);
      Initialized = Now;
    } else if (Prog.Functions[R.F].isEditable() && ConcernsGpu.in(R.F) &&
               Pointers.callers(R.F).empty()) {
      Run(R.F, R.K == Root::Main ? Initialized : Empty);
      if (R.K == Root::Main)
        destroyGlobals();
    }
  // A thread may start others.
  for (size_t Next = 0; Next < Spawned.size();)
    Run(Spawned[Next++], Empty);
}

void Interpreter::destroyGlobals() {
  for (const Site &At : to_vector(reverse(AtExit))) {
    const SaveAndRestore Outer(Here,
                               {.Function = At.In, .Start = ++Clock, .At = At});
    Stack.push_back(At.In);
    if (Now)
      runIn(nullptr, [&] { apply(*At.Operation); });
    Stack.pop_back();
  }
}

Value Interpreter::call(FunctionId F, ArrayRef<Value> Arguments,
                        const ContextPoint *Caller) {
  const Function &Callee = Prog.Functions[F];
  const Guard *Before = Now->Under;
  const unsigned Start = ++Clock;
  // A caller that takes the result may stop when the callee leaves early.
  Meeting Returns{/*IsReturn=*/true};
  if (const Stmt *From = Here.At.Statement;
      From && From->K == Stmt::Simple && Here.At.Operation == &From->Ops.back())
    Returns.Start = Start;
  const SaveAndRestore Outer(Here, {.Function = F,
                                    .Caller = Caller,
                                    .Start = Start,
                                    .Returned = {Scopes.size() + 1, Returns}});
  Stack.push_back(F);
  Budget.enter(F);
  Value Result;
  runIn(nullptr, [&] {
    for (const auto [Index, Parameter] : enumerate(Callee.Parameters))
      set(Parameter, Index < Arguments.size() ? Arguments[Index] : Value());
    if (Callee.Result != NoId)
      set(Callee.Result, {.Number = Values.Zero});
    if (!countOwners(Callee))
      run(Callee.Body);
    join(Now, std::move(Here.Returned.Arrived), Here.Returned.Where);
    if (Now && Callee.Result != NoId)
      if (const Slot *Given = Now->peek(name(Callee.Result)).find(0))
        Result = Given->Holds;
    if (Now && Callee.Result == NoId)
      Result.Number = std::exchange(Now->Result, nullptr);
  });
  Stack.pop_back();
  // The caller is not under its callee's guesses.
  if (Now && !allSince(Now->Under, Before,
                       [](const Guard &G) { return G.Doubt == 0; }))
    Now->Under = Values.assume(nullptr, true, Before, 0);
  return Result;
}

void Interpreter::join(Reached &Into, Reached From, Meeting Where) {
  if (Into && From)
    Into->join(*From, Values, Where);
  else if (From)
    Into = std::move(From);
}

void Interpreter::perhaps(unsigned Doubt, function_ref<void()> Body) {
  Reached Skipped = Now;
  guess(Doubt);
  Body();
  // An `assert` has tested something.
  if (!Now)
    Skipped->Under = Values.assume(nullptr, true, Skipped->Under, 0);
  join(Now, std::move(Skipped));
}

void Interpreter::runIn(const Stmt *Cleanup, function_ref<void()> Body) {
  Scopes.push_back({Cleanup});
  Body();
  for (const Block *Local : Scopes.back().Locals) {
    InScope.erase(Local);
    if (Now && Now->peek(*Local).Of)
      Now->Memory[Local->Id] = {};
  }
  Scopes.pop_back();
}

/// The variable that O destroys, or NoId.
static VariableId destroyedBy(const Op &O) {
  const auto *Called = O.as<Call>();
  if (!Called || !Called->IsDestructor || Called->Arguments.empty())
    return NoId;
  const Expr *Object = basesOf(Called->Arguments.back()).front();
  return Object->K == Expr::Address ? VariableId(Object->Id) : NoId;
}

/// Whether S stores the address of Var, or copies pointers out of it.
static bool assignsFrom(const Stmt &S, VariableId Var) {
  return any_of(S.Ops, [&](const Op &O) {
    const auto *Assigned = O.as<Assign>();
    return Assigned && Assigned->Value &&
           anyPart(Assigned->Value, [&](const Expr *Part) {
             return Part->K == Expr::Address && Part->Id == Var;
           });
  });
}

void Interpreter::jump(Target &To, const Stmt &S) {
  const Expr *Result = Now && S.Returned ? number(S.Returned) : nullptr;
  for (size_t Depth = Scopes.size(); Now && Depth-- > To.Scopes;) {
    if (const Stmt *Cleanup = Scopes[Depth].Cleanup)
      for (const Op &O : Cleanup->Ops) {
        // `return local;` makes the local in place of the result.
        const VariableId Var = destroyedBy(O);
        if (Now && (Var == NoId || (InScope.contains(Variables.lookup(Var)) &&
                                    !assignsFrom(S, Var)))) {
          Here.At = {Here.Function, Cleanup, &O};
          apply(O);
        }
      }
    for (const Block *Local : Scopes[Depth].Locals)
      if (Now)
        Now->Memory[Local->Id] = {};
  }
  if (Now)
    Now->Result = Result;
  ++Here.Jumps;
  join(To.Arrived, std::exchange(Now, std::nullopt), To.Where);
}

/// Lowering gives a conditional destructor to every object that may be a
/// temporary, also to the `b` of `Buffer b = make();`.
void Interpreter::runOps(const Stmt &S) {
  const bool HasChoice = any_of(S.Ops, [](const Op &O) {
    return O.IsConditional && !(O.as<Call>() && O.call()->IsDestructor);
  });
  // A static object is made the first time that its declaration is reached.
  const bool MakesStatic =
      any_of(S.Ops, [&](const Op &O) { return runsAtExit(Prog, O); });
  if (MakesStatic &&
      is_contained(map_range(AtExit, std::mem_fn(&Site::Statement)), &S))
    return;
  SmallDenseSet<unsigned> Destroyed;
  Here.Results.clear();
  for (const Op &O : S.Ops) {
    Here.At = {Here.Function, &S, &O};
    if (!Now)
      return;
    if (runsAtExit(Prog, O)) {
      AtExit.push_back(Here.At);
    } else if (!O.IsConditional ||
               (MakesStatic && !(O.as<Call>() && O.call()->IsDestructor) &&
                !Prog.Functions[Here.Function].isInitializer())) {
      apply(O);
    } else if (!O.as<Call>() || !O.call()->IsDestructor) {
      perhaps(Here.Start, [&] { apply(O); });
    } else if (const VariableId Var = destroyedBy(O);
               Var != NoId && Prog.Variables[Var].Name.empty() &&
               O.call()->Arguments.back()->K == Expr::Address && !HasChoice &&
               !assignsFrom(S, Var)) {
      if (Destroyed.insert(Var).second)
        apply(O);
    } else if (S.IsCleanup || O.call()->Arguments.back()->K == Expr::Index ||
               (Var != NoId && Prog.Variables[Var].Name.empty())) {
      perhaps(Always, [&] { apply(O); });
    }
  }
  Here.At = {Here.Function, &S};
  for (const DirectRead &Read : S.DirectReads) {
    const VariableId Var = basesOf(Read.Address).front()->Id;
    if (const Variable &V = Prog.Variables[Var];
        Now && (V.IsArray || V.Space == Memory::Device || name(Var).IsCopied))
      record(Use::Host, Read.Address, Mode::Read).Loc = Read.Loc;
  }
}

void Interpreter::runIf(const Stmt &S) {
  const Expr *Test = condition(S.Condition);
  auto RunArm = [&](size_t Arm) {
    if (Arm < S.Children.size())
      run(S.Children[Arm]);
  };
  if (const std::optional<bool> Known = Values.decide(Test, Now->Under))
    return RunArm(*Known ? 0 : 1);

  State Other = *Now;
  const unsigned Jumps = Here.Jumps;
  const Guard *Then = Now->Under =
      Values.assume(Test, true, Now->Under, Here.Start);
  RunArm(0);
  Reached First = std::exchange(Now, std::move(Other));
  // To go on where the other arm ends the program is no guess.
  const bool Ends = !First && Jumps == Here.Jumps;
  const Guard *Else = Now->Under =
      Values.assume(Test, false, Now->Under, Ends ? 0 : Here.Start);
  RunArm(1);
  // The join would lose the inner test of `if (a) { if (b) return; }`.
  const bool HasLeft =
      First && Now && (First->Under != Then || Now->Under != Else);
  join(Now, std::move(First));
  if (HasLeft)
    guess(Jumps == Here.Jumps ? 0 : Here.Start);
}

void Interpreter::runSwitch(const Stmt &S) {
  const Expr *Chosen =
      S.Condition ? number(S.Condition) : Values.symbol(Origin::Lost);
  const Guard *Before = Now->Under;
  const SaveAndRestore Breaks(Here.Broken, {Scopes.size()});
  const SaveAndRestore Cases(Here.Cases, {});
  const Stmt *Default = nullptr;
  bool IsMatched = false;
  // A case inside another statement is left out.
  for (const Stmt &Label : S.Children.front().Children) {
    if (Label.K == Stmt::Default)
      Default = &Label;
    if (Label.K != Stmt::Case || IsMatched)
      continue;
    const Expr *Test =
        Values.apply(Expr::Equal, Chosen,
                     Label.Condition ? number(Label.Condition)
                                     : Values.symbol(Origin::Lost));
    const std::optional<bool> Known = Values.decide(Test, Before);
    IsMatched = Known == true;
    if (Known != false)
      (Here.Cases[&Label] = Now)->Under =
          Values.assume(Test, true, Before, Here.Start);
  }
  Reached Unmatched;
  if (!Here.Cases.empty())
    guess(Here.Start);
  if (!IsMatched)
    (Default ? Here.Cases[Default] : Unmatched) = Now;
  Now.reset();
  run(S.Children.front());
  join(Now, std::move(Here.Broken.Arrived));
  join(Now, std::move(Unmatched));
  if (Now && !mayLeave(S))
    Now->Under = Before;
}

void Interpreter::runBody(const Stmt &Loop) {
  const SaveAndRestore Continues(Here.Continued,
                                 {Scopes.size(), {.Start = ++Clock}});
  runIn(nullptr, [&] { run(Loop.Children[Stmt::Body]); });
  join(Now, std::move(Here.Continued.Arrived), Here.Continued.Where);
  run(Loop.Children[Stmt::Step]);
}

/// Gives whether there may be another turn. The path that makes none is left
/// out if the limit is the user's to choose. Doubt is about this turn.
bool Interpreter::passTest(const Stmt &Loop, bool IsFirst, unsigned Doubt) {
  if (IsFirst && Loop.Repeats == Stmt::TestLast)
    return true;
  run(Loop.Children[Stmt::Test]);
  if (!Now || Loop.Repeats == Stmt::Forever)
    return Now.has_value();
  const Expr *Test = conjunction(Loop.IfTrue);
  const std::optional<bool> Known =
      Test ? Values.decide(Test, Now->Under) : std::nullopt;
  if (Known == false) {
    join(Here.Broken.Arrived, std::exchange(Now, std::nullopt));
    return false;
  }
  if (!Test || !Loop.Counter || isLost(Test))
    join(Here.Broken.Arrived, Now);
  if (!Known)
    Now->Under = Values.assume(Test, true, Now->Under, Doubt);
  return true;
}

void Interpreter::noteSeries(const Stmt &Loop, size_t FirstBlock,
                             std::optional<unsigned> Turns) {
  MapVector<const ContextPoint *, Series> ByCall;
  for (const Block *B : drop_begin(OfGpu, FirstBlock))
    ByCall[B->Allocation->When].Blocks.push_back(B);
  for (Series &Found : make_second_range(ByCall)) {
    const Block *First = Found.Blocks.front();
    const Contents &Own = Now->peek(*First);
    if (Found.Blocks.size() < 2 || !Own.Of)
      continue;
    const bool IsHeld = any_of(First->Holders, [&](const Block *Holder) {
      return any_of(Now->peek(*Holder).Slots,
                    [&](const Slot &S) { return S.Holds.In == First; });
    });
    Found.Loop = Facts.Values.keep({{Here.Function, &Loop}, Here.Caller});
    Found.Turns = Turns;
    Found.End = Out.Uses.size();
    Found.IsFreed =
        Own.Life.K == Lifetime::Ended && Own.Life.End->K == Use::Free;
    Found.IsDropped =
        !IsHeld && !First->IsMislaid && !First->isExposed() &&
        (Own.Life.K == Lifetime::Live || Own.Life.K == Lifetime::Either);
    Out.Loops.push_back(std::move(Found));
  }
}

/// The amount that the loop's step adds to what its one test bounds, or null.
static const Expr *strideOf(const Stmt &Loop) {
  const ArrayRef<Op> Step = Loop.Children[Stmt::Step].Ops;
  const auto *Next = Step.empty() ? nullptr : Step.back().as<Assign>();
  if (Loop.IfTrue.size() != 1 || !Next || !Next->Value ||
      Next->Value->K != Expr::Add ||
      keyOf(Next->Value->base()) != keyOf(Loop.IfTrue.front().Less))
    return nullptr;
  return Next->Value->Operands[1];
}

void Interpreter::runTurns(const Stmt &S) {
  const SaveAndRestore Nested(Repeats, Repeats * (RealTurns + 1));
  const unsigned Start = ++Clock;
  const size_t FirstBlock = OfGpu.size();
  std::optional<unsigned> Turns;
  if (S.Counter)
    if (const auto Count =
            constantValue(Values.apply(Expr::Subtract, number(S.Counter->Limit),
                                       number(S.Counter->First)));
        Count >= 0 && Count <= 2 * RealTurns)
      Turns = *Count;
  State Before;
  for (unsigned Turn = 0; Turn < Turns.value_or(RealTurns); ++Turn) {
    if (!passTest(S, Turn == 0,
                  Turn == 0 && !S.IfTrue.empty() ? 0 : Here.Start))
      return;
    Before = *Now;
    runBody(S);
    if (!Now)
      return;
  }
  noteSeries(S, FirstBlock, Turns);
  if (!passTest(S, /*IsFirst=*/false, Always))
    return;
  const std::optional<int64_t> Counter =
      strideOf(S) ? constantValue(number(S.IfTrue.front().Less)) : std::nullopt;
  Now->widen(Before, Values, Start);
  const Guard *Sure = Now->Under;
  guess(Always);
  Before = *Now;
  runBody(S);
  if (!Now)
    return;
  Now->widen(Before, Values, Start);
  if (Counter)
    runLastTurn(S, Sure, *Counter);
}

/// A loop over chunks goes wrong in its last turn, of which only the uses are
/// kept. Earlier is the counter in any other turn.
void Interpreter::runLastTurn(const Stmt &S, const Guard *Under,
                              int64_t Earlier) {
  const Stmt &Body = S.Children[Stmt::Body];
  const VariableId Var = S.IfTrue.front().Less->loadedVariable();
  const auto Limit = constantValue(number(S.IfTrue.front().Greater));
  const auto Step = constantValue(number(strideOf(S)));
  if (Var == NoId || Earlier < 0 || Limit <= Earlier || Step <= 0 ||
      mayLeave(Body) || Facts.Mods.in(Body).Direct.contains(Var) ||
      !anyStmt(
          Body,
          [](const Stmt &Part) {
            return any_of(Part.Ops, [](const Op &O) {
              return O.as<Transfer>() || O.as<Launch>();
            });
          }))
    return;
  const SaveAndRestore Kept(Now);
  Now->Under = Under;
  set(Var, {.Number =
                Values.literal(*Limit - 1 - ((*Limit - 1 - Earlier) % *Step))});
  runBody(S);
}

VariableId Interpreter::sweptBy(const Stmt &Loop) {
  if (mayLeave(Loop.Children[Stmt::Body]) || Loop.IfTrue.size() != 1)
    return NoId;
  if (Loop.Counter)
    return Loop.Counter->HasUnitStep ? Loop.Counter->Var : NoId;
  const Expr *Own = Loop.IfTrue.front().Less;
  if (!Kernel || !strideOf(Loop))
    return NoId;
  auto Of = [&](Coordinate::Kind K) {
    return Kernel->Coordinates[Coordinate{K, 0}.encode()];
  };
  auto TimesBlock = [&](Coordinate::Kind K) {
    return Values.apply(Expr::Multiply, Of(K), Of(Coordinate::BlockSize));
  };
  const Expr *First = number(Own);
  const Expr *Stride = number(strideOf(Loop));
  // HIP multiplies the two sizes by a call.
  const bool SweepsGrid =
      areEqual(First,
               Values.apply(Expr::Add, TimesBlock(Coordinate::BlockIndex),
                            Of(Coordinate::ThreadIndex))) &&
      (isSymbol(Stride) || areEqual(Stride, TimesBlock(Coordinate::GridSize)));
  const bool SweepsBlock = areEqual(First, Of(Coordinate::ThreadIndex)) &&
                           areEqual(Stride, Of(Coordinate::BlockSize));
  return SweepsGrid || SweepsBlock ? Own->loadedVariable() : NoId;
}

/// One turn that stands for all.
void Interpreter::runAnyTurn(const Stmt &S) {
  if (const Expr *Test = conjunction(S.IfTrue);
      Test && Values.decide(Test, Now->Under) == false)
    return;
  const VariableId Swept = sweptBy(S);
  const unsigned Start = ++Clock;
  Reached Skipped = Now;
  for (const Stmt &Part : drop_begin(S.Children))
    for (const auto &[Var, Ops] : Facts.Mods.in(Part).Direct) {
      const Block *B = Variables.lookup(Var);
      const Slot *Old = B ? Skipped->peek(*B).find(0) : nullptr;
      if (!Old || Old->Holds.In)
        continue;
      const bool IsSwept =
          Var == Swept &&
          !Facts.Mods.in(S.Children[Stmt::Body]).Direct.contains(Var);
      set(Var, {.Number = IsSwept ? Values.apply(Expr::Add, Old->Holds.Number,
                                                 Values.symbol(Origin::Index))
                                  : Values.symbol(Origin::Lost)});
    }
  const State Before = *Now;
  if (passTest(S, /*IsFirst=*/true, /*Doubt=*/0))
    runBody(S);
  if (Now && S.Repeats == Stmt::TestLast)
    run(S.Children[Stmt::Test]);
  if (Now)
    Now->widen(Before, Values, Start);
  join(Now, std::move(Skipped));
}

void Interpreter::runLoop(const Stmt &S) {
  run(S.Children[Stmt::Init]);
  if (!Now)
    return;
  const Guard *Before = Now->Under;
  const SaveAndRestore Breaks(Here.Broken, {Scopes.size()});
  if (!S.isLoop())
    runBody(S);
  else if (Kernel || Repeats > MaxRepeats || !UsesRuntime.in(S))
    runAnyTurn(S);
  else
    runTurns(S);
  join(Now, std::move(Here.Broken.Arrived));
  if (Now && S.isLoop())
    Now->Under = Before;
}

void Interpreter::run(const Stmt &S) {
  if (Now)
    runOps(S);
  switch (S.K) {
  case Stmt::Simple:
  case Stmt::PPConditional:
    for (const Stmt &Child : S.Children)
      run(Child);
    return;
  case Stmt::Block:
    return runIn(!S.Children.empty() && S.Children.back().IsCleanup
                     ? &S.Children.back()
                     : nullptr,
                 [&] {
                   for (const Stmt &Child : S.Children)
                     run(Child);
                 });
  case Stmt::Case:
  case Stmt::Default:
    return join(Now, std::move(Here.Cases[&S]));
  case Stmt::Label:
    Here.Passed.insert(S.LabelId);
    return join(Now, std::exchange(Here.Labels[S.LabelId], std::nullopt));
  case Stmt::If:
    return Now ? runIf(S) : void();
  case Stmt::Loop:
    return Now ? runLoop(S) : void();
  case Stmt::Switch:
    return Now ? runSwitch(S) : void();
  case Stmt::Try:
    return run(S.Children.front());
  case Stmt::Goto:
    // The run does not go back, nor through the destructors on the way.
    if (Now && (Here.Passed.contains(S.LabelId) ||
                any_of(drop_begin(Scopes, Here.Returned.Scopes),
                       [](const Scope &Open) { return Open.Cleanup; })))
      record(Use::Skipped, nullptr, Mode::Write);
    ++Here.Jumps;
    return join(Here.Labels[S.LabelId], std::exchange(Now, std::nullopt));
  case Stmt::Break:
    return jump(Here.Broken, S);
  case Stmt::Continue:
    return jump(Here.Continued, S);
  case Stmt::Return:
    return jump(Here.Returned, S);
  }
}

} // namespace memshift::lint
