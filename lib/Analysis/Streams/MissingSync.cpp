//===- MissingSync.cpp - Host accesses that lack their wait ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/MissingSync.h"
#include "Analysis/Dataflow/CallFlow.h"
#include "Analysis/Streams/StreamIdentity.h"
#include "Analysis/Streams/SyncEffect.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {
namespace {

/// One pointer that device work uses.
struct Job {
  const ContextPoint *Start = nullptr;
  BufferSet Buffers;
  bool Writes = false;
  Access::Ordering Order = Access::Plain;
  /// The value that the work is given. Its base is null if that is not known.
  BaseAndOffset Pointer;
};

/// What is known of a job that may be running.
struct JobState {
  /// To wait for any of these is to wait for the job.
  IdSet Streams;
  IdSet Events;
  /// A host access has already been reported against it.
  bool WasMet = false;
  /// An earlier turn of the loop started it, on other memory than this turn's.
  bool IsOfEarlierTurn = false;

  bool operator==(const JobState &) const = default;
};

struct Running {
  std::map<unsigned, JobState> Jobs;
  bool IsCapturing = false;
  const ContextPoint *Call = nullptr;

  void join(const Running &Other) {
    for (const auto &[Id, Theirs] : Other.Jobs) {
      JobState &Ours = Jobs[Id];
      Ours.Streams |= Theirs.Streams;
      Ours.Events |= Theirs.Events;
      Ours.WasMet |= Theirs.WasMet;
      Ours.IsOfEarlierTurn |= Theirs.IsOfEarlierTurn;
    }
    IsCapturing |= Other.IsCapturing;
  }
  bool operator==(const Running &) const = default;
};

/// Whether a host access and a job use the same bytes.
enum class Overlap : uint8_t { None, Possible, Certain };

/// A host access, in terms of values.
struct HostAccess {
  /// Of its first byte. The base is null if that is not known.
  BaseAndOffset Address;
  std::optional<Polynomial> Bytes;
};

/// The cells that a kernel's accesses may be of.
struct KernelCells {
  CellSet Used;
  CellSet Written;
};

class WaitChecker : public CallFlow<Running> {
public:
  explicit WaitChecker(Analysis &Facts) : CallFlow(Facts), Named(Facts) {}

  std::vector<MissingWait> find() {
    runAll();
    return std::move(Found);
  }

private:
  /// Unseen code is given the benefit of the doubt.
  SyncEffect::Scope mayAwait(const Op &O) const {
    return O.as<Call>() && Pointers.callees(O).empty() ? SyncEffect::OfDevice
                                                       : syncEffectOf(O).May;
  }
  bool waits(const Op &O) const { return mayAwait(O) != SyncEffect::Nothing; }
  bool orders(const Op &O) const;

  bool isBehind(const JobState &P, HandleId Stream) const;
  bool isBeforeEvent(const JobState &P, HandleId Event) const;
  void enqueue(HandleId Stream, Running &Now) const;
  void order(const ContextPoint &When, Running &Now);
  void start(const ContextPoint &When, const BufferUse &U, Running &Now);

  const Expr *valueOf(const BufferUse &U, const ContextPoint &When,
                      BufferSet &Buffers);
  CellSet cellsOf(const Access &A) const;
  const KernelCells &cellsOf(FunctionId Kernel);
  bool usesField(const Job &Work, const Op &Touch, bool OnlyWrites);
  bool isOutsideSlice(const Job &Work, const BufferUse &U, const Range &Part);
  Overlap overlap(const Job &Work, const JobState &P, const BufferUse &U,
                  const HostAccess &Touch);
  BufferUse widen(BufferUse U, ContextPoint &When);
  void touch(const ContextPoint &When, const BufferUse &U, Running &Now);
  void renew(const Op &O, Running &Now) const;
  void observe(const BufferSet &Buffers, Running &Now) const;

  bool isInside(const Job &Work, const Stmt &Outer) const {
    return Values.isUnder(Work.Start,
                          [&](const Stmt &S) { return &S == &Outer; });
  }
  void trustGuardedWait(const Stmt &If, Running &Now);

  bool step(const Site &At, Running &Now) override;
  void before(const Stmt &S, Running &Now) override;
  void after(const Stmt &S, Running &Now) override;
  bool matters(const Stmt &Loop) override {
    return !Facts.Uses.all(Loop).empty() || Orders.in(Loop);
  }

  StreamIdentity Named;
  std::vector<Job> Jobs;
  std::map<std::pair<const ContextPoint *, const BufferUse *>, unsigned> JobIds;
  const MayExecute Orders{Pointers, [this](const Op &O) { return orders(O); }};
  const MayExecute Waits{Pointers, [this](const Op &O) { return waits(O); }};
  const MayExecute BeginsCapture{
      Pointers, [](const Op &O) { return O.is(Event::BeginCapture); }};
  std::map<FunctionId, KernelCells> ByKernel;
  std::vector<MissingWait> Found;
  std::map<std::pair<const Op *, const Op *>, size_t> FoundAt;
};

} // namespace

/// Whether Value depends on the turn of a loop.
static bool varies(const Expr *Value) {
  return anyPart(Value, [](const Expr *Part) {
    return Part->K == Expr::Unknown || Part->Stamped == Stamp::Turn;
  });
}

static bool varies(const BaseAndOffset &Pointer) {
  return !Pointer.Base || !Pointer.Offset || varies(Pointer.Base) ||
         Pointer.Offset->anyFactor([](const Expr *E) { return varies(E); });
}

/// The text of the condition of an `if`, or nothing inside a macro.
static StringRef conditionOf(const Program &Prog, const Stmt &S) {
  return S.K == Stmt::If && !S.IsMacro && S.Text && S.Condition->Where
             ? Prog.text(S.Condition->Where.Range)
             : "";
}

/// Whether E is like `status == cudaSuccess`.
static bool isSuccessTest(const Expr *E) {
  return E->K == Expr::Equal && any_of(E->Operands, [](const Expr *Side) {
           return Side->K == Expr::Named && Side->Text.ends_with("Success");
         });
}

bool WaitChecker::orders(const Op &O) const {
  return waits(O) || O.is(Event::RecordEvent) ||
         O.is(Event::StreamWaitsForEvent) || O.is(Event::BeginCapture) ||
         O.is(Event::EndCapture) || (O.stream() && !O.as<Event>());
}

/// Whether Stream cannot be idle until the job is done.
bool WaitChecker::isBehind(const JobState &P, HandleId Stream) const {
  for (const HandleId Own : P.Streams)
    if (Named.mayBeSame(Own, Stream) ||
        (Stream == StreamIdentity::DefaultStream && Named.mayBlock(Own)))
      return true;
  return false;
}

bool WaitChecker::isBeforeEvent(const JobState &P, HandleId Event) const {
  for (const HandleId Own : P.Events)
    if (Named.mayBeSame(Own, Event))
      return true;
  return false;
}

/// New work on Stream comes after the jobs that it is ordered with.
void WaitChecker::enqueue(HandleId Stream, Running &Now) const {
  for (JobState &P : make_second_range(Now.Jobs))
    if (isBehind(P, Stream) || (P.Streams.test(StreamIdentity::DefaultStream) &&
                                Named.mayBlock(Stream)))
      P.Streams.set(Stream);
}

void WaitChecker::order(const ContextPoint &When, Running &Now) {
  const Op &O = *When.At.Operation;
  if (O.is(Event::BeginCapture) || O.is(Event::EndCapture))
    Now.IsCapturing = O.is(Event::BeginCapture);
  const SyncEffect::Scope Awaited = mayAwait(O);
  if (Awaited == SyncEffect::OfDevice)
    Now.Jobs.clear();
  if (Now.Jobs.empty() || !O.stream() || !Orders.in(O))
    return;

  const HandleId Stream = Named.of(O.stream()->Value, When);
  const Expr *EventValue = O.as<Event>() ? O.as<Event>()->Value : nullptr;
  const HandleId Marker = Named.of(EventValue, When);
  if (!O.as<Event>() || O.is(Event::RecordEvent) ||
      O.is(Event::StreamWaitsForEvent))
    enqueue(Stream, Now);
  for (JobState &P : make_second_range(Now.Jobs))
    if (O.is(Event::RecordEvent) && P.Streams.test(Stream))
      P.Events.set(Marker);
    else if (O.is(Event::StreamWaitsForEvent) && isBeforeEvent(P, Marker))
      P.Streams.set(Stream);
  if (Awaited != SyncEffect::Nothing)
    std::erase_if(Now.Jobs, [&](const auto &Entry) {
      return Awaited == SyncEffect::OfEvent
                 ? isBeforeEvent(Entry.second, Marker)
                 : isBehind(Entry.second, Stream);
    });
}

/// The value of U's root, or null. Narrows Buffers to those of that value.
const Expr *WaitChecker::valueOf(const BufferUse &U, const ContextPoint &When,
                                 BufferSet &Buffers) {
  const Expr *Root = U.Root ? Facts.Values.of(U.Root, When) : nullptr;
  if (Root && Pointers.buffers(Root).intersects(Buffers))
    Buffers &= Pointers.buffers(Root);
  else if (Root && !Pointers.targets(Root).empty())
    Buffers.clear();
  return Root;
}

void WaitChecker::start(const ContextPoint &When, const BufferUse &U,
                        Running &Now) {
  const Op &O = *When.At.Operation;
  const ContextPoint *Start = Facts.Values.keep(When);
  const auto [Entry, IsNew] = JobIds.try_emplace({Start, &U}, Jobs.size());
  if (IsNew) {
    Job Work{Start, U.Buffers, writes(U.How), U.Order};
    if (const Expr *Root = valueOf(U, When, Work.Buffers))
      Work.Pointer = displacementOf(Root);
    // A root has lost the offset of its argument.
    for (const Expr *Given : O.pointers())
      if (displacementOf(Given).Base == U.Root)
        Work.Pointer = displacementOf(Facts.Values.of(Given, When));
    Jobs.push_back(std::move(Work));
  }
  JobState Fresh;
  Fresh.Streams.set(Named.of(U.Queue, When));
  Now.Jobs[Entry->second] = std::move(Fresh);
}

CellSet WaitChecker::cellsOf(const Access &A) const {
  const CellSet &Cells = Pointers.targets(A.Pointer);
  const int64_t Bytes = A.Bytes ? constantValue(A.Bytes).value_or(-1) : -1;
  const bool IsOneValue =
      A.Order != Access::Plain ||
      (A.Pointer->K == Expr::Field && A.Object &&
       (A.Holds == Access::Numbers ||
        (Bytes == sizeof(void *) && !Pointers.contents(Cells).empty())));
  return IsOneValue ? Cells : Pointers.widen(Cells);
}

const KernelCells &WaitChecker::cellsOf(FunctionId Kernel) {
  const auto [Entry, IsNew] = ByKernel.try_emplace(Kernel);
  KernelCells &Cells = Entry->second;
  if (!IsNew)
    return Cells;
  for (const FunctionId F : Pointers.closure(Kernel))
    forEachOp(Prog.Functions[F].Body, [&](const Op &O) {
      if (const auto *Device = O.as<Access>()) {
        Cells.Used |= cellsOf(*Device);
        if (writes(Device->How))
          Cells.Written |= cellsOf(*Device);
      }
    });
  return Cells;
}

/// False if Touch is of one field of a record, which the kernel leaves alone.
bool WaitChecker::usesField(const Job &Work, const Op &Touch, bool OnlyWrites) {
  const auto *Host = Touch.as<Access>();
  const Op &Launched = *Work.Start->At.Operation;
  if (!Host || Host->Pointer->K != Expr::Field || !Launched.as<Launch>())
    return true;
  for (const CellId Cell : cellsOf(*Host))
    for (const FunctionId Kernel : Pointers.callees(Launched))
      if (const KernelCells &Theirs = cellsOf(Kernel);
          Pointers.overlaps(OnlyWrites ? Theirs.Written : Theirs.Used, Cell))
        return true;
  return false;
}

/// Whether Part ends where the job's pointer begins, or is a run of elements
/// that begins at a count which the kernel is given.
bool WaitChecker::isOutsideSlice(const Job &Work, const BufferUse &U,
                                 const Range &Part) {
  const Polynomial First = Part.First - *Work.Pointer.Offset;
  if ((First + Part.Count).literal().value_or(1) <= 0)
    return true;
  const auto *Launched = Work.Start->At.Operation->as<Launch>();
  return Launched && First != Polynomial() &&
         Part.Count != Polynomial(U.Root->Size) &&
         any_of(Launched->Kernel.Arguments, [&](const Expr *Argument) {
           const auto Count =
               Polynomial::of(Facts.Values.of(Argument, *Work.Start));
           return Count && *Count * int64_t(U.Root->Size) == First &&
                  Count->literal() != 1;
         });
}

Overlap WaitChecker::overlap(const Job &Work, const JobState &P,
                             const BufferUse &U, const HostAccess &Touch) {
  if (!usesField(Work, *U.Source, !writes(U.How)))
    return Overlap::None;
  const auto &[Host, Count] = Touch;
  const Expr *Ours = Host.Base;
  const Expr *Theirs = Work.Pointer.Base;
  const bool IsSame = Ours && Theirs && keyOf(Ours) == keyOf(Theirs);
  if (P.IsOfEarlierTurn && (varies(Host) || (IsSame && Ours->K == Expr::Load)))
    return Overlap::None;

  const bool IsOne = Work.Buffers.count() == 1 && U.Buffers == Work.Buffers &&
                     Facts.isOneAllocation(U.Buffers.find_first());
  if (IsOne || IsSame)
    return Host.Offset && Count && Work.Pointer.Offset &&
                   isOutsideSlice(Work, U, {*Host.Offset, *Count})
               ? Overlap::None
               : Overlap::Certain;
  if (!Ours || !Theirs)
    return Overlap::Possible;
  if (Facts.Values.allocationOf(Ours) && Facts.Values.allocationOf(Theirs))
    return Overlap::None;
  // Two places that are read at one time, as `from` and `to` or `rows[0]` and
  // `rows[1]`, are taken to hold different pointers.
  if (Ours->K == Expr::Load && Theirs->K == Expr::Load &&
      Ours->Stamped == Theirs->Stamped &&
      Facts.Values.originOf(Ours) == Facts.Values.originOf(Theirs)) {
    const BaseAndOffset A = displacementOf(Ours->base());
    const BaseAndOffset B = displacementOf(Theirs->base());
    if (A.Offset && B.Offset && (*A.Offset - *B.Offset).literal())
      return Overlap::None;
  }
  return Overlap::Possible;
}

/// The host polls Buffers, as in `while (!*done);`. That tells it how far the
/// kernels that use them have come, so those count as waited for.
void WaitChecker::observe(const BufferSet &Buffers, Running &Now) const {
  SmallVector<const ContextPoint *> Watched;
  for (const unsigned Id : make_first_range(Now.Jobs))
    if (Jobs[Id].Buffers.intersects(Buffers))
      Watched.push_back(Jobs[Id].Start);
  std::erase_if(Now.Jobs, [&](const auto &Entry) {
    return is_contained(Watched, Jobs[Entry.first].Start);
  });
}

/// Widens U over the loops around it, so that it has a range. Moves When to the
/// start of the outermost.
BufferUse WaitChecker::widen(BufferUse U, ContextPoint &When) {
  for (const Stmt *S = When.At.Statement; S; S = Facts.Values.parentOf(*S)) {
    if (!S->isLoop())
      continue;
    const UseList &Uses = Facts.Uses.all(*S);
    auto IsSame = [&](const BufferUse &Other) {
      return Other.Source == U.Source && Other.Buffers == U.Buffers;
    };
    if (!buffersOf(Uses, BufferUse::Device).empty() ||
        count_if(Uses, IsSame) != 1)
      break;
    const BufferUse &Whole = *find_if(Uses, IsSame);
    if (!Whole.Part)
      break;
    U = Whole;
    When.At = {When.At.In, S};
  }
  return U;
}

void WaitChecker::touch(const ContextPoint &When, const BufferUse &U,
                        Running &Now) {
  if (none_of(make_first_range(Now.Jobs), [&](unsigned Id) {
        return Jobs[Id].Buffers.intersects(U.Buffers);
      }))
    return;
  if (U.Order != Access::Plain)
    return observe(U.Buffers, Now);
  ContextPoint Start = When;
  BufferUse Narrowed = widen(U, Start);
  const Expr *Root = valueOf(Narrowed, Start, Narrowed.Buffers);

  HostAccess Touch{Root ? displacementOf(Root) : BaseAndOffset()};
  const std::optional<Range> &Part = Narrowed.Part;
  const auto First = Part ? Facts.Values.of(Part->First, Start) : std::nullopt;
  Touch.Bytes = Part ? Facts.Values.of(Part->Count, Start) : std::nullopt;
  std::optional<Polynomial> &Offset = Touch.Address.Offset;
  Offset = Offset && First ? std::optional(*Offset + *First) : std::nullopt;

  MissingWait Missing{When.At, U.Source, writes(U.How)};
  SmallPtrSet<const ContextPoint *, 4> Met;
  for (const auto &[Id, P] : Now.Jobs) {
    const Job &Work = Jobs[Id];
    if (!Work.Buffers.intersects(Narrowed.Buffers) ||
        !(Work.Writes || Missing.Writes) || Work.Order == Access::SystemWide ||
        (Work.Order == Access::Volatile && Missing.Writes))
      continue;
    const Overlap How = overlap(Work, P, Narrowed, Touch);
    // To fill one buffer while a kernel has another is common, and is no race.
    if (How == Overlap::None || (How == Overlap::Possible && Missing.Writes))
      continue;
    Met.insert(Work.Start);
    Missing.Buffers |= Work.Buffers & Narrowed.Buffers;
    Missing.IsSameMemory |= How == Overlap::Certain;
    if (!P.WasMet || !Missing.IsFirst)
      Missing.Work = Work.Start->At;
    Missing.IsFirst |= !P.WasMet;
  }
  if (Met.empty() ||
      (!Missing.IsSameMemory && Missing.Buffers != Narrowed.Buffers))
    return;
  for (auto &[Id, P] : Now.Jobs)
    P.WasMet |= Met.contains(Jobs[Id].Start);

  const auto [Entry, IsNew] =
      FoundAt.try_emplace({When.At.Operation, U.Source}, Found.size());
  if (IsNew)
    Found.push_back(std::move(Missing));
  else if (MissingWait &Earlier = Found[Entry->second];
           Missing.IsFirst && !Earlier.IsFirst)
    Earlier = std::move(Missing);
  else
    Earlier.Buffers |= Missing.Buffers;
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

bool WaitChecker::step(const Site &At, Running &Now) {
  const Op &O = *At.Operation;
  if (O.as<Call>() && !Pointers.callees(O).empty() && Orders.in(O)) {
    if (!requestEntry(At)) {
      Now.Jobs.clear();
      return false;
    }
    return !Now.Jobs.empty() || Now.IsCapturing ||
           !buffersOf(Facts.Uses.of(O), BufferUse::Device).empty() ||
           BeginsCapture.in(O);
  }
  const ContextPoint When = pointOf(At);
  Budget.spend(Now.Jobs.size() * Facts.Uses.of(O).size());
  for (const BufferUse &U : Facts.Uses.of(O))
    if (U.K == BufferUse::Touch)
      touch(When, U, Now);
    else if (U.K == BufferUse::Allocate)
      renew(O, Now);
    else if (U.K == BufferUse::Device && U.How != Mode::None &&
             (U.IsKernel || U.Queue) && !Now.IsCapturing)
      start(When, U, Now);
  order(When, Now);
  return false;
}

void WaitChecker::before(const Stmt &S, Running &Now) {
  // Flow lets any call throw, even the wait itself.
  if (const Stmt *Outer = Facts.Values.parentOf(S);
      Outer && Outer->K == Stmt::Try && &S != Outer->Children.data())
    Now.Jobs.clear();
  // A loop that reads one place over and over, and starts nothing, polls it.
  if (!S.isLoop() || S.Counter || Now.Jobs.empty() ||
      !buffersOf(Facts.Uses.all(S), BufferUse::Device).empty())
    return;
  // The flag may be in pinned memory.
  if (any_of(S.Children[Stmt::Test].Ops, [](const Op &O) {
        return O.as<Access>() && O.as<Access>()->Order != Access::Plain;
      }))
    return Now.Jobs.clear();
  for (const BufferUse &U :
       Facts.Uses.all(S.Repeats == Stmt::Forever ? S : S.Children[Stmt::Test]))
    if (U.K == BufferUse::Touch && U.Part && U.Part->Count.literal() &&
        Facts.Mods.isInvariant(U.Root, Facts.Mods.in(S)) &&
        !U.Part->First.anyFactor([](const Expr *) { return true; }))
      observe(U.Buffers, Now);
}

/// The path around a wait may be one that no job takes: the launch is under the
/// same condition, the condition is fixed, or it is that nothing has failed.
void WaitChecker::trustGuardedWait(const Stmt &If, Running &Now) {
  if (none_of(If.Children,
              [&](const Stmt &Arm) { return !mayLeave(Arm) && Waits.in(Arm); }))
    return;
  const StringRef Condition = conditionOf(Prog, If);
  const bool MayHoldAtZero =
      !Condition.empty() && anyPart(If.Condition, [](const Expr *Part) {
        return is_contained(
            {Expr::Not, Expr::Equal, Expr::NotEqual, Expr::LessOrEqual},
            Part->K);
      });
  const bool IsFixed =
      If.Ops.empty() && all_of(If.Inputs, [&](const Expr *Input) {
        const auto Value =
            Facts.Values.constant(Input, pointOf({current(), &If}));
        return Value && (*Value != 0 || MayHoldAtZero);
      });
  const bool IsSuccess =
      !Condition.empty() && anyPart(If.Condition, isSuccessTest);
  std::erase_if(Now.Jobs, [&](const auto &Entry) {
    const Job &Work = Jobs[Entry.first];
    return !isInside(Work, If) &&
           (IsFixed || IsSuccess ||
            (!Condition.empty() &&
             Values.isUnder(Work.Start, [&](const Stmt &S) {
               return conditionOf(Prog, S) == Condition;
             })));
  });
}

void WaitChecker::after(const Stmt &S, Running &Now) {
  if (Now.Jobs.empty())
    return;
  if (S.K == Stmt::If)
    return trustGuardedWait(S, Now);
  const Stmt *Loop = S.isLoop() ? &S : Facts.Values.parentOf(S);
  if (!Loop || !Loop->isLoop() ||
      (Loop != &S && &S != &Loop->Children[Stmt::Step]))
    return;
  auto Moves = [&](const BaseAndOffset &Pointer) {
    return varies(Pointer) ||
           (Pointer.Base->K == Expr::Load &&
            Facts.Mods.in(*Loop).declares(Pointer.Base->loadedVariable()));
  };
  for (auto &[Id, P] : Now.Jobs)
    if (isInside(Jobs[Id], *Loop))
      P.IsOfEarlierTurn = Loop != &S && Moves(Jobs[Id].Pointer);
}

std::vector<MissingWait> findMissingWaits(Analysis &Facts) {
  const TimeTraceScope Timed("MissingSync");
  return WaitChecker(Facts).find();
}

} // namespace memshift
