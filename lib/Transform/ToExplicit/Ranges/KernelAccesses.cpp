//===- KernelAccesses.cpp - Where a launch's threads go -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Runs a kernel and its callees once on symbols. A variable that a branch or a
// loop assigns is forgotten, except for a counter that only grows or shrinks.
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Ranges/KernelAccesses.h"
#include "Transform/ToExplicit/Ranges/OtherBuilds.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift::to_explicit {

static constexpr unsigned MaxSteps = 4000;
static constexpr unsigned MaxCallDepth = 6;
static constexpr size_t MaxAccesses = 64;

/// Whether S never reaches its end, as the body of `if (i >= n) return;`.
static bool jumpsAway(const Stmt &S) {
  return S.K == Stmt::Return || S.K == Stmt::Break || S.K == Stmt::Continue ||
         (S.K == Stmt::Block && any_of(S.Children, jumpsAway));
}

/// The value of a test that has only constants, none of them negative.
static std::optional<int64_t> outcomeOf(const Expr *Test) {
  if (Test->K == Expr::Literal || Test->K == Expr::Named)
    return Test->Value >= 0 ? std::optional(Test->Value) : std::nullopt;
  if (!is_contained({Expr::Not, Expr::And, Expr::Equal, Expr::NotEqual},
                    Test->K))
    return std::nullopt;
  const std::optional<int64_t> Left = outcomeOf(Test->Operands.front());
  const std::optional<int64_t> Right = outcomeOf(Test->Operands.back());
  if (Test->K == Expr::And && (Left == 0 || Right == 0))
    return 0;
  if (!Left || !Right)
    return std::nullopt;
  if (Test->K == Expr::Not || Test->K == Expr::And)
    return Test->K == Expr::And || *Left == 0;
  return (Left == Right) == (Test->K == Expr::Equal);
}

static bool readsAny(const Expr *E, const ModSet &Changed) {
  return anyPart(E, [&](const Expr *Part) {
    return Changed.Direct.contains(Part->loadedVariable()) ||
           (Part->K == Expr::Unknown && Part->AsBuilt &&
            readsAny(Part->AsBuilt, Changed));
  });
}

namespace {

class Walker {
public:
  Walker(Analysis &Facts, const Site &Launched, Evaluator &Values)
      : Facts(Facts), Prog(Facts.Prog), At(Launched), Values(Values),
        Found(Launched.Operation->call()->Arguments.size()) {}

  std::vector<std::vector<KernelAccess>> run(Frame &Host);

private:
  void call(const Op &O, FunctionId Callee, Frame &Caller);
  void apply(const Op &O, Frame &Here);
  void add(const Op &O, const Access &Touched, Frame &Here);
  void loseTrackOf(const BufferSet &Buffers) { Lost |= Buffers; }
  void assume(ArrayRef<Inequality> Tests, const Stmt &Tester, Frame &Here);
  void walk(const Stmt &S, Frame &Here);
  void walkIf(const Stmt &If, Frame &Here);
  void walkLoop(const Stmt &Loop, Frame &Here);
  void boundCounter(const Op &Step, const Provided &First, const ModSet &Turn,
                    Frame &Here);

  Analysis &Facts;
  const Program &Prog;
  const Site At;
  Evaluator &Values;

  std::vector<std::vector<KernelAccess>> Found;
  /// Those that are used in a way that is not among Found.
  BufferSet Lost;
  /// What holds at each `case` of the innermost switch.
  const Frame *AtCase = nullptr;
  /// The walk is in an arm that this instantiation never takes.
  bool IsDead = false;
  unsigned Steps = 0;
  unsigned Depth = 0;
};

} // namespace

void Walker::add(const Op &O, const Access &Touched, Frame &Here) {
  Frame Tested = Here;
  for (const Inequality &Test : O.Given)
    Values.assume(Test, Tested);
  const Address Place = Values.address(Touched.Pointer, Tested);
  if (Place.Argument == NoId || !Touched.Bytes ||
      Found[Place.Argument].size() == MaxAccesses)
    return loseTrackOf(Facts.Pointers.buffers(Touched.Pointer));
  const Number Bytes = Values.exact(Touched.Bytes, Tested);
  Found[Place.Argument].push_back(
      {Place, Bytes, std::move(Tested.Known), writes(Touched.How) && !IsDead});
}

void Walker::call(const Op &O, FunctionId Callee, Frame &Caller) {
  const Function &F = Prog.Functions[Callee];
  Frame Inside{.In = Callee, .Known = Caller.Known};
  for (const auto [Parameter, Argument] :
       zip(F.Parameters, O.call()->Arguments))
    Values.assign(Parameter, Argument, Caller, Inside);
  Inside.Known = Caller.Known;
  const SaveAndRestore Deeper(Depth, Depth + 1);
  walk(F.Body, Inside);
}

void Walker::apply(const Op &O, Frame &Here) {
  const UseList &Uses = Facts.Uses.of(O);
  const ArrayRef<FunctionId> Callees = Facts.Pointers.callees(O);
  // A kernel that a kernel launches has threads of its own.
  const bool IsFollowed =
      O.as<Call>() && !Callees.empty() && Depth < MaxCallDepth &&
      none_of(
          Callees,
          [&](FunctionId Id) {
            return Prog.Functions[Id].Runs == Function::Kernel;
          });
  if (const auto *Touched = O.as<Access>(); Touched && !Uses.empty()) {
    add(O, *Touched, Here);
  } else if (IsFollowed && !Uses.empty()) {
    Frame Tested = Here;
    for (const Inequality &Test : O.Given)
      Values.assume(Test, Tested);
    for (const FunctionId Callee : Callees)
      call(O, Callee, Tested);
  } else {
    for (const BufferUse &U : Uses)
      loseTrackOf(U.Buffers);
  }
  const auto *Set = O.as<Assign>();
  if (Set && Set->Target->K == Expr::Address && !O.IsConditional)
    Values.assign(Set->Target->Id, Set->Value, Here, Here);
  else if (!O.as<Access>())
    Here.forget(Facts.Mods.in(ArrayRef(O)));
}

/// In `if (i < n && next(i))`, the test is of an earlier value.
void Walker::assume(ArrayRef<Inequality> Tests, const Stmt &Tester,
                    Frame &Here) {
  ModSet Changed = Facts.Mods.in(Tester.Ops);
  std::erase_if(Changed.Direct, [&](const auto &Entry) {
    return Entry.second.size() == 1 && Changed.declares(Entry.first);
  });
  for (const Inequality &Test : Tests)
    if (!readsAny(Test.Less, Changed) && !readsAny(Test.Greater, Changed))
      Values.assume(Test, Here);
}

void Walker::walkIf(const Stmt &If, Frame &Here) {
  std::array<Frame, 2> Arms{Here, Here};
  assume(If.IfTrue, If, Arms[0]);
  assume(If.IfFalse, If, Arms[1]);
  const std::optional<int64_t> Outcome =
      If.Condition->AsBuilt && hasOneBuild(Prog)
          ? outcomeOf(If.Condition->AsBuilt)
          : std::nullopt;
  for (const auto [Index, Child] : enumerate(If.Children)) {
    const SaveAndRestore Skipped(
        IsDead, IsDead || (Outcome && (*Outcome == 0) == (Index == 0)));
    walk(Child, Arms[Index]);
  }
  for (const auto [Index, Child] : enumerate(If.Children))
    if (jumpsAway(Child)) {
      Here = std::move(Arms[1 - Index]);
      return;
    }
  Here.forget(Facts.Mods.in(If));
}

/// Step is a loop's only store to its counter, and runs once a turn at most.
/// Here has the loop's test, and gets that the counter has not gone past First.
void Walker::boundCounter(const Op &Step, const Provided &First,
                          const ModSet &Turn, Frame &Here) {
  const Assign &Set = *Step.as<Assign>();
  const Expr *Next = Set.Value;
  if (!Next || (Next->K != Expr::Add && Next->K != Expr::Subtract) ||
      Next->base()->loadedVariable() != Set.Target->Id ||
      readsAny(Next->Operands[1], Turn))
    return;
  const Expr *Counter = Next->base();
  const Number Now = Values.exact(Counter, Here);
  const Number Stride = Values.exact(Next->Operands[1], Here);
  const bool Grows = Next->K == Expr::Add;
  const bool IsUnsigned = Counter->has(Expr::IsUnsigned);
  Provided Fact{Grows ? Now.P - First.P : First.P - Now.P, First.If};
  addConditions(Stride.If, Fact.If);
  const int64_t Last = Grows ? (IsUnsigned ? int64_t(UINT32_MAX) : INT32_MAX)
                             : (IsUnsigned ? 0 : INT32_MIN);
  const Polynomial Room =
      Grows ? Polynomial(Last) - Now.P - Stride.P : Now.P - Stride.P - Last;
  const bool MayWrap = Counter->Size == 4 || (IsUnsigned && !Grows);
  if (Here.Known.require(Stride.P, Fact.If) &&
      (!MayWrap || Here.Known.require(Room, Fact.If)))
    Here.Known.assume(std::move(Fact));
}

void Walker::walkLoop(const Stmt &Loop, Frame &Here) {
  const Stmt &Test = Loop.Children[Stmt::Test];
  const Stmt &Body = Loop.Children[Stmt::Body];
  const Stmt &Step = Loop.Children[Stmt::Step];
  walk(Loop.Children[Stmt::Init], Here);
  ModSet Turn = Facts.Mods.in(Test);
  Turn.add(Facts.Mods.in(Body));
  Turn.add(Facts.Mods.in(Step));

  // A `while` has its step among the statements of its body.
  SmallVector<std::pair<const Op *, Provided>, 2> Counters;
  auto FindCounters = [&](const Stmt &S) {
    for (const Op &O : S.Ops)
      if (const auto *Set = O.as<Assign>();
          Set && Set->Value && !Set->Value->Operands.empty() &&
          Set->Target->K == Expr::Address &&
          Here.Numbers.contains(Set->Target->Id) &&
          Set->Value->base()->loadedVariable() == Set->Target->Id &&
          Turn.Direct.at(Set->Target->Id).size() == 1)
        Counters.emplace_back(&O, Values.exact(Set->Value->base(), Here));
  };
  FindCounters(Step);
  if (Body.K == Stmt::Block)
    for_each(Body.Children, FindCounters);

  Here.forget(Turn);
  Frame InTurn = Here;
  if (Loop.Repeats == Stmt::TestFirst) {
    walk(Test, InTurn);
    assume(Loop.IfTrue, Test, InTurn);
    for (const auto &[Store, First] : Counters)
      boundCounter(*Store, First, Turn, InTurn);
  }
  // A `continue` may skip any part of the body.
  Frame AfterBody = InTurn;
  walk(Body, InTurn);
  AfterBody.forget(Facts.Mods.in(Body));
  walk(Step, AfterBody);
  if (Loop.Repeats != Stmt::TestFirst)
    walk(Test, AfterBody);
}

void Walker::walk(const Stmt &S, Frame &Here) {
  const bool MayJump =
      S.K == Stmt::Goto || S.K == Stmt::Label || S.K == Stmt::Try ||
      any_of(S.Ops, [](const Op &O) { return O.is(Event::HiddenJump); }) ||
      ((S.K == Stmt::If || S.K == Stmt::Loop) && mayEnter(S));
  // A destructor also runs on the ways out that come before it.
  if (S.IsCleanup || S.K == Stmt::PPConditional)
    for (const BufferUse &U : Facts.Uses.all(S))
      loseTrackOf(U.Buffers);
  Steps += 1 + S.Ops.size();
  if (MayJump || Steps > MaxSteps)
    return loseTrackOf(Facts.Pointers.buffers());
  if (S.K == Stmt::Case || S.K == Stmt::Default)
    Here = *AtCase;
  for (const Op &O : S.Ops)
    apply(O, Here);
  if (S.K == Stmt::If)
    return walkIf(S, Here);
  if (S.K == Stmt::Loop)
    return walkLoop(S, Here);
  if (S.K != Stmt::Switch && S.K != Stmt::PPConditional) {
    for (const Stmt &Child : S.Children)
      walk(Child, Here);
    return;
  }
  Here.forget(Facts.Mods.in(S));
  const SaveAndRestore Innermost(AtCase, S.K == Stmt::Switch ? &Here : AtCase);
  Frame Inside = Here;
  for (const Stmt &Child : S.Children)
    walk(Child, Inside);
}

std::vector<std::vector<KernelAccess>> Walker::run(Frame &Host) {
  const Op &O = *At.Operation;
  const ArrayRef<FunctionId> Kernels = Facts.Pointers.callees(O);
  if (Kernels.empty() || !isAlikeInAllBuilds(Facts, At))
    return {};

  for (const unsigned Axis : {0U, 1U, 2U})
    for (const auto &[Index, Size] :
         {std::pair(Coordinate::ThreadIndex, Coordinate::BlockSize),
          std::pair(Coordinate::BlockIndex, Coordinate::GridSize)}) {
      auto Variable = [&](Coordinate::Kind K) {
        return *Polynomial::of(Facts.Uses.pool().make(
            {.K = Expr::Thread, .Value = Coordinate{K, Axis}.encode()}));
      };
      Host.Known.assume({Variable(Index)});
      Host.Known.assume({Variable(Size) - Variable(Index) - 1});
    }
  for (const FunctionId Kernel : Kernels)
    call(O, Kernel, Host);
  for (const auto [Argument, Accesses] : zip(O.call()->Arguments, Found))
    if (Facts.Pointers.buffers(Argument).intersects(Lost))
      Accesses.clear();
  return std::move(Found);
}

std::vector<std::vector<KernelAccess>> findKernelAccesses(Analysis &Facts,
                                                          const Site &Launched,
                                                          Evaluator &Values,
                                                          Frame &Host) {
  return Walker(Facts, Launched, Values).run(Host);
}

} // namespace memshift::to_explicit
