//===- MissingSync.cpp - Uses of memory that lack their wait --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/MissingSync.h"
#include "Analysis/Dataflow/CallFlow.h"
#include "Analysis/Streams/Jobs.h"
#include "Analysis/Streams/RecordedGraphs.h"
#include "Analysis/Streams/StreamOrder.h"
#include "Api/Api.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {
namespace {

class WaitChecker : public CallFlow<Running> {
public:
  explicit WaitChecker(Analysis &Facts);

  std::vector<MissingWait> find() {
    if (!Shared.empty())
      runAll();
    return std::move(Found);
  }

private:
  using Judge = function_ref<Overlap(const Job &, const JobState &)>;

  bool isRelevant(FunctionId In, const Stmt &S);
  bool mayMeet(const BufferSet &Buffers, const Running &Now) const {
    return any_of(make_first_range(Now.Jobs), [&](unsigned Id) {
      return Jobs[Id].Buffers.intersects(Buffers);
    });
  }
  void meet(MissingWait::Kind K, const Job &Use, Location Loc, Running &Now,
            Judge Compare);
  void observe(const BufferSet &Buffers, Running &Now) const;
  void touch(const ContextPoint &When, const BufferUse &U, Location Loc,
             Running &Now);
  void readVariables(const ContextPoint &When, Running &Now);
  void release(const ContextPoint &When, const Expr *Pointer, Running &Now);
  void renew(const Op &O, Running &Now) const;

  unsigned jobFor(const ContextPoint &When, const void *Key,
                  function_ref<Job()> Make);
  void start(unsigned Id, std::optional<HandleId> Stream, Running &Now) const;
  void race(unsigned Id, std::optional<HandleId> Stream, Running &Now);
  void queue(const ContextPoint &When, Running &Now);
  bool stepAsArgument(const ContextPoint &When, Running &Now);
  void replay(unsigned Id, const ContextPoint &When, Running &Now);

  bool mustFollow(const Op &Called, const Running &Now);
  void skipPolling(const Stmt &Loop, Running &Now);
  void trustFixedWait(const Stmt &If, Running &Now);

  bool step(const Site &At, Running &Now) override;
  void before(const Stmt &S, Running &Now) override;
  void after(const Stmt &S, Running &Now) override;
  void entering(FunctionId F, Running &Now) override {
    if (Prog.Functions[F].isMain())
      Now.Device = 0;
  }
  bool matters(const Stmt &Loop) override {
    return !Facts.Uses.all(Loop).empty() || Orders.in(Loop) ||
           Paths.SetsFlag.in(Loop) || Readers.contains(&Loop);
  }
  bool branching(const Stmt &S, bool Outcome, Running &Now) override;
  bool maySkip(const Op &O) override;
  Reached enter(const Site &At, FunctionId Callee, const Running &Now) override;

  const DenseSet<const Stmt *> Readers;
  StreamOrder Order{Facts};
  JobComparer Comparer{Facts};
  const MayExecute Waits{Pointers,
                         [this](const Op &O) { return Order.mayWait(O); }};
  const MayExecute MustWait{Pointers, mustWait};
  const MayExecute Works{Pointers, [](const Op &O) {
                           return O.as<Launch>() || O.is(Event::LaunchGraph);
                         }};
  const MayExecute Throws{Pointers,
                          [](const Op &O) { return O.is(Event::Throw); }};
  /// What must be followed even while nothing runs.
  const MayExecute Prepares{Pointers, [this](const Op &O) {
                              return Order.setsMode(O) || isMessage(O) ||
                                     O.is(Event::InstantiateGraph) ||
                                     O.is(Event::LaunchGraph);
                            }};
  const MayExecute Orders{Pointers, [this](const Op &O) {
                            return Order.mayWait(O) || queuesWork(O) ||
                                   Prepares.isIn(O) || O.as<Hint>() ||
                                   O.is(Event::FreeOnStream);
                          }};
  PathConditions Paths{Facts, [this](FunctionId In, const Stmt &S) {
                         return isRelevant(In, S);
                       }};

  std::map<Memory, BufferSet> InSpace;
  /// The buffers on which work can meet anything.
  BufferSet Shared;
  /// Work may meet other work or a release, and not only the host.
  bool HasRivals = false;
  std::deque<Job> Jobs;
  std::map<std::pair<const ContextPoint *, const void *>, unsigned> JobIds;
  DenseMap<const Stmt *, PathFacts> Invariants;
  RecordedGraphs Graphs{Facts};
  std::vector<MissingWait> Found;
  std::map<std::tuple<const Stmt *, const Op *, Location>, size_t> FoundAt;
};

} // namespace

WaitChecker::WaitChecker(Analysis &Facts)
    : CallFlow(Facts), Readers(findReaders(Facts)) {
  for (const BufferId Buffer : Pointers.buffers())
    InSpace[Prog.Variables[Buffer].Space].set(Buffer);
  HasRivals =
      Pointers.tracks() == TrackedMemory::All && Facts.hasOp([&](const Op &O) {
        return (O.stream() && !O.stream()->IsDefault) || isMessage(O) ||
               (O.as<Free>() && Order.isFromPool(O.as<Free>()->Pointer));
      });
  Shared = HasRivals ? Pointers.buffers()
                     : Facts.TouchedByHost | InSpace[Memory::Host];
}

/// Whether S may decide if work is started, waited for or met.
bool WaitChecker::isRelevant(FunctionId In, const Stmt &S) {
  if (S.isLoop())
    return Works.in(S);
  const bool Matters = Orders.in(In) || !Facts.Uses.ofFunction(In).empty();
  return Orders.in(S) || !Facts.Uses.all(S).empty() || Readers.contains(&S) ||
         (Matters && (mayLeave(S) || Throws.in(S)));
}

/// In `failed(launch) || failed(wait)`, the wait is skipped only on a failure.
bool WaitChecker::maySkip(const Op &O) {
  return O.IsConditional && (!Waits.in(O) || Works.in(O) ||
                             any_of(Pointers.callees(O), [&](FunctionId F) {
                               return endsProgram(Prog.Functions[F].Body) ||
                                      Throws.in(F);
                             }));
}

/// Reports Use against the jobs for which Compare finds an overlap.
void WaitChecker::meet(MissingWait::Kind K, const Job &Use, Location Loc,
                       Running &Now, Judge Compare) {
  MissingWait Missing{K, Use.Start->At, Loc, Use.Writes};
  SmallPtrSet<const ContextPoint *, 4> Met;
  IdSet Streams;
  const unsigned Bit = 1U << K;
  for (const auto &[Id, P] : Now.Jobs) {
    const Job &Work = Jobs[Id];
    const Overlap How =
        Work.Buffers.intersects(Use.Buffers) ? Compare(Work, P) : Overlap::None;
    if (How == Overlap::None)
      continue;
    Met.insert(Work.queuedAt());
    Streams |= P.Streams;
    Missing.Buffers |= Work.Buffers & Use.Buffers;
    Missing.IsSameMemory |= How == Overlap::Certain;
    Missing.IsElsewhere |= Facts.SwitchesDevice && Now.isElsewhere(P);
    const bool IsFirst = (P.Met & Bit) == 0;
    if (IsFirst || !Missing.IsFirst) {
      Missing.Work = Work.queuedAt()->At;
      Missing.Bypass = P.Bypass;
      Missing.Calls.clear();
      for (const ContextPoint *Call = Use.Start->Caller;
           Call && !Comparer.isInside(Work, *Call->At.Statement);
           Call = Call->Caller)
        Missing.Calls.push_back(Call->At);
    }
    Missing.IsFirst |= IsFirst;
  }
  if (Met.empty() || (!Missing.IsSameMemory && Missing.Buffers != Use.Buffers))
    return;
  // One event would order all that the other stream has been given.
  for (auto &[Id, P] : Now.Jobs)
    if (Met.contains(Jobs[Id].queuedAt()) ||
        (K == MissingWait::OtherWork && P.Streams.intersects(Streams)))
      P.Met |= Bit;

  const auto [Entry, IsNew] = FoundAt.try_emplace(
      {Missing.At.Statement, Missing.At.Operation, Loc}, Found.size());
  if (IsNew)
    Found.push_back(std::move(Missing));
  else if (MissingWait &Earlier = Found[Entry->second];
           Missing.IsFirst && !Earlier.IsFirst)
    Earlier = std::move(Missing);
  else
    Earlier.Buffers |= Missing.Buffers;
}

/// The host polls Buffers, as in `while (!*done);`. That tells it how far the
/// kernels that use them have come, so those count as waited for.
void WaitChecker::observe(const BufferSet &Buffers, Running &Now) const {
  SmallVector<const ContextPoint *> Watched;
  for (const unsigned Id : make_first_range(Now.Jobs))
    if (Jobs[Id].Buffers.intersects(Buffers))
      Watched.push_back(Jobs[Id].queuedAt());
  std::erase_if(Now.Jobs, [&](const auto &Entry) {
    return is_contained(Watched, Jobs[Entry.first].queuedAt());
  });
}

void WaitChecker::touch(const ContextPoint &When, const BufferUse &U,
                        Location Loc, Running &Now) {
  if (!mayMeet(U.Buffers, Now))
    return;
  if (U.Order != Access::Plain)
    return observe(U.Buffers, Now);
  Job Touch = Comparer.describe(U, When);
  Touch.Buffers.intersectWithComplement(InSpace[Memory::Device]);
  const bool IsManaged = InSpace[Memory::Managed].contains(Touch.Buffers);
  const bool IsGuarded = When.At.Operation ? When.At.Operation->IsConditional
                                           : When.At.Statement->K == Stmt::If;
  meet(MissingWait::HostAccess, Touch, Loc, Now,
       [&](const Job &Work, const JobState &P) {
         if (!(Work.Writes || Touch.Writes) ||
             Work.Order == Access::SystemWide ||
             (Work.Order == Access::Volatile && Touch.Writes) ||
             (IsGuarded && !Paths.mayEvaluateAll(When, P.Path)))
           return Overlap::None;
         // To fill one buffer while a kernel has another is common, and so is
         // to read one staging buffer while a copy has another.
         const Overlap How = Comparer.withHost(Work, Touch, P.IsOfEarlierTurn);
         return How == Overlap::Possible &&
                        (Touch.Writes ||
                         !(IsManaged || Comparer.sweepAlike(Work, Touch)))
                    ? Overlap::None
                    : How;
       });
}

/// A download may be into a variable, whose reads are not operations.
void WaitChecker::readVariables(const ContextPoint &When, Running &Now) {
  const Stmt &S = *When.At.Statement;
  for (const DirectRead &Read : S.DirectReads)
    if (mayMeet(Pointers.buffers(Read.Address), Now) &&
        none_of(S.Ops, [&](const Op &O) {
          return O.Loc <= Read.Loc && Waits.in(O) &&
                 !(O.text() && O.text()->Whole.Range.contains(Read.Loc));
        }))
      touch(When,
            {.How = Mode::Read,
             .Buffers = Pointers.buffers(Read.Address),
             .Root = Read.Address,
             .Part = Range{0, 1}},
            Read.Loc, Now);
}

/// For a release that does not wait for the device.
void WaitChecker::release(const ContextPoint &When, const Expr *Pointer,
                          Running &Now) {
  if (!mayMeet(Pointers.buffers(Pointer), Now))
    return;
  const Op &O = *When.At.Operation;
  const Job Freed = Comparer.describe({.K = BufferUse::Free,
                                       .Buffers = Pointers.buffers(Pointer),
                                       .Root = Pointer},
                                      When);
  meet(MissingWait::Release, Freed, O.Loc, Now,
       [&](const Job &Work, const JobState &P) {
         const bool IsOrdered =
             O.stream() && Order.precedes(P, Order.streamOf(When), Now);
         // `free` of the device's memory is another fault.
         const bool Fits = O.stream() || Order.isFromPool(Pointer) ||
                           InSpace[Memory::Host].contains(Work.Buffers);
         return !IsOrdered && Fits &&
                        Comparer.shareBlock(Work, Freed, P.IsOfEarlierTurn)
                    ? Overlap::Certain
                    : Overlap::None;
       });
}

/// O allocates again, so the jobs on its earlier block cannot meet the new one.
void WaitChecker::renew(const Op &O, Running &Now) const {
  std::erase_if(Now.Jobs, [&](const auto &Entry) {
    const ContextPoint *Made =
        Facts.Values.allocationOf(Jobs[Entry.first].Pointer.Base);
    while (Made && Made->At.Operation != &O)
      Made = Made->Caller;
    return Made != nullptr;
  });
}

/// Key tells apart the jobs of one operation.
unsigned WaitChecker::jobFor(const ContextPoint &When, const void *Key,
                             function_ref<Job()> Make) {
  const auto [Entry, IsNew] =
      JobIds.try_emplace({Values.keep(When), Key}, Jobs.size());
  if (IsNew)
    Jobs.push_back(Make());
  return Entry->second;
}

/// A message has no Stream.
void WaitChecker::start(unsigned Id, std::optional<HandleId> Stream,
                        Running &Now) const {
  JobState Fresh{.Path = Now.Path};
  if (Stream)
    Fresh.Streams.set(*Stream);
  // A copy may go to a stream of any device.
  if (Stream == StreamIdentity::DefaultStream ||
      Jobs[Id].operation().as<Launch>()) {
    Fresh.Device = Now.Device;
    Fresh.SpansDevices =
        Now.DeviceOfTurn && Now.Jobs.contains(Id) &&
        Values.isUnder(Jobs[Id].queuedAt(), [&](const Stmt &S) {
          return S.isLoop() && Now.Jobs.at(Id).IsOfEarlierTurn &&
                 Facts.mayRun(
                     S, [&](const Op &O) { return &O == Now.DeviceOfTurn; });
        });
  }
  Now.Jobs[Id] = std::move(Fresh);
}

/// Reports the running jobs that a new one on Stream is not ordered with.
void WaitChecker::race(unsigned Id, std::optional<HandleId> Stream,
                       Running &Now) {
  const Job &Next = Jobs[Id];
  meet(MissingWait::OtherWork, Next, Next.operation().Loc, Now,
       [&](const Job &Work, const JobState &P) {
         const bool IsOrdered =
             Stream ? Order.precedes(P, *Stream, Now) : P.Streams.empty();
         return !IsOrdered && Work.Start != Next.Start && !P.SpansDevices &&
                        Comparer.collide(Work, Next, P.IsOfEarlierTurn)
                    ? Overlap::Certain
                    : Overlap::None;
       });
}

/// Applies a launch, a copy, a fill or a library's call.
void WaitChecker::queue(const ContextPoint &When, Running &Now) {
  const Op &O = *When.At.Operation;
  const HandleId Stream = Order.streamOf(When);
  const bool IsStaged = Order.isStaged(O);
  // A generator of the host's is done when it returns.
  const bool MayBeHosts = O.as<LibraryCall>() &&
                          Prog.Switched.contains("rand") &&
                          api::libraryOf(O.as<LibraryCall>()->Name) == "rand";
  SmallVector<unsigned> Started;
  for (const BufferUse &U : Facts.Uses.of(O)) {
    if (U.How == Mode::None || MayBeHosts || !U.Buffers.intersects(Shared))
      continue;
    const unsigned Id =
        jobFor(When, &U, [&] { return Comparer.describe(U, When); });
    if (HasRivals && !Now.IsCapturing)
      race(Id, Stream, Now);
    // A copy takes a pageable source at once, and a kernel has none.
    const bool IsTaken = (U.IsKernel || !writes(U.How)) &&
                         InSpace[Memory::Host].contains(Jobs[Id].Buffers);
    if (!IsTaken && (IsStaged || Order.isAsynchronous(O, Now)))
      Started.push_back(Id);
  }
  if (!Now.IsCapturing)
    Order.apply(When, Now);
  for (const unsigned Id : Started)
    if (Now.IsCapturing)
      Graphs.record(Id);
    else
      start(Id, Stream, Now);
}

/// The model takes an argument of MPI's, and a scalar of cuBLAS's, for the
/// host's to use. Gives whether the operation is one that the host does not.
bool WaitChecker::stepAsArgument(const ContextPoint &When, Running &Now) {
  const Op &O = *When.At.Operation;
  const auto *Touched = O.as<Access>();
  if (!Touched && !O.as<Escape>())
    return false;
  const Expr *Pointer = Touched ? Touched->Pointer : O.as<Escape>()->Pointer;
  const BufferSet &Buffers = Pointers.buffers(Pointer);
  if (Buffers.empty() || (Touched && Touched->Bytes))
    return false;
  const ArrayRef<Op> Ops = When.At.Statement->Ops;
  auto Find = [&](function_ref<bool(const Op &)> Predicate) -> const Op * {
    const Op *Other = find_if(Ops, [&](const Op &Some) {
      return Some.Loc == O.Loc && Predicate(Some);
    });
    return Other == Ops.end() ? nullptr : Other;
  };
  const Op *Message = Find(isMessage);
  const Op *Work = Find([](const Op &Some) { return Some.as<LibraryCall>(); });
  const bool IsScalar = Work && Touched && Now.HasDeviceScalars &&
                        &O != &Ops.back() && (&O)[1].as<Escape>() &&
                        (&O)[1].as<Escape>()->Library == "blas";
  // A call that blocks gives its result once it has waited.
  if (!Message && !IsScalar)
    return Work && Touched && writes(Touched->How) &&
           !Order.isAsynchronous(*Work, Now);

  const StringRef Name = Message ? calleeOf(*Message) : "";
  const BufferUse First{.K = BufferUse::Device,
                        .How = Touched                 ? Touched->How
                               : Name.contains("recv") ? Mode::Write
                                                       : Mode::Read,
                        .Buffers = Buffers,
                        .Root = Pointer,
                        .Part = Range{0, 1},
                        .Source = &O};
  const unsigned Id =
      jobFor(When, &O, [&] { return Comparer.describe(First, When); });
  if (IsScalar) {
    start(Id, Order.streamOf(pointOf({When.At.In, When.At.Statement, Work})),
          Now);
  } else if (!InSpace[Memory::Device].contains(Buffers)) {
    touch(When, First, O.Loc, Now);
  } else if (!Name.contains("_init") && !Name.starts_with("MPI_Win")) {
    race(Id, std::nullopt, Now);
    if (Name.starts_with("MPI_I"))
      start(Id, std::nullopt, Now);
  }
  return true;
}

/// A graph's job runs where the graph is launched.
void WaitChecker::replay(unsigned Id, const ContextPoint &When, Running &Now) {
  Job Again = Jobs[Id];
  Again.Replay = Values.keep(When);
  start(jobFor(When, &Jobs[Id], [&] { return Again; }), Order.streamOf(When),
        Now);
}

/// Whether the summary of a call says too little about the running jobs.
bool WaitChecker::mustFollow(const Op &Called, const Running &Now) {
  // A setter, as in `void markDirty() { dirty = true; }`, is at most this long.
  constexpr size_t SetterSize = 8;
  if (Now.Jobs.empty())
    return false;
  const bool IsDoubtful =
      any_of(Facts.Uses.of(Called), [&](const BufferUse &U) {
        return (U.K == BufferUse::Free ||
                (U.IsConditional && !Called.IsConditional)) &&
               mayMeet(U.Buffers, Now);
      });
  return Orders.in(Called) ||
         any_of(Pointers.callees(Called), [&](FunctionId Id) {
           const Function &F = Prog.Functions[Id];
           return Readers.contains(&F.Body) || (F.isEditable() && IsDoubtful) ||
                  (Pointers.sitesIn(Id).size() <= SetterSize &&
                   Paths.SetsFlag.in(Id));
         });
}

bool WaitChecker::step(const Site &At, Running &Now) {
  const Op &O = *At.Operation;
  const ContextPoint When = pointOf(At);
  const UseList &Uses = Facts.Uses.of(O);
  if (O.as<Call>() && !Pointers.callees(O).empty()) {
    const bool Starts =
        Prepares.in(O) || buffersOf(Uses, BufferUse::Device).intersects(Shared);
    if ((Starts || mustFollow(O, Now)) && requestEntry(At))
      return true;
    if (Orders.in(O))
      Now.Jobs.clear();
  }
  Budget.spend(Now.Jobs.size() *
               (O.as<Launch>() && !HasRivals ? 1 : Uses.size()));
  if (O.as<Call>() || Paths.SetsFlag.isIn(O))
    Paths.apply(When, Now.paths());
  if (stepAsArgument(When, Now))
    return false;
  if (O.as<Launch>() || O.as<Transfer>() || O.as<LibraryCall>()) {
    queue(When, Now);
    return false;
  }
  for (const BufferUse &U : Uses)
    if (U.K == BufferUse::Touch)
      touch(When, U, U.Source->Loc, Now);
    else if (U.K == BufferUse::Allocate)
      renew(O, Now);
  if (const auto *Freed = O.as<Free>();
      Freed &&
      (Freed->Takes == Memory::Host || Order.isFromPool(Freed->Pointer)))
    release(When, Freed->Pointer, Now);
  if (O.is(Event::FreeOnStream) && !Now.IsCapturing)
    release(When, O.as<Event>()->Value, Now);
  if (Orders.isIn(O)) {
    Order.apply(When, Now);
    for (const unsigned Id : Graphs.apply(When))
      replay(Id, When, Now);
  }
  return false;
}

WaitChecker::Reached WaitChecker::enter(const Site &At, FunctionId Callee,
                                        const Running &Now) {
  Reached Exit = CallFlow::enter(At, Callee, Now);
  if (Exit && At.Statement->Returned && !At.Operation->call()->IsDestructor)
    Paths.enter(pointOf({At.In, At.Statement}), Exit->paths());
  return Exit;
}

bool WaitChecker::branching(const Stmt &S, bool Outcome, Running &Now) {
  const ContextPoint When = pointOf({current(), &S});
  Now.keepIf(
      [&](PathFacts &Path) { return Paths.assume(When, Outcome, Path); });
  const unsigned Other = Outcome ? 1 : 0;
  if (S.K == Stmt::If && Other < S.Children.size() &&
      MustWait.in(S.Children[Other]))
    for (JobState &P : make_second_range(Now.Jobs))
      P.Bypass = &S;
  return Paths.fixedOutcome(When) != !Outcome;
}

/// A loop that reads one place over and over, and starts nothing, polls it.
void WaitChecker::skipPolling(const Stmt &Loop, Running &Now) {
  if (Loop.Counter ||
      !buffersOf(Facts.Uses.all(Loop), BufferUse::Device).empty())
    return;
  // The flag may be in pinned memory, or be a callback's.
  const Stmt &Test = Loop.Children[Stmt::Test];
  if (Now.HasCallback || any_of(Test.Ops, [](const Op &O) {
        return O.as<Access>() && O.as<Access>()->Order != Access::Plain;
      }))
    return Now.Jobs.clear();
  for (const BufferUse &U :
       Facts.Uses.all(Loop.Repeats == Stmt::Forever ? Loop : Test))
    if (U.K == BufferUse::Touch && U.Part && U.Part->Count.literal() &&
        Facts.Mods.isInvariant(U.Root, Facts.Mods.in(Loop)) &&
        !U.Part->First.anyFactor([](const Expr *) { return true; }))
      observe(U.Buffers, Now);
}

void WaitChecker::before(const Stmt &S, Running &Now) {
  const ContextPoint When = pointOf({current(), &S});
  const Stmt *Outer = Values.parentOf(S);
  if (S.Returned || !Outer || Outer->isLoop())
    Paths.enter(When, Now.paths());
  // Flow lets any call throw, even the wait itself.
  if ((Outer && Outer->K == Stmt::Try && &S != Outer->Children.data()) ||
      PathConditions::returnsError(S))
    Now.Jobs.clear();
  if (Now.Jobs.empty())
    return;
  if (S.isLoop())
    skipPolling(S, Now);
  readVariables(When, Now);
}

/// Not every operator on constants is followed. A wait under such a condition
/// as `flags & 1` is taken to be switched on.
void WaitChecker::trustFixedWait(const Stmt &If, Running &Now) {
  const ContextPoint When = pointOf({current(), &If});
  if (If.Ops.empty() && Waits.in(If) && !Paths.fixedOutcome(When) &&
      If.DirectReads.size() <= If.Inputs.size() &&
      all_of(If.Inputs, [&](const Expr *Input) {
        return Values.constant(Input, When).has_value();
      }))
    std::erase_if(Now.Jobs, [&](const auto &Entry) {
      return !Comparer.isInside(Jobs[Entry.first], If);
    });
}

void WaitChecker::after(const Stmt &S, Running &Now) {
  if (S.K == Stmt::If && !Now.Jobs.empty())
    trustFixedWait(S, Now);
  const Stmt *Outer = Values.parentOf(S);
  const bool IsInLoop = Outer && Outer->isLoop();
  // Each turn starts with the same facts, so that they cost no further visit.
  if (IsInLoop && &S == &Outer->Children[Stmt::Init]) {
    Paths.keepInvariants(*Outer, Now.Path);
    Invariants[Outer] = Now.Path;
  }
  const bool EndsTurn = IsInLoop && &S == &Outer->Children[Stmt::Step];
  if (EndsTurn)
    Now.Path = Invariants[Outer];
  if (Now.Jobs.empty() || (!EndsTurn && !S.isLoop()))
    return;
  const Stmt *Loop = EndsTurn ? Outer : &S;
  if (Loop == &S && !mayLeave(S.Children[Stmt::Body]))
    std::erase_if(Now.Jobs, [&](const auto &Entry) {
      return Paths.needsAnotherTurn(S, Entry.second.Path);
    });
  auto Moves = [&](const BaseAndOffset &Pointer) {
    return varies(Pointer) ||
           (Pointer.Base->K == Expr::Load &&
            Facts.Mods.in(*Loop).declares(Pointer.Base->loadedVariable()));
  };
  for (auto &[Id, P] : Now.Jobs)
    if (Comparer.isInside(Jobs[Id], *Loop))
      P.IsOfEarlierTurn = Loop != &S && Moves(Jobs[Id].Pointer);
}

std::vector<MissingWait> findMissingWaits(Analysis &Facts) {
  const TimeTraceScope Timed("MissingSync");
  return WaitChecker(Facts).find();
}

} // namespace memshift
