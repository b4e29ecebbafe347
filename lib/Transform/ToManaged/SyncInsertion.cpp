//===- SyncInsertion.cpp - The waits that managed memory needs ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/SyncInsertion.h"
#include "Analysis/Dataflow/SoundFlow.h"
#include "Analysis/Streams/StreamIdentity.h"
#include "Analysis/Streams/SyncEffect.h"
#include "Api/Effects.h"
#include "Edit/Layout.h"
#include "Transform/Configurations/OtherCode.h"
#include "Transform/ToManaged/Downloads.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {
namespace {

constexpr HandleId DefaultStream = StreamIdentity::DefaultStream;
constexpr HandleId AnyHandle = StreamIdentity::AnyHandle;
constexpr HandleId ForeignStream = StreamIdentity::ForeignStream;

struct Busy {
  /// The streams that may have work.
  std::set<HandleId> Working;
  /// Some of that work may hold up the default stream, under whatever id.
  bool MayHoldDefault = false;
  /// The stream of each event that no work follows. Only a wait for such an
  /// event lets the host touch managed memory on those devices.
  std::map<HandleId, HandleId> Marks;
  /// An event may have been recorded that has not happened yet.
  bool MayAwaitEvent = false;
  /// The event that was recorded last, if all paths agree.
  HandleId LastEvent = AnyHandle;
  /// The removed calls that would have waited for nothing but such an event.
  /// They get their wait only if the program looks at an event before the next.
  std::set<const Op *> Deferred;
  /// The work may be on a device that is no longer the current one.
  bool MayBeElsewhere = false;
  /// See capturesAfter.
  uint8_t Captures = 0;
  /// A wait would flush a kernel's output sooner, or before HIP 7 clear a
  /// launch's error.
  bool MayPrint = false;
  bool MayHoldError = false;
  /// A kernel may have failed, and no status that shows it has been checked.
  bool MayHaveFailed = false;
  /// The buffers with a fill or a copy on the device since a kernel that
  /// prints. Such a call may wait once they are managed.
  BufferSet MayFlush;
  const ContextPoint *Call = nullptr;

  void join(const Busy &Other) {
    Working.insert(Other.Working.begin(), Other.Working.end());
    std::erase_if(Marks, [&](const auto &Mark) {
      const auto Found = Other.Marks.find(Mark.first);
      return Found == Other.Marks.end() || Found->second != Mark.second;
    });
    MayHoldDefault |= Other.MayHoldDefault;
    MayAwaitEvent |= Other.MayAwaitEvent;
    if (LastEvent != Other.LastEvent)
      LastEvent = AnyHandle;
    MayFlush |= Other.MayFlush;
    Deferred.insert(Other.Deferred.begin(), Other.Deferred.end());
    MayBeElsewhere |= Other.MayBeElsewhere;
    Captures = std::max(Captures, Other.Captures);
    MayPrint |= Other.MayPrint;
    MayHaveFailed |= Other.MayHaveFailed;
    MayHoldError |= Other.MayHoldError;
  }
  void drain() {
    Working.clear();
    MayHoldDefault = false;
    MayAwaitEvent = false;
    Deferred.clear();
    MayFlush.clear();
  }
  bool operator==(const Busy &) const = default;
};

class WaitPlacer : public SoundFlow<Busy> {
public:
  WaitPlacer(Analysis &Facts, SoundValueNumbering &Proven,
             const Conversion &Planned)
      : SoundFlow(Facts, Proven), Planned(Planned) {}

  PlacedWaits find();

private:
  bool follows(const Op &Call, const Busy &) override {
    return Orders.in(Call);
  }
  void giveUp(const Site &At, Busy &Now) override;
  void transfer(const Site &At, Busy &Now) override;
  void arrive(const Stmt &S, Busy &Now) override;
  void expire(Busy &Now, ValueFilter IsRenewed) override;
  void depart(const Stmt &S, Busy &Now) override;
  bool matters(const Stmt &Loop) override {
    return Orders.in(Loop) || !touched(Facts.Uses.all(Loop)).empty();
  }

  bool queues(const Op &O) const;
  bool queuesOutput(const Op &O) {
    return O.as<Launch>() ? Prints.in(O) : Pointers.callsUnseenCode(O);
  }
  bool orders(const Op &O) const;
  BufferSet touched(const UseList &Uses) const;
  HandleId handleAt(const Expr *Handle, const Site &At);
  void waitFor(HandleId Queue, Busy &Now) const;
  void keepCopy(const Site &At, Busy &Now);
  bool mayBeOnDefault(const Site &At);
  bool linksStreams(const Site &At, const Busy &Now);
  void dropCall(const Site &At, Busy &Now);
  void order(const Site &At, Busy &Now);
  void waitForEvent(HandleId Key, Busy &Now) const;
  void checkOutputOrder(Location Loc, const Busy &Now);
  bool isAwaitedSoon(const Stmt &S, const Op &Copy);
  void fail(const BufferSet &Buffers, Location Loc, StringRef Reason) {
    if (!Buffers.empty())
      Out.Failures.push_back({Buffers, {Loc, Reason.str()}});
  }

  const Conversion &Planned;
  const bool AsksHipForErrors =
      Prog.ApiVendor == Vendor::Hip &&
      Facts.hasOp([](const Op &O) { return O.is(Event::GetLastError); });
  /// Such a build may record its events anywhere, so each copy leaves its wait.
  const bool OtherBuildLooksAtEvents = otherBuildLooksAtEvents(Facts);
  MayExecute Prints{Facts.Pointers, [this](const Op &O) {
                      return printsOnDevice(Pointers, O, ForeignCode::MayPrint);
                    }};
  MayExecute MayWriteOutput{Facts.Pointers, [this](const Op &O) {
                              if (!O.is(Event::Other))
                                return Pointers.callsUnseenCode(O);
                              const StringRef Name = O.as<Event>()->Name;
                              return !Name.starts_with("cuda") &&
                                     !Name.starts_with("hip");
                            }};
  PlacedWaits Out;
  MayExecute Orders{Facts.Pointers, [this](const Op &O) { return orders(O); }};
  std::set<const Stmt *> Followed;
  /// The functions that a stream may call back, which must not call CUDA.
  FunctionSet InCallback;
  StreamIdentity Handles{Facts, Values};
};

} // namespace

static void addOnce(std::vector<Site> &List, const Site &At) {
  if (none_of(List, [&](const Site &Known) {
        return Known.Statement == At.Statement;
      }))
    List.push_back(At);
}

static bool isBlockingCopy(const Op &O) {
  return O.as<Transfer>() && O.as<Transfer>()->Blocks;
}

bool WaitPlacer::queues(const Op &O) const {
  return O.as<Launch>() || O.as<LibraryCall>() || O.as<Transfer>() ||
         (O.as<Event>() && O.as<Event>()->MayQueue) ||
         (O.as<Call>() && Pointers.callees(O).empty() && O.Loc);
}

bool WaitPlacer::orders(const Op &O) const {
  return queues(O) || mustWait(O) || looksAtEvents(O) ||
         Planned.Removed.contains(&O) || O.is(Event::RecordEvent) ||
         O.is(Event::StreamWaitsForEvent) || O.is(Event::SetDevice) ||
         O.is(Event::BeginCapture) || O.is(Event::EndCapture) ||
         (AsksHipForErrors && (O.is(Event::GetLastError) || O.as<Allocate>()));
}

BufferSet WaitPlacer::touched(const UseList &Uses) const {
  BufferSet Found = buffersOf(Uses, BufferUse::Touch);
  // Zeros are written by the host, and its free does not wait.
  for (const BufferUse &U : Uses)
    if (U.K == BufferUse::Allocate
            ? U.Source->as<Allocate>() && U.Source->as<Allocate>()->IsZeroed
            : U.K == BufferUse::Free && U.Source->as<Free>() &&
                  U.Source->as<Free>()->Takes == Memory::Host &&
                  !Planned.Removed.contains(U.Source))
      Found |= U.Buffers;
  return Found & Planned.Managed;
}

HandleId WaitPlacer::handleAt(const Expr *Handle, const Site &At) {
  const HandleId Id = Handles.of(Handle, pointOf(At));
  return Handles.isUnique(Id) ? Id : AnyHandle;
}

void WaitPlacer::waitFor(HandleId Queue, Busy &Now) const {
  if (Now.MayBeElsewhere || Queue == AnyHandle)
    return;
  if (Queue == DefaultStream && Facts.defaultStreamOrdersAll())
    Now.drain();
  Now.Working.erase(Queue);
  Now.MayHoldDefault &= Queue != DefaultStream && !Now.Working.empty();
}

/// Whether a later statement waits before the host could notice that Copy has
/// not.
bool WaitPlacer::isAwaitedSoon(const Stmt &S, const Op &Copy) {
  const Stmt *Block = Values.parentOf(S);
  if (!Block || Block->K != Stmt::Block)
    return false;
  auto IsHosts = [&](const Operand &End) {
    return Pointers.spaceOf(End.Pointer) != Memory::Device;
  };
  const bool IsDownload = any_of(Copy.operands(), [&](const Operand &End) {
    return writes(End.How) && IsHosts(End);
  });
  const CellSet Sources = hostEndsOf(Facts, Copy);
  const bool IsExposed =
      any_of(Sources, [&](CellId Cell) { return Pointers.isVolatile(Cell); });
  for (const Stmt &Next :
       ArrayRef(Block->Children).drop_front(&S - Block->Children.data() + 1)) {
    auto Surely = [&](function_ref<bool(const Op &)> Predicate) {
      return (Next.K == Stmt::Simple || Next.IsMacro) &&
             mustRun(Next, Predicate);
    };
    // The next download gets a wait of its own, which covers Copy too.
    const bool IsNextCopy = Surely([&](const Op &O) {
      return isBlockingCopy(O) && !Planned.Removed.contains(&O) &&
             buffersOf(Facts.Uses.of(O), BufferUse::Device)
                 .intersects(Planned.Managed) &&
             any_of(O.as<Transfer>()->Operands, [&](const Operand &End) {
               return writes(End.How) && IsHosts(End);
             });
    });
    // Unlike mayOvertake, this counts the writes of copies and of any library.
    const bool Disturbs =
        Facts.Mods.changes(Facts.Mods.in(Next), Sources) ||
        (IsExposed && Facts.mayRun(Next, [&](const Op &O) {
          return O.is(Event::Other) || (O.as<Call>() && queues(O));
        }));
    if (mayOvertake(Facts, Next, Copy) || isOptional(Next) ||
        hidesCodeUpTo(Facts, Next))
      return false;
    if (Surely([](const Op &O) { return O.is(Event::WaitForDevice); }) ||
        (IsNextCopy && IsDownload && !Disturbs))
      return true;
    if (IsDownload || !Facts.defaultStreamOrdersAll() || mayLeave(Next) ||
        mayEnter(Next))
      return false;
    if (IsNextCopy || Surely([&](const Op &O) {
          return isBlockingCopy(O) && Planned.Removed.contains(&O);
        }))
      return true;
    if (Disturbs ||
        Facts.mayRun(Next,
                     [&](const Op &O) {
                       return O.as<Free>() || O.is(Event::SetDevice) ||
                              (O.is(Event::Throw) &&
                               Pointers.mayBeCaught(current()));
                     }) ||
        (Next.K == Stmt::Simple && !Next.Text))
      return false;
  }
  return false;
}

void WaitPlacer::keepCopy(const Site &At, Busy &Now) {
  const Op &O = *At.Operation;
  const Transfer &Copy = *O.as<Transfer>();
  const BufferSet Managed =
      buffersOf(Facts.Uses.of(O), BufferUse::Device) & Planned.Managed;
  const bool IsWithinDevice =
      Copy.Operands.size() == 2 &&
      all_of(Copy.Operands, [&](const Operand &End) {
        return Pointers.spaceOf(End.Pointer) == Memory::Device;
      });

  // Only a copy with an end on the host is sure to wait.
  if (Copy.Blocks && Managed.empty() &&
      any_of(Copy.Operands, [&](const Operand &End) {
        return Pointers.spaceOf(End.Pointer) == Memory::Host;
      }))
    return waitFor(DefaultStream, Now);
  Now.Working.insert(handleAt(Copy.On.Value, At));
  Now.Marks.clear();
  if (Now.MayPrint && !StringRef(Copy.Name).ends_with("Async") &&
      (!Copy.Blocks || IsWithinDevice))
    Now.MayFlush |= Managed;
  if (!Copy.Blocks || IsWithinDevice || Managed.empty())
    return;

  const Stmt *Holder = At.Statement;
  while (Holder && !(Holder->Text && Holder->Text.In == Spelling::File))
    Holder = Values.parentOf(*Holder);
  if (!Holder || !Prog.Functions[At.In].isEditable() ||
      !fallsThrough(Facts, *Holder, At) || overtakesItsCopy(Facts, *Holder, O))
    return fail(
        Managed, Pointers.locate(At),
        "has a copy here that no wait can follow, and would not wait itself");
  if (!isAwaitedSoon(*Holder, O)) {
    addOnce(Out.After, {At.In, Holder, &O});
    Followed.insert(Holder);
  }
}

void WaitPlacer::checkOutputOrder(Location Loc, const Busy &Now) {
  if (!Now.Working.empty())
    fail(Now.MayFlush, Loc,
         "has a fill or a copy that may come to wait, and so put a kernel's "
         "output ahead of what is written here");
}

void WaitPlacer::arrive(const Stmt &S, Busy &Now) {
  if (!Now.MayFlush.empty() && S.isLoop() && !Orders.in(S) &&
      MayWriteOutput.in(S))
    checkOutputOrder(S.Text.Range.begin(), Now);
  if (Now.Working.empty() || !S.Text || InCallback.test(current()) ||
      !Prog.Functions[current()].isEditable() || mayEnter(S))
    return;
  BufferSet Touched;
  if ((S.isLoop() || S.IsMacro) && !Orders.in(S))
    Touched = touched(Facts.Uses.all(S));
  for (const Op &O : S.Ops) {
    if (Orders.in(O))
      break;
    Touched |= touched(Facts.Uses.of(O));
  }
  if (Touched.empty() || Now.Captures != 0 || Now.MayBeElsewhere ||
      Now.MayPrint || Now.MayHoldError)
    return;
  addOnce(Out.Before, {current(), &S});
  Now.drain();
}

void WaitPlacer::expire(Busy &Now, ValueFilter IsRenewed) {
  auto IsGone = [&](HandleId Id) {
    const Expr *Value = Handles.valueOf(Id);
    return Value && IsRenewed(Value);
  };
  if (std::erase_if(Now.Working, IsGone) > 0)
    Now.Working.insert(AnyHandle);
  std::erase_if(Now.Marks, [&](const auto &Mark) {
    return IsGone(Mark.first) || IsGone(Mark.second);
  });
}

void WaitPlacer::depart(const Stmt &S, Busy &Now) {
  if (Followed.contains(&S))
    waitFor(DefaultStream, Now);
}

/// No wait is placed inside the call, so all that would need one is refused.
void WaitPlacer::giveUp(const Site &At, Busy &Now) {
  const UseList &Uses = Facts.Uses.of(*At.Operation);
  BufferSet Lost = touched(Uses);
  for (const FunctionId F : Pointers.closure(Pointers.callees(*At.Operation)))
    forEachStmt(Prog.Functions[F].Body, [&](const Stmt &S) {
      for (const Op &O : S.Ops) {
        if (Planned.Removed.contains(&O))
          Out.InPlaceOf.insert(&O);
        else if (Busy Unknown{{AnyHandle}}; O.as<Transfer>())
          keepCopy({F, &S, &O}, Unknown);
        if (looksAtEvents(O))
          Out.InPlaceOf.insert(Now.Deferred.begin(), Now.Deferred.end());
        Now.MayPrint |= queuesOutput(O);
        Now.MayHoldError |= O.as<Launch>() && AsksHipForErrors;
        if (O.is(Event::BeginCapture))
          Now.Captures = capturesAfter(O, Now.Captures);
        Now.MayBeElsewhere |= O.is(Event::SetDevice) && Facts.SwitchesDevice;
      }
    });
  fail(Lost, Pointers.locate(At),
       "has a twin that the host uses in a call that cannot be followed");
  Now.Working.insert(AnyHandle);
  Now.MayHoldDefault = true;
  Now.Marks.clear();
}

bool WaitPlacer::mayBeOnDefault(const Site &At) {
  const Stream *On = At.Operation->stream();
  return !On || Handles.mayBeDefault(*On, pointOf(At));
}

/// Even a copy that does not block orders the default stream with the others.
bool WaitPlacer::linksStreams(const Site &At, const Busy &Now) {
  if (!mayBeOnDefault(At))
    return Now.MayHoldDefault;
  const Stream &On = *At.Operation->stream();
  if (Now.Working.empty())
    return On.IsDefault;
  const HandleId Own = handleAt(On.Value, At);
  return Own == AnyHandle || Now.Working != std::set{Own};
}

/// A deleted call leaves a wait in its place if it had something to wait for.
void WaitPlacer::dropCall(const Site &At, Busy &Now) {
  const Op &O = *At.Operation;
  const auto *Freed = O.as<Free>();
  if (Freed && Freed->Takes == Memory::Host)
    return;
  if (!Freed && !O.as<Transfer>()->Blocks && !linksStreams(At, Now))
    return;
  if (Now.Working.empty()) {
    if (!Freed && (OtherBuildLooksAtEvents ||
                   (Now.MayHaveFailed && Planned.Checked.contains(&O))))
      Out.InPlaceOf.insert(&O);
    else if (Now.MayAwaitEvent)
      Now.Deferred.insert(&O);
    return;
  }
  Out.InPlaceOf.insert(&O);
  if (!Freed && !O.as<Transfer>()->Blocks && Now.MayPrint)
    fail(buffersOf(Facts.Uses.of(O), BufferUse::Device), O.Loc,
         "has a copy here that would become a wait, and flush a kernel's "
         "output");
  if (Freed && !Now.MayBeElsewhere)
    Now.drain();
  waitFor(DefaultStream, Now);
}

void WaitPlacer::waitForEvent(HandleId Key, Busy &Now) const {
  const auto Found = Now.Marks.find(Key);
  if (Found == Now.Marks.end())
    return;
  const Busy Before = Now;
  waitFor(Found->second, Now);
  // An event that was recorded after this one may still be to come.
  if (Key != Now.LastEvent) {
    Now.MayAwaitEvent = Before.MayAwaitEvent;
    Now.Deferred = Before.Deferred;
  }
}

/// Applies a wait, a record or the edge of a capture.
void WaitPlacer::order(const Site &At, Busy &Now) {
  const Op &O = *At.Operation;
  const Event &Happened = *O.as<Event>();
  const SyncEffect::Scope Awaited = syncEffectOf(O).Must;
  if (Awaited == SyncEffect::OfDevice) {
    if (!Now.MayBeElsewhere)
      Now.drain();
  } else if (Awaited == SyncEffect::OfStream) {
    waitFor(handleAt(Happened.On.Value, At), Now);
  } else if (O.is(Event::RecordEvent)) {
    Now.MayAwaitEvent = true;
    Now.LastEvent = handleAt(Happened.Value, At);
    // To record an event moves its mark, under whatever id that has.
    const HandleId Recorded = Handles.of(Happened.Value, pointOf(At));
    std::erase_if(Now.Marks, [&](const auto &Mark) {
      return Handles.mayBeSame(Mark.first, Recorded);
    });
    if (Now.LastEvent != AnyHandle)
      Now.Marks[Now.LastEvent] = handleAt(Happened.On.Value, At);
  } else if (Awaited == SyncEffect::OfEvent) {
    waitForEvent(handleAt(Happened.Value, At), Now);
  }
  Now.Captures = capturesAfter(O, Now.Captures);
}

void WaitPlacer::transfer(const Site &At, Busy &Now) {
  const Op &O = *At.Operation;
  if (!Now.Working.empty())
    fail(touched(Facts.Uses.of(O)), Pointers.locate(At),
         "has a twin that the host uses here while the device may be busy, and "
         "no wait can be put");

  if (Now.Working.empty())
    Now.MayFlush.clear();
  if (!Now.MayFlush.empty() && !O.as<Launch>() && MayWriteOutput.in(O))
    checkOutputOrder(Pointers.locate(At), Now);
  if (const auto *Made = O.as<Allocate>();
      Made && Made->Kind == Memory::Host && Now.MayHoldError)
    fail(setOf(Made->Object) & Planned.Managed, Pointers.locate(At),
         "has a twin whose allocation here would clear a launch's error");

  Now.MayPrint = (Now.MayPrint && !Now.Working.empty()) || queuesOutput(O);
  if (O.as<Launch>() ||
      (O.text() && O.text()->From == Vendor::Hip && O.text()->Callee))
    Now.MayHoldError = O.as<Launch>() && AsksHipForErrors;
  const bool IsForeign = Pointers.isOpaque(O) || O.as<Call>();
  if (looksAtEvents(O) || (IsForeign && queues(O)))
    Out.InPlaceOf.insert(Now.Deferred.begin(), Now.Deferred.end());
  if (Facts.maySetDevice(O))
    Now.MayBeElsewhere |= Now.Working.size() > Now.Working.count(ForeignStream);

  // A record or a wait in a stream passes on the work that it follows.
  if (!Planned.Removed.contains(&O) &&
      (queues(O) ||
       (!Now.Working.empty() &&
        (O.is(Event::RecordEvent) || O.is(Event::StreamWaitsForEvent)))))
    Now.MayHoldDefault |= mayBeOnDefault(At);

  if (Planned.Removed.contains(&O)) {
    dropCall(At, Now);
  } else if (O.as<Transfer>()) {
    keepCopy(At, Now);
  } else if (queues(O)) {
    Now.Working.insert(O.as<Launch>() ? handleAt(O.stream()->Value, At)
                       : IsForeign    ? ForeignStream
                                      : AnyHandle);
    Now.Marks.clear();
  } else if (O.as<Event>()) {
    order(At, Now);
  }
  const bool Reports = mustWait(O) || O.is(Event::GetLastError);
  if (O.as<Launch>())
    Now.MayHaveFailed = true;
  else if (Reports && Now.Working.empty() && Planned.Checked.contains(&O))
    Now.MayHaveFailed = false;
}

PlacedWaits WaitPlacer::find() {
  if (Facts.hasOp([](const Op &O) {
        return api::sideEffectOf(O) == api::SideEffect::QueuesCallback;
      }))
    for (const Root &Entry : Pointers.roots())
      if (Entry.K == Root::External &&
          !Facts.mayRun(Entry.F, [&](const Op &O) { return orders(O); }))
        InCallback |= Pointers.closure(Entry.F);
  // What unseen code calls may find the device at work.
  runRoots({}, [](const Busy &) { return Busy{{ForeignStream}}; });
  return std::move(Out);
}

PlacedWaits placeWaits(Analysis &Facts, SoundValueNumbering &Proven,
                       const Conversion &Planned) {
  const TimeTraceScope Timed("SyncInsertion");
  return WaitPlacer(Facts, Proven, Planned).find();
}

} // namespace memshift
