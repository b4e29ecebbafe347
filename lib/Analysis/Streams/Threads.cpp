//===- Threads.cpp - Buffers that several host threads use ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/Threads.h"
#include "Api/Effects.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {

static BufferSet usedOnBothSides(const UseList &Uses) {
  return buffersOf(Uses, BufferUse::Touch) & buffersOf(Uses, BufferUse::Device);
}

static bool spawns(const Op &O) {
  return O.as<Call>() && O.as<Call>()->IsSpawned;
}

static bool startsThread(const Op &O) {
  return spawns(O) || api::sideEffectOf(O) == api::SideEffect::StartsThread;
}

namespace {

class SpawnChecker {
public:
  explicit SpawnChecker(Analysis &Facts)
      : Facts(Facts), Spawning(Facts.Pointers, startsThread),
        Joining(Facts.Pointers,
                [](const Op &O) { return O.is(Event::JoinThread); }) {}

  ThreadUse check(const Site &Spawn);

private:
  /// The threads that O starts, less those that it joins.
  int started(const Op &O) { return int(Spawning.in(O)) - int(Joining.in(O)); }
  /// Their sum over Body. RunningAt gets the sum before each statement.
  int count(const Stmt &Body, DenseMap<const Stmt *, int> &RunningAt);
  bool mayInheritThreads(FunctionId F);
  /// The statements that may run beside the thread that Start starts. Empty if
  /// its function does not join it.
  ArrayRef<Stmt> untilJoined(const Site &Start, bool &IsAlone);
  BufferSet ownedBy(const Op &Spawn) const;

  Analysis &Facts;
  MayExecute Spawning;
  MayExecute Joining;
};

} // namespace

int SpawnChecker::count(const Stmt &Body,
                        DenseMap<const Stmt *, int> &RunningAt) {
  int Running = 0;
  forEachStmt(Body, [&](const Stmt &S) {
    RunningAt[&S] = std::max(Running, 0);
    for (const Op &O : S.Ops)
      Running += started(O);
  });
  return Running;
}

/// Whether a thread may be running when F is called. A join in F may then be
/// for that one, as in `thread next(work); last.join(); last = move(next);`.
bool SpawnChecker::mayInheritThreads(FunctionId F) {
  // What a static object starts or joins is beside all of main.
  for (const Root &Start : Facts.Pointers.roots())
    if (Start.K == Root::Initializer &&
        anyStmt(Facts.Prog.Functions[Start.F].Body, [&](const Stmt &S) {
          return any_of(S.Ops, [&](const Op &O) { return started(O) != 0; });
        }))
      return true;
  SmallVector<FunctionId> Pending{F};
  DenseMap<const Stmt *, int> RunningAt;
  for (FunctionSet Seen; !Pending.empty();) {
    const FunctionId Callee = Pending.pop_back_val();
    if (!Seen.test_and_set(Callee))
      continue;
    for (const Site &Caller : Facts.Pointers.callers(Callee)) {
      const Stmt &Body = Facts.Prog.Functions[Caller.In].Body;
      if (count(Body, RunningAt) < 0 || RunningAt[Caller.Statement] > 0)
        return true;
      // A later statement of a loop comes before the call on the next turn.
      for (const Stmt *Outer : pathTo(*Caller.Statement, Body))
        if (Outer->isLoop() && count(*Outer, RunningAt) > 0)
          return true;
      Pending.push_back(Caller.In);
    }
  }
  return false;
}

ArrayRef<Stmt> SpawnChecker::untilJoined(const Site &Start, bool &IsAlone) {
  const Stmt &Body = Facts.Prog.Functions[Start.In].Body;
  // Joins are not told apart, so the region ends when no thread is left.
  DenseMap<const Stmt *, int> RunningAt;
  if (count(Body, RunningAt) < 0 || mayInheritThreads(Start.In))
    return {};
  const auto Path = pathTo(*Start.Statement, Body);
  for (const auto [Outer, Inner] :
       reverse(zip(drop_end(Path), drop_begin(Path)))) {
    IsAlone &= !Outer->isLoop();
    int Running = RunningAt[Inner];
    for (const Stmt *Last = Inner;
         Outer->K == Stmt::Block && Last <= &Outer->Children.back(); ++Last) {
      forEachOp(*Last, [&](const Op &O) {
        Running += started(O);
        IsAlone &= &O == Start.Operation || !Spawning.in(O);
      });
      if (Running <= 0)
        return {Inner, Last + 1};
    }
  }
  return {};
}

/// What a thread allocates and keeps to itself, no other thread can use.
BufferSet SpawnChecker::ownedBy(const Op &Spawn) const {
  const FunctionSet Inside =
      Facts.Pointers.closure(Facts.Pointers.callees(Spawn));
  BufferSet Own;
  for (const BufferId Buffer :
       buffersOf(Facts.Uses.of(Spawn), BufferUse::Allocate))
    if (all_of(Facts.Pointers.holders(Buffer), [&](VariableId Id) {
          const Variable &V = Facts.Prog.Variables[Id];
          return V.isAutomatic() && (V.Owner == NoId || Inside.test(V.Owner));
        }))
      Own.set(Buffer);
  return Own;
}

ThreadUse SpawnChecker::check(const Site &Spawn) {
  const UseList &Own = Facts.Uses.of(*Spawn.Operation);
  ThreadUse Found{.Loc = Facts.Pointers.locate(Spawn),
                  .Buffers = buffersOtherThan(Own, BufferUse::Allocate) -
                             ownedBy(*Spawn.Operation),
                  .IsSpawned = true};
  // A container of threads starts them inside the library.
  SmallVector<Site> Starts{Spawn};
  for (IdSet Seen; !Starts.empty();) {
    const Site Start = Starts.pop_back_val();
    if (!Facts.Prog.Functions[Start.In].Text) {
      if (Seen.test_and_set(Start.In))
        append_range(Starts, Facts.Pointers.callers(Start.In));
      continue;
    }
    bool IsAlone = true;
    const ArrayRef<Stmt> Region = untilJoined(Start, IsAlone);
    UseList Beside;
    for (const Stmt &S : Region)
      forEachOp(S, [&](const Op &O) {
        if (!IsAlone || &O != Start.Operation)
          append_range(Beside, Facts.Uses.of(O));
      });
    if (Region.empty())
      for (FunctionId Id = 0; Id < Facts.Prog.Functions.size(); ++Id)
        if (Facts.Prog.Functions[Id].isEditable())
          append_range(Beside, Facts.Uses.ofFunction(Id));
    const BufferSet Shared = buffersOtherThan(Beside, BufferUse::Allocate);
    append_range(Beside, Own);
    Found.Contested |= usedOnBothSides(Beside) & Shared & Found.Buffers;
  }
  return Found;
}

/// The array that Root is the element of at Counter, or NoId.
static VariableId arrayOf(const Expr *Root, VariableId Counter) {
  const Expr *Place = Root && Root->K == Expr::Load ? Root->base() : nullptr;
  if (!Place || Place->K != Expr::Index ||
      Place->Operands[1]->loadedVariable() != Counter ||
      Place->base()->K != Expr::Address)
    return NoId;
  return Place->base()->Id;
}

/// Whether only allocations fill the elements of Array, so no two are the same.
static bool holdsDistinctBlocks(Analysis &Facts, VariableId Array) {
  const PointsTo &Pointers = Facts.Pointers;
  return !Pointers.isVolatile(Pointers.cell(Array)) &&
         none_of(Facts.Sites, [&](const Site &At) {
           const auto *Stored = At.Operation->as<Assign>();
           return Stored && Stored->Value &&
                  Pointers.objects(Stored->Target).test(Array) &&
                  !Pointers.buffers(Stored->Value).empty();
         });
}

/// The buffers of which each turn of a parallel loop has a block to itself, as
/// it has `b[k]` in `for (k = 0; k < n; ++k)`.
static BufferSet ownedByTurns(Analysis &Facts, const Stmt &Loop) {
  const StringRef Pragmas =
      Facts.Prog.text({Loop.Text.Range.File, Loop.Lead, Loop.Text.Range.Begin});
  // Under any other directive, several threads may have one value of `k`.
  if (!Loop.isLoop() || !Loop.Counter || Pragmas.count('#') != 1 ||
      !Pragmas.contains("omp parallel for") || Pragmas.contains("collapse"))
    return {};
  const Stmt &Body = Loop.Children[Stmt::Body];
  const VariableId Counter = Loop.Counter->Var;
  BufferSet Owned;
  BufferSet Shared;
  DenseMap<BufferId, VariableId> Arrays;
  for (const BufferUse &U : Facts.Uses.all(Body)) {
    const VariableId Array = arrayOf(U.Root, Counter);
    for (const BufferId Buffer : U.Buffers) {
      const bool IsOwn =
          Array != NoId &&
          Arrays.try_emplace(Buffer, Array).first->second == Array;
      (IsOwn ? Owned : Shared).set(Buffer);
    }
  }
  for (const auto &[Buffer, Array] : Arrays)
    if (!holdsDistinctBlocks(Facts, Array))
      Shared.set(Buffer);
  return Owned - Shared;
}

std::vector<ThreadUse> findThreadUses(Analysis &Facts) {
  const TimeTraceScope Timed("Threads");
  std::vector<ThreadUse> Found;
  for (const Function &F : Facts.Prog.Functions)
    forEachStmt(F.Body, [&](const Stmt &S) {
      if (!S.IsParallel)
        return;
      const UseList &Uses = Facts.Uses.all(S);
      Found.push_back(
          {S.Text.Range.begin(), buffersOtherThan(Uses, BufferUse::Allocate),
           usedOnBothSides(Uses) - buffersOf(Uses, BufferUse::Allocate) -
               ownedByTurns(Facts, S),
           buffersOf(Uses, BufferUse::Device)});
    });
  SpawnChecker Checker(Facts);
  for (const Site &At : Facts.Sites)
    if (spawns(*At.Operation))
      Found.push_back(Checker.check(At));
  return Found;
}

} // namespace memshift
