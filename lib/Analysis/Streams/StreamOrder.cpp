//===- StreamOrder.cpp - What running work is ordered with ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/StreamOrder.h"
#include "Api/Api.h"
#include "Api/Effects.h"

using namespace llvm;

namespace memshift {

SmallVector<PathFacts *> Running::paths() {
  SmallVector<PathFacts *> All{&Path};
  for (JobState &P : make_second_range(Jobs))
    All.push_back(&P.Path);
  return All;
}

void Running::keepIf(function_ref<bool(PathFacts &)> Narrow) {
  // Jobs that were started together have the same facts.
  PathFacts Before = Path;
  bool Holds = Narrow(Path);
  PathFacts After = Path;
  for (auto Next = Jobs.begin(); Next != Jobs.end();) {
    if (Next->second.Path != Before) {
      After = Before = Next->second.Path;
      Holds = Narrow(After);
    }
    Next->second.Path = After;
    Next = Holds ? std::next(Next) : Jobs.erase(Next);
  }
}

void Running::join(const Running &Other) {
  for (const auto &[Id, Theirs] : Other.Jobs) {
    const auto [Entry, IsNew] = Jobs.try_emplace(Id, Theirs);
    if (IsNew)
      continue;
    JobState &Ours = Entry->second;
    Ours.Streams |= Theirs.Streams;
    Ours.Events |= Theirs.Events;
    Ours.Path.join(Theirs.Path);
    if (!Ours.Bypass)
      Ours.Bypass = Theirs.Bypass;
    if (Ours.Device != Theirs.Device)
      Ours.Device.reset();
    Ours.SpansDevices |= Theirs.SpansDevices;
    Ours.IsOfEarlierTurn |= Theirs.IsOfEarlierTurn;
    Ours.Met |= Theirs.Met;
  }
  Path.join(Other.Path);
  if (Device != Other.Device)
    Device.reset();
  if (DeviceOfTurn != Other.DeviceOfTurn)
    DeviceOfTurn = nullptr;
  IsCapturing |= Other.IsCapturing;
  HasCallback |= Other.HasCallback;
  HasDeviceScalars &= Other.HasDeviceScalars;
}

StringRef calleeOf(const Op &O) {
  const auto *Called = O.as<Event>();
  if (!Called)
    return "";
  return Called->Name.empty() ? Called->LibraryName : Called->Name;
}

bool isMessage(const Op &O) { return calleeOf(O).starts_with("MPI_"); }

static bool setsScalarSide(const Op &O) {
  return calleeOf(O).contains("blasSetPointerMode");
}

/// As `syncAll`, `Kokkos::fence` and `pthread_cond_wait` do.
static bool soundsLikeWait(StringRef Name) {
  const std::string Lower = Name.lower();
  for (size_t At = 0; (At = Lower.find("sync", At)) != std::string::npos; ++At)
    if (At == 0 || Lower[At - 1] != 'a')
      return true;
  return any_of(
      std::array{"wait", "fence", "finish", "barrier"},
      [&](StringRef Word) { return StringRef(Lower).contains(Word); });
}

StreamOrder::StreamOrder(Analysis &Facts) : Facts(Facts) {
  Facts.forEach<Allocate>([&](const Site &, const Allocate &A) {
    if (StringRef(A.Name).ends_with("Async"))
      Pooled.set(A.Object);
  });
  Facts.forEach<Assign>([&](const Site &, const Assign &A) {
    if (A.Target->K == Expr::Field)
      SetFields.insert(A.Target->Value);
  });
  RegistersHostMemory = Facts.hasOp(
      [](const Op &O) { return calleeOf(O).contains("HostRegister"); });
}

/// If the stream of the operation at When is spelled as a getter's call, as in
/// `queue.get()`, gives what that returns, and sets Inside to where it does.
const Expr *StreamOrder::returnedStream(const ContextPoint &When,
                                        ContextPoint &Inside) {
  const Stream &On = *When.At.Operation->stream();
  if (!On.Value || On.Value->K != Expr::Unknown || !On.Text)
    return nullptr;
  for (const Op &O : reverse(When.At.Statement->Ops)) {
    const ArrayRef<FunctionId> Callees = Facts.Pointers.callees(O);
    if (!O.as<Call>() || Callees.size() != 1 || !On.Text.Range.contains(O.Loc))
      continue;
    const Stmt *Body = &Facts.Prog.Functions[Callees.front()].Body;
    while (Body->K == Stmt::Block && Body->Children.size() == 1)
      Body = &Body->Children.front();
    Inside = {
        {Callees.front(), Body},
        Facts.Values.keep({{When.At.In, When.At.Statement, &O}, When.Caller})};
    return Body->Returned;
  }
  return nullptr;
}

HandleId StreamOrder::streamOf(const ContextPoint &When) {
  ContextPoint Inside;
  if (const Expr *Returned = returnedStream(When, Inside))
    return Named.of(Returned, Inside);
  const Expr *Handle = When.At.Operation->stream()->Value;
  // A library's handle has a field for its stream, which a SetStream assigns.
  const bool IsNeverSet =
      When.At.Operation->as<LibraryCall>() && Handle &&
      Handle->K == Expr::Load && Handle->base()->K == Expr::Field &&
      !SetFields.contains(Handle->base()->Value) &&
      Handle->base()->Text.empty() && !Facts.Pointers.hasOtherFiles();
  return Named.of(IsNeverSet ? nullptr : Handle, When);
}

bool StreamOrder::mayWait(const Op &O) const {
  return syncEffectOf(O).May != SyncEffect::Nothing ||
         (O.as<Call>() && Facts.Pointers.callees(O).empty()) ||
         (O.is(Event::Other) && soundsLikeWait(calleeOf(O)));
}

bool StreamOrder::setsMode(const Op &O) const {
  return O.is(Event::BeginCapture) || O.is(Event::EndCapture) ||
         (O.is(Event::SetDevice) && Facts.SwitchesDevice) ||
         setsScalarSide(O) ||
         api::sideEffectOf(O) == api::SideEffect::QueuesCallback;
}

bool StreamOrder::isFromPool(const Expr *Pointer) const {
  return Facts.Pointers.objects(Pointer).intersects(Pooled) &&
         all_of(Facts.Pointers.targets(Pointer), [&](CellId Cell) {
           return !Facts.Pointers.variableOf(Cell) ||
                  Pooled.test(Facts.Pointers.objectOf(Cell));
         });
}

bool StreamOrder::isWithinDevice(const Transfer &Copy) const {
  const bool SaysSo = Copy.Direction &&
                      constantValue(Copy.Direction) == Transfer::DeviceToDevice;
  return (SaysSo || Copy.Operands.size() == 2 || Copy.Filler) &&
         all_of(Copy.Operands, [&](const Operand &End) {
           const std::optional<Memory> Space =
               Facts.Pointers.spaceOf(End.Pointer);
           return Space ? Space == Memory::Device : SaysSo;
         });
}

bool StreamOrder::isAsynchronous(const Op &O, const Running &Now) const {
  if (const auto *Work = O.as<LibraryCall>())
    return !Work->Blocks || (Now.HasDeviceScalars && Work->On.Value &&
                             api::libraryOf(Work->Name) == "blas");
  const auto *Copy = O.as<Transfer>();
  if (!Copy)
    return O.as<Launch>() != nullptr;
  auto IsOnHost = [&](const Operand &End) {
    return Facts.Pointers.spaceOf(End.Pointer) == Memory::Host;
  };
  if (Copy->Operands.size() == 2 && all_of(Copy->Operands, IsOnHost))
    return false;
  return isWithinDevice(*Copy) || StringRef(Copy->Name).ends_with("Async") ||
         (!Copy->Blocks && Copy->On.Value);
}

bool StreamOrder::isStaged(const Op &O) const {
  const auto *Copy = O.as<Transfer>();
  if (!Copy || !Copy->Blocks || Copy->Operands.size() != 2 ||
      Copy->Text.From != Vendor::Cuda || RegistersHostMemory ||
      Facts.Pointers.spaceOf(Copy->Operands[0].Pointer) != Memory::Device)
    return false;
  const Expr *Source = Copy->Operands[1].Pointer;
  return Facts.Pointers.spaceOf(Source) == Memory::Host &&
         none_of(Facts.Pointers.targets(Source), [&](CellId Cell) {
           const Variable *V = Facts.Pointers.variableOf(Cell);
           return V && V->Space == Memory::Pinned;
         });
}

/// Code that is not seen is taken to wait only if its name says so, or if it is
/// given something to wait for: a stream, an event or memory of the device's.
bool StreamOrder::unseenCallWaits(const ContextPoint &When) {
  const Op &O = *When.At.Operation;
  auto IsDevices = [&](const Expr *Pointer) {
    return any_of(Facts.Pointers.targets(Pointer), [&](CellId Cell) {
      const Variable *V = Facts.Pointers.variableOf(Cell);
      return V && V->Space != Memory::Host;
    });
  };
  const auto *Called = O.as<Call>();
  if (!Called)
    return soundsLikeWait(calleeOf(O)) ||
           any_of(When.At.Statement->Ops, [&](const Op &Other) {
             return Other.as<Escape>() &&
                    IsDevices(Other.as<Escape>()->Pointer);
           });
  return Called->Callee->K != Expr::Function ||
         soundsLikeWait(Facts.Prog.Symbols[Called->Callee->Id].Name) ||
         any_of(Called->Arguments, [&](const Expr *Argument) {
           return IsDevices(Argument) ||
                  !Named.mayBeSame(Named.of(Argument, When),
                                   StreamIdentity::DefaultStream);
         });
}

SyncEffect::Scope StreamOrder::awaitedBy(const ContextPoint &When,
                                         const Running &Now) {
  const Op &O = *When.At.Operation;
  if (!mayWait(O) || isAsynchronous(O, Now) || isMessage(O) ||
      (O.as<Free>() && isFromPool(O.as<Free>()->Pointer)))
    return SyncEffect::Nothing;
  if (O.as<Call>() || (O.as<Event>() && O.as<Event>()->IsOpaque))
    return unseenCallWaits(When) ? SyncEffect::OfDevice : SyncEffect::Nothing;
  // As with `cuStreamWaitEvent`, or `done.wait(lock)` after a callback.
  if (O.is(Event::Other) && !O.as<Event>()->MayWait)
    return Now.HasCallback || O.as<Event>()->MayQueue ? SyncEffect::OfDevice
                                                      : SyncEffect::Nothing;
  if (O.is(Event::Query))
    if (const Expr *Answer = O.text()->Result.Target;
        Answer && Answer->K == Expr::Address &&
        Facts.Prog.Variables[Answer->Id].isAutomatic() &&
        Facts.Prog.Variables[Answer->Id].Reads.empty())
      return SyncEffect::Nothing;
  return syncEffectOf(O).May;
}

/// Whether Stream cannot be idle until the job is done. Each device has a
/// default stream of its own.
bool StreamOrder::isBehind(const JobState &P, HandleId Stream,
                           const Running &Now) const {
  const bool IsDefault = Stream == StreamIdentity::DefaultStream;
  if (IsDefault && Now.isElsewhere(P))
    return false;
  for (const HandleId Own : P.Streams)
    if (Named.mayBeSame(Own, Stream) || (IsDefault && Named.mayBlock(Own)))
      return true;
  return false;
}

bool StreamOrder::isBeforeEvent(const JobState &P, HandleId Event) const {
  for (const HandleId Own : P.Events)
    if (Named.mayBeSame(Own, Event))
      return true;
  return false;
}

bool StreamOrder::precedes(const JobState &P, HandleId Stream,
                           const Running &Now) const {
  return isBehind(P, Stream, Now) ||
         (P.Streams.test(StreamIdentity::DefaultStream) &&
          Named.mayBlock(Stream) && !Now.isElsewhere(P));
}

void StreamOrder::setMode(const ContextPoint &When, Running &Now) {
  const Op &O = *When.At.Operation;
  const Event &E = *O.as<Event>();
  if (E.K == Event::SetDevice) {
    const Expr *Number = Facts.Values.of(E.Value, When);
    Now.Device = constantValue(Number);
    Now.DeviceOfTurn =
        anyPart(Number,
                [](const Expr *Part) { return Part->Stamped == Stamp::Turn; })
            ? &O
            : nullptr;
    for (JobState &P : make_second_range(Now.Jobs))
      P.SpansDevices = false;
  } else if (setsScalarSide(O)) {
    Now.HasDeviceScalars = Facts.Values.constant(E.Value, When) == 1;
  } else if (E.K == Event::Other) {
    Now.HasCallback = true;
  } else {
    Now.IsCapturing = E.K == Event::BeginCapture;
  }
}

void StreamOrder::apply(const ContextPoint &When, Running &Now) {
  const Op &O = *When.At.Operation;
  if (setsMode(O))
    return setMode(When, Now);
  if (Now.Jobs.empty())
    return;
  auto Finish = [&](function_ref<bool(const JobState &)> IsDone) {
    std::erase_if(Now.Jobs,
                  [&](const auto &Entry) { return IsDone(Entry.second); });
  };
  if (calleeOf(O).starts_with("MPI_Wait") ||
      calleeOf(O).starts_with("MPI_Test"))
    return Finish([](const JobState &P) { return P.Streams.empty(); });
  const SyncEffect::Scope Awaited = awaitedBy(When, Now);
  if (Awaited == SyncEffect::OfDevice)
    return Finish(
        [&](const JobState &P) { return !mustWait(O) || !Now.isElsewhere(P); });
  const bool Queues = queuesWork(O) || O.as<Hint>();
  if (!Queues && Awaited == SyncEffect::Nothing)
    return;

  const HandleId Stream = streamOf(When);
  const HandleId Marker =
      Named.of(O.as<Event>() ? O.as<Event>()->Value : nullptr, When);
  for (JobState &P : make_second_range(Now.Jobs)) {
    if (Queues && precedes(P, Stream, Now)) {
      P.Streams.set(Stream);
      if (O.is(Event::RecordEvent))
        P.Events.set(Marker);
    }
    // An event may lead to another device.
    if (O.is(Event::StreamWaitsForEvent) && isBeforeEvent(P, Marker)) {
      P.Streams.set(Stream);
      P.Device.reset();
      P.SpansDevices = false;
    }
  }
  if (Awaited != SyncEffect::Nothing)
    Finish([&](const JobState &P) {
      return Awaited == SyncEffect::OfEvent ? isBeforeEvent(P, Marker)
                                            : isBehind(P, Stream, Now);
    });
}

} // namespace memshift
