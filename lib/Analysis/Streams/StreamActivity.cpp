//===- StreamActivity.cpp - What the streams may be doing -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/StreamActivity.h"
#include "Analysis/Dataflow/Flow.h"
#include "Analysis/Streams/SpinLoops.h"
#include "Analysis/Streams/StreamIdentity.h"
#include "Analysis/Streams/SyncEffect.h"
#include "Api/Effects.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {

void Activity::join(const Activity &Other) {
  OnCreated |= Other.OnCreated;
  OnDefault |= Other.OnDefault;
  IsGated |= Other.IsGated;
  HoldsOutput |= Other.HoldsOutput;
  Captures = std::max(Captures, Other.Captures);
}

/// The device functions that may spin on memory that the running host writes.
static FunctionSet findSpinners(Analysis &Facts, const BufferSet &Polled) {
  const PointsTo &Pointers = Facts.Pointers;
  CellSet WrittenByDevice;
  for (const Site &At : Facts.Sites)
    if (const auto *Touched = At.Operation->as<Access>();
        Touched && writes(Touched->How) &&
        Facts.Prog.Functions[At.In].Runs != Function::Host)
      WrittenByDevice |= Pointers.targets(Touched->Pointer);
  auto IsPoll = [&](const Access *Touched) {
    if (!Touched)
      return Facts.HasPinnedMemory || !Polled.empty();
    // The device's address of mapped memory comes from a call that is not seen.
    const bool IsRead = Touched->How == Mode::Read;
    if (Pointers.buffers(Touched->Pointer).intersects(Polled) ||
        ((IsRead || Facts.HasPinnedMemory) &&
         Pointers.mayBeUnseen(Touched->Pointer)))
      return true;
    // A lock or a barrier among a kernel's threads is written by those.
    return any_of(membersOf(Pointers.targets(Touched->Pointer)),
                  [&](CellId Cell) {
                    const Variable *V = Pointers.variableOf(Cell);
                    return V && (V->Space == Memory::Pinned ||
                                 (IsRead && !V->isAutomatic() &&
                                  !Pointers.overlaps(WrittenByDevice, Cell)));
                  });
  };
  FunctionSet Found;
  for (const auto [Id, F] : enumerate(Facts.Prog.Functions))
    if (F.Runs != Function::Host && maySpin(Facts, F, IsPoll))
      Found.set(Id);
  return Found;
}

/// The variable that holds the stream of At on every run of it, or NoId.
static VariableId streamVariable(Analysis &Facts, const Site &At) {
  const Expr *Handle = At.Operation->stream()->Value;
  const VariableId Var =
      Handle ? Facts.Values.of(Handle, {At})->loadedVariable() : NoId;
  if (Var == NoId)
    return NoId;
  const Variable &V = Facts.Prog.Variables[Var];
  return V.Kind == Variable::Parameter || V.IsReassigned ? NoId : Var;
}

/// Whether the later of two launches always follows the earlier.
static bool areInStep(Analysis &Facts, const Site &A, const Site &B) {
  const bool IsDefault = A.Operation->stream()->IsDefault;
  if (IsDefault != B.Operation->stream()->IsDefault)
    return Facts.defaultStreamOrdersAll();
  return IsDefault || (streamVariable(Facts, A) != NoId &&
                       streamVariable(Facts, A) == streamVariable(Facts, B));
}

/// Whether the kernel of Waiter may spin until a kernel on another stream has
/// run. The host may not have launched that one yet.
static bool mayAwaitLaunch(Analysis &Facts, const Site &Waiter) {
  const PointsTo &Pointers = Facts.Pointers;
  const FunctionSet Own = Pointers.closure(Pointers.callees(*Waiter.Operation));
  CellSet Read;
  CellSet Updated;
  for (const FunctionId F : Own)
    for (const Access *Poll : findPolls(Facts, Facts.Prog.Functions[F]))
      for (const CellId Cell : Pointers.targets(Poll->Pointer))
        if (const Variable *V = Pointers.variableOf(Cell);
            V && !V->isAutomatic())
          (writes(Poll->How) ? Updated : Read).set(Cell);
  if (Read.empty() && Updated.empty())
    return false;
  auto Opens = [&](const Op &O, bool IsSameKernel) {
    const auto *Touched = O.as<Access>();
    // Launches of one kernel that update a cell share a lock or a counter.
    return Touched && writes(Touched->How) &&
           any_of(membersOf(Pointers.targets(Touched->Pointer)),
                  [&](CellId Cell) {
                    return Pointers.overlaps(Read, Cell) ||
                           (!IsSameKernel && Pointers.overlaps(Updated, Cell));
                  });
  };
  return any_of(Facts.Sites, [&](const Site &At) {
    const Op &Other = *At.Operation;
    if (!Other.as<Launch>() || areInStep(Facts, Waiter, At))
      return false;
    return any_of(Pointers.callees(Other), [&](FunctionId Kernel) {
      return Facts.mayRun(
          Kernel, [&](const Op &O) { return Opens(O, Own.test(Kernel)); });
    });
  });
}

static bool calls(const Op &O, std::initializer_list<StringRef> NameParts) {
  return O.is(Event::Other) && any_of(NameParts, [&](StringRef Part) {
           return StringRef(O.as<Event>()->Name).contains(Part);
         });
}

/// Whether a function that a stream could run may wait for another thread.
static bool mayCallbackBlock(const Analysis &Facts) {
  return any_of(Facts.Pointers.roots(), [&](const Root &Start) {
    return Start.K == Root::External &&
           any_of(membersOf(Facts.Pointers.closure(Start.F)),
                  [&](FunctionId F) {
                    return anyStmt(
                        Facts.Prog.Functions[F].Body, [&](const Stmt &S) {
                          return (S.isLoop() && !S.Counter &&
                                  Facts.Prog.Functions[F].Text) ||
                                 any_of(S.Ops, [](const Op &O) {
                                   return calls(
                                       O, {"wait", "mutex_lock", "acquire"});
                                 });
                        });
                  });
  });
}

static bool callsMissingBody(const Program &Prog, const Op &O) {
  if (!O.call() || O.call()->Callee->K != Expr::Function)
    return false;
  const Symbol &Callee = Prog.Symbols[O.call()->Callee->Id];
  return Callee.Bodies.empty() && !Callee.IsLibrary;
}

/// Whether code that cannot be read may print on the device, by its own
/// `printf` or by a function that Prints.
static bool unreadCodeMayPrint(const Program &Prog, MayExecute &Prints) {
  auto MayPrint = [&](const UnreadFunction &Unread) {
    // These are what __global__ and __device__ expand to.
    const bool HasDeviceCode =
        Unread.Names.contains("global") || Unread.Names.contains("device");
    return (HasDeviceCode && Unread.Names.contains("printf")) ||
           any_of(Prog.Functions, [&](const Function &F) {
             return F.Runs != Function::Host && Prints.in(F.Body) &&
                    Unread.reaches(F, Prog.nameOf(F));
           });
  };
  auto HasKernel = [](const UnreadFile &File) {
    const auto Contents = MemoryBuffer::getFile(File.Path);
    const StringRef Text = Contents ? (*Contents)->getBuffer() : "";
    return Text.contains("<<<") || Text.contains("__global__") ||
           Text.contains("__device__");
  };
  return any_of(Prog.UnreadFunctions, MayPrint) ||
         any_of(Prog.UnreadFiles, HasKernel);
}

class StreamActivity::Solver : public Flow<Activity> {
public:
  Solver(Analysis &Facts, const BufferSet &Polled, StreamActivity &Out)
      : Flow(Facts.Prog, Facts.Pointers), Facts(Facts), Out(Out),
        Streams(Facts), Spinners(findSpinners(Facts, Polled)) {}

  void solve();

private:
  Activity startedBy(const Site &At);
  Activity startedIn(const FunctionSet &Functions);
  void findBackground();

  bool step(const Site &At, Activity &Now) override;
  Reached enter(const Site &At, FunctionId Callee,
                const Activity &Now) override;
  bool matters(const Stmt &) override { return true; }
  void before(const Stmt &S, Activity &Now) override {
    if (S.Text)
      Out.Before[&S].join(Now);
  }
  void after(const Stmt &S, Activity &Now) override {
    if (S.Text)
      Out.After[&S].join(Now);
  }

  Analysis &Facts;
  StreamActivity &Out;
  StreamIdentity Streams;
  const FunctionSet Spinners;
  MayExecute CallsUnseen{Facts.Pointers, [this](const Op &O) {
                           return callsMissingBody(Prog, O);
                         }};
  MayExecute Prints{Facts.Pointers, [this](const Op &O) {
                      return printsOnDevice(Pointers, O, ForeignCode::IsSilent);
                    }};
  const bool UnreadCodeMayPrint = unreadCodeMayPrint(Facts.Prog, Prints);
  DenseMap<const Op *, Activity> Started;
  /// All that any part of the program starts.
  Activity Possible;
  FunctionSet Running;
};

Activity StreamActivity::Solver::startedBy(const Site &At) {
  const Op &O = *At.Operation;
  if (O.is(Event::BeginCapture))
    return {.Captures = 1};
  const api::SideEffect Does = api::sideEffectOf(O);
  if (Does == api::SideEffect::GatesStream ||
      (Does == api::SideEffect::QueuesCallback && mayCallbackBlock(Facts)))
    return {.OnCreated = true, .OnDefault = true, .IsGated = true};
  if (mayQueueUnseenWork(Pointers, O))
    return {.OnCreated = Facts.HasUnorderedStreams,
            .OnDefault = true,
            .HoldsOutput = Pointers.callsUnseenCode(O) && UnreadCodeMayPrint};
  if (!queuesWork(O))
    return {};
  const Stream &On = *O.stream();
  return {
      .OnCreated = !On.IsDefault,
      .OnDefault = Streams.mayBeDefault(On, {At}),
      .IsGated = O.as<Launch>() &&
                 (Pointers.closure(Pointers.callees(O)).intersects(Spinners) ||
                  mayAwaitLaunch(Facts, At)),
      .HoldsOutput = O.as<Launch>() && (Prints.in(O) || (UnreadCodeMayPrint &&
                                                         CallsUnseen.in(O)))};
}

Activity StreamActivity::Solver::startedIn(const FunctionSet &Functions) {
  Activity Found;
  for (const FunctionId Id : Functions)
    forEachOp(Prog.Functions[Id].Body,
              [&](const Op &O) { Found.join(Started.lookup(&O)); });
  return Found;
}

void StreamActivity::Solver::findBackground() {
  auto Add = [&](const Op &O) {
    Out.Background.join(Started.lookup(&O));
    if (O.as<Call>())
      Out.Background.join(startedIn(Pointers.closure(Pointers.callees(O))));
  };
  for (const Function &F : Prog.Functions)
    forEachStmt(F.Body, [&](const Stmt &S) {
      if (S.IsParallel)
        forEachOp(S, Add);
      for (const Op &O : S.Ops)
        if (O.as<Call>() && O.as<Call>()->IsSpawned)
          Add(O);
    });
}

bool StreamActivity::Solver::step(const Site &At, Activity &Now) {
  const Op &O = *At.Operation;
  if (O.Loc)
    Out.Before[&O].join(Now);
  // Each device has a default stream of its own, and so may each thread.
  const bool IsOnLegacy = O.stream() && O.stream()->IsDefault &&
                          !Prog.HasPerThreadStreams && !Facts.SwitchesDevice;
  Now.Captures = capturesAfter(O, Now.Captures);
  if ((O.is(Event::WaitForDevice) && !Facts.SwitchesDevice) ||
      O.is(Event::ResetDevice))
    Now = {.Captures = Now.Captures};
  else if (O.is(Event::WaitForStream) && IsOnLegacy)
    Now.OnCreated = Now.OnDefault = false;
  else if (queuesWork(O) && IsOnLegacy && !O.as<LibraryCall>())
    Now.OnCreated = false;
  // Nothing promises that a library's wait flushes the output.
  if (mustWait(O) && !O.as<LibraryCall>())
    Now.HoldsOutput = false;
  Out.HostWritesFirst |=
      Now.HoldsOutput &&
      (Prints.isIn(O) || Pointers.isOpaque(O) ||
       api::sideEffectOf(O) == api::SideEffect::WritesOutput);
  Now.join(Started.lookup(&O));
  return O.as<Call>() != nullptr;
}

StreamActivity::Solver::Reached
StreamActivity::Solver::enter(const Site &At, FunctionId Callee,
                              const Activity &Now) {
  Activity Entry = Now;
  const bool IsSpawned = At.Operation->as<Call>()->IsSpawned;
  const bool IsRecursive = !Running.test_and_set(Callee);
  if (IsSpawned)
    Entry.join(Possible);
  // Flow takes a recursive call to leave the state as it found it.
  if (IsRecursive && Possible != Activity())
    Entry.join(startedIn(Pointers.closure(Callee)));
  const Reached Exit = run(Callee, Entry);
  if (!IsRecursive)
    Running.reset(Callee);
  return IsSpawned ? Now : Exit;
}

void StreamActivity::Solver::solve() {
  bool HasHints = false;
  for (const Site &At : Facts.Sites) {
    HasHints |= At.Operation->as<Hint>() != nullptr;
    if (const Activity Own = startedBy(At); Own != Activity()) {
      Started[At.Operation] = Own;
      Possible.join(Own);
    }
  }
  if (!HasHints && !Possible.forbidsBlocking())
    return;
  findBackground();
  // A thread or a callback has no place in the order of the output.
  Possible.HoldsOutput = false;
  Activity AtMain;
  for (const Root &Start : Pointers.roots())
    switch (Start.K) {
    case Root::Initializer:
      AtMain.join(run(Start.F, AtMain).value_or(AtMain));
      break;
    case Root::Main:
    case Root::Unreached:
      run(Start.F, AtMain);
      break;
    case Root::External:
      run(Start.F, Possible);
      break;
    }
}

StreamActivity::StreamActivity(Analysis &Facts, const BufferSet &Polled) {
  const TimeTraceScope Timed("StreamActivity");
  Solver(Facts, Polled, *this).solve();
}

Activity StreamActivity::find(const States &Known, const void *Place) const {
  Activity Found = Known.lookup(Place);
  // The output of another thread's kernel is in no order with this thread's.
  const bool HoldsOutput = Found.HoldsOutput && HostWritesFirst;
  Found.join(Background);
  Found.HoldsOutput = HoldsOutput;
  return Found;
}

} // namespace memshift
