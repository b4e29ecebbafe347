//===- Timeline.cpp - Each buffer's uses, in order ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Explain/Timeline.h"
#include "Analysis/Pages/Migration.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift {
namespace {

/// The calls that lead to an operation, outermost first, and then that one.
using Chain = SmallVector<const Op *, 4>;

class Tracer {
public:
  explicit Tracer(Analysis &Facts);

  Timelines run();

private:
  void walk(FunctionId In, const Stmt &S, const ContextPoint *Caller);
  bool enter(const ContextPoint &When);
  void addUse(const BufferUse &U, const ContextPoint &When);
  void addPrefetch(const Hint &H, const ContextPoint &When);
  void add(BufferId Buffer, TimelineStep Step);

  BufferSet buffersAt(BufferSet Possible, const Expr *Pointer,
                      const ContextPoint &When);
  SmallVector<const PageMove *, 2> movesAt(BufferId Buffer, const Op *Source,
                                           const ContextPoint &When) const;
  TimelineStep::Crossing directionOf(const Transfer &Copy) const;
  std::string actorOf(const Op &O, FunctionId In) const;

  Analysis &Facts;
  const Program &Prog;
  /// What does more to a buffer than touch it on the host.
  MayExecute Steers;
  std::map<BufferId, std::vector<std::pair<Chain, PageMove>>> Moves;
  Timelines Out;

  /// What the host has touched so far, or touches in the current loop.
  BufferSet MetHost;
  Location Loop;
  /// The accesses of one launch, or of one statement that only computes on the
  /// host, form a group and make one step.
  unsigned Group = 0;
  bool IsInGroup = false;
  std::map<BufferId, unsigned> LastGroup;
  unsigned Entries = 0;
};

} // namespace

/// The paths through a call graph can be exponentially many. Later calls show
/// as their summaries.
static constexpr unsigned MaxEntries = 2000;

static Chain chainOf(const ContextPoint &When) {
  Chain Ops = When.Caller ? chainOf(*When.Caller) : Chain();
  if (When.At.Operation)
    Ops.push_back(When.At.Operation);
  return Ops;
}

static bool startsWith(ArrayRef<const Op *> Whole, ArrayRef<const Op *> Start) {
  return Whole.take_front(Start.size()) == Start;
}

static const Hint *prefetchIn(const Op &O) {
  const auto *H = O.as<Hint>();
  return H && H->K == Hint::Prefetch ? H : nullptr;
}

Tracer::Tracer(Analysis &Facts)
    : Facts(Facts), Prog(Facts.Prog),
      Steers(Facts.Pointers, [&Facts](const Op &O) {
        return prefetchIn(O) || O.as<Launch>() || O.as<LibraryCall>() ||
               O.as<Transfer>() ||
               ((O.as<Allocate>() || O.as<Free>()) &&
                !Facts.Uses.of(O).empty());
      }) {
  std::set<PageMove> Distinct;
  if (Prog.Tracks == TrackedMemory::Managed)
    findMigrations(Facts, /*MinBytes=*/1,
                   [&](const PageMove &Move) { Distinct.insert(Move); });
  for (const PageMove &Move : Distinct)
    Moves[Move.Buffer].emplace_back(chainOf(Move.When), Move);
}

/// Those of Possible that Pointer can be in, given the calls under way.
BufferSet Tracer::buffersAt(BufferSet Possible, const Expr *Pointer,
                            const ContextPoint &When) {
  if (!Pointer || Possible.count() < 2)
    return Possible;
  const Expr *Base = displacementOf(Facts.Values.of(Pointer, When)).Base;
  if (Base->K == Expr::Unknown || Base->K == Expr::Select)
    return Possible;
  const BufferSet Fewer = Possible & Facts.Pointers.buffers(Base);
  return Fewer.empty() ? Possible : Fewer;
}

/// The flow of pages goes into other calls than this walk does, and takes a
/// loop as a whole.
SmallVector<const PageMove *, 2>
Tracer::movesAt(BufferId Buffer, const Op *Source,
                const ContextPoint &When) const {
  const auto Known = Moves.find(Buffer);
  if (Known == Moves.end())
    return {};
  const Chain Here = chainOf(When);
  SmallVector<const PageMove *, 2> Found;
  for (const auto &[There, Move] : Known->second)
    if (startsWith(There, Here) ||
        (startsWith(Here, There) && Move.Source == Source))
      Found.push_back(&Move);
  return Found;
}

/// Managed memory counts as the device's.
TimelineStep::Crossing Tracer::directionOf(const Transfer &Copy) const {
  auto IsOnHost = [&](const Operand &End) -> std::optional<bool> {
    const std::optional<Memory> Space = Facts.Pointers.spaceOf(End.Pointer);
    return Space ? std::optional(*Space == Memory::Host) : std::nullopt;
  };
  std::optional<bool> IsToHost = false;
  std::optional<bool> IsFromHost = false;
  if (!Copy.Direction)
    return TimelineStep::Stays;
  for (const Operand &End : Copy.Operands)
    (writes(End.How) ? IsToHost : IsFromHost) = IsOnHost(End);
  if (const auto Kind =
          Copy.Direction ? constantValue(Copy.Direction) : std::nullopt;
      Kind && Kind < Transfer::Default) {
    IsToHost = IsToHost.value_or(Kind == Transfer::HostToHost ||
                                 Kind == Transfer::DeviceToHost);
    IsFromHost = IsFromHost.value_or(Kind == Transfer::HostToHost ||
                                     Kind == Transfer::HostToDevice);
  }
  if (!IsToHost || !IsFromHost || IsToHost == IsFromHost)
    return TimelineStep::Stays;
  return *IsToHost ? TimelineStep::ToHost : TimelineStep::ToDevice;
}

std::string Tracer::actorOf(const Op &O, FunctionId In) const {
  if (const auto *Library = O.as<LibraryCall>())
    return Library->Name;
  if (const auto Callees = Facts.Pointers.callees(O); !Callees.empty())
    return Prog.nameOf(Prog.Functions[Callees.front()]).str();
  const CallText *Text = O.as<Free>() ? &O.as<Free>()->Call : O.text();
  if (Text && Text->Callee)
    return Prog.text(Text->Callee.Range).str();
  if (const auto *Made = O.as<Allocate>())
    return StringRef(Made->Name).starts_with("operator") ? "new" : Made->Name;
  if (O.as<Free>())
    return Text->Whole ? "delete" : "free";
  return Prog.Functions[In].isInitializer()
             ? "a global's initializer"
             : Prog.nameOf(Prog.Functions[In]).str();
}

void Tracer::add(BufferId Buffer, TimelineStep Step) {
  Step.Loop = Loop;
  std::vector<TimelineStep> &Steps = Out[Buffer];
  if (std::exchange(LastGroup[Buffer], Group) == Group) {
    TimelineStep &Last = Steps.back();
    const bool AreAccesses =
        (Last.reads() || Last.writes()) && (Step.reads() || Step.writes());
    if (Last.IsOnDevice == Step.IsOnDevice && Last.By == Step.By &&
        (AreAccesses || Last.Does == Step.Does)) {
      if (Last.Does != Step.Does)
        Last.Does = TimelineStep::ReadWrite;
      if (Step.Crosses != TimelineStep::Stays &&
          (Last.Crosses == TimelineStep::Stays || Last.IsSlight))
        std::tie(Last.Crosses, Last.IsSlight) =
            std::pair(Step.Crosses, Step.IsSlight);
      return;
    }
  }
  Steps.push_back(std::move(Step));
}

static TimelineStep::Action actionOf(const BufferUse &U) {
  if (U.K == BufferUse::Allocate || U.K == BufferUse::Free)
    return U.K == BufferUse::Free ? TimelineStep::Free : TimelineStep::Allocate;
  if (!writes(U.How))
    return TimelineStep::Read;
  return U.ReadsFirst ? TimelineStep::ReadWrite : TimelineStep::Write;
}

void Tracer::addUse(const BufferUse &U, const ContextPoint &When) {
  const bool IsAccess = U.K == BufferUse::Touch || U.K == BufferUse::Device;
  if (IsAccess && U.How == Mode::None)
    return;
  // A helper's touches show at its call, which tells them apart.
  const Op &Shown = U.K == BufferUse::Touch || !U.Source->Loc
                        ? *When.At.Operation
                        : *U.Source;
  for (const BufferId Buffer : buffersAt(U.Buffers, U.Root, When)) {
    const Memory Space = Prog.Variables[Buffer].Space;
    TimelineStep Step{
        .Loc = Shown.Loc ? Shown.Loc : Facts.Pointers.locate(When.At),
        .IsOnDevice = U.IsKernel || Space == Memory::Device ||
                      (U.K == BufferUse::Device && Space == Memory::Managed),
        .Does = actionOf(U),
        .By = actorOf(Shown, When.At.In)};
    if (const auto *Copy = U.Source->as<Transfer>()) {
      Step.Crosses = directionOf(*Copy);
    } else if (U.IsKernel && Space == Memory::Pinned) {
      Step.Crosses =
          writes(U.How) ? TimelineStep::ToHost : TimelineStep::ToDevice;
    } else if (IsAccess) {
      if (U.K == BufferUse::Touch)
        MetHost.set(Buffer);
      auto Faults = movesAt(Buffer, U.Source, When);
      // Pages that the host has never used are made on the device.
      erase_if(Faults, [&](const PageMove *Move) {
        return Move->IsToDevice != Step.IsOnDevice || !MetHost.test(Buffer);
      });
      if (!Faults.empty()) {
        Step.Crosses =
            Step.IsOnDevice ? TimelineStep::ToDevice : TimelineStep::ToHost;
        Step.IsSlight =
            all_of(Faults, [](const PageMove *Move) { return Move->IsSlight; });
      }
    }
    add(Buffer, std::move(Step));
  }
}

void Tracer::addPrefetch(const Hint &H, const ContextPoint &When) {
  const Op &O = *When.At.Operation;
  for (const BufferId Buffer :
       buffersAt(Facts.Pointers.buffers(H.Pointer), H.Pointer, When))
    for (const PageMove *Move : movesAt(Buffer, &O, When))
      add(Buffer,
          {Facts.Pointers.locate(When.At), Move->IsToDevice,
           TimelineStep::Prefetch, H.Name,
           Move->IsToDevice ? TimelineStep::ToDevice : TimelineStep::ToHost});
}

/// Walks the callees, if they are the user's and have steps of their own.
bool Tracer::enter(const ContextPoint &When) {
  const Op &O = *When.At.Operation;
  const ArrayRef<FunctionId> Callees = Facts.Pointers.callees(O);
  if (!O.as<Call>() || !Steers.in(O) || Entries >= MaxEntries ||
      any_of(Callees, [&](FunctionId F) {
        return When.isIn(F) || !Prog.Functions[F].Text;
      }))
    return false;
  ++Entries;
  for (const FunctionId Callee : Callees)
    walk(Callee, Prog.Functions[Callee].Body, Facts.Values.keep(When));
  return true;
}

void Tracer::walk(FunctionId In, const Stmt &S, const ContextPoint *Caller) {
  const bool OnlyComputes = !Steers.in(S);
  Group += !IsInGroup;
  const SaveAndRestore Grouped(IsInGroup, OnlyComputes);
  const SaveAndRestore Outer(Loop);
  for (const Op &O : S.Ops) {
    const ContextPoint When{{In, &S, &O}, Caller};
    Group += Steers.in(O);
    if (const Hint *H = prefetchIn(O))
      addPrefetch(*H, When);
    else if (!enter(When))
      for (const BufferUse &U : Facts.Uses.of(O))
        addUse(U, When);
  }
  auto Order = to_vector(seq(S.Children.size()));
  if (S.K == Stmt::Loop && S.Repeats != Stmt::TestFirst)
    Order = {Stmt::Init, Stmt::Body, Stmt::Step, Stmt::Test};
  for (const size_t Index : Order) {
    if (S.isLoop() && Index != Stmt::Init && !OnlyComputes && !Loop) {
      Loop = S.Text ? S.Text.Range.begin() : Prog.Functions[In].Text.begin();
      MetHost |= buffersOf(Facts.Uses.all(S), BufferUse::Touch);
    }
    walk(In, S.Children[Index], Caller);
  }
}

Timelines Tracer::run() {
  for (const Root &R : Facts.Pointers.roots())
    if (R.K != Root::Unreached && Facts.Pointers.callers(R.F).empty())
      walk(R.F, Prog.Functions[R.F].Body, nullptr);
  return std::move(Out);
}

Timelines traceBuffers(Analysis &Facts) { return Tracer(Facts).run(); }

} // namespace memshift
