//===- ConcurrentAccess.cpp - Host accesses that meet running device work -===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/ConcurrentAccess.h"
#include "Analysis/Dataflow/Flow.h"
#include "Analysis/Streams/MissingSync.h"
#include "Analysis/Streams/SyncEffect.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {
namespace {

/// The device work that may be running.
struct Pending {
  BufferSet Used;
  BufferSet Written;
  /// Used with volatile or atomic accesses.
  BufferSet Watched;
  /// Used with volatile accesses. Only a wait that surely covers the kernel
  /// clears this.
  BufferSet Polled;
  /// See capturesAfter.
  uint8_t Captures = 0;

  void join(const Pending &Other) {
    Used |= Other.Used;
    Written |= Other.Written;
    Watched |= Other.Watched;
    Polled |= Other.Polled;
    Captures = std::max(Captures, Other.Captures);
  }
  bool operator==(const Pending &) const = default;
};

bool affectsOrder(const Op &O) {
  return mustWait(O) || O.as<Launch>() || O.as<LibraryCall>() ||
         O.as<Transfer>() || O.is(Event::Query) || O.is(Event::BeginCapture) ||
         O.is(Event::EndCapture);
}

class RaceFinder : public Flow<Pending> {
public:
  explicit RaceFinder(Analysis &Facts)
      : Flow(Facts.Prog, Facts.Pointers), Facts(Facts) {
    Facts.forEach<Launch>([&](const Site &At, const Launch &L) {
      if (!L.On.IsDefault)
        OnOtherStreams |=
            buffersOf(Facts.Uses.of(*At.Operation), BufferUse::Device);
    });
  }

  std::vector<Race> find() {
    for (const Root &Start : Pointers.roots())
      run(Start.F, {});
    for (const MissingWait &Missing : findMissingWaits(Facts))
      if (Missing.K == MissingWait::HostAccess)
        Races[{Pointers.locate(Missing.At), Missing.IsSameMemory
                                                ? Race::MissingWait
                                                : Race::PossibleMissingWait}] |=
            Missing.Buffers;
    std::vector<Race> Sorted;
    Sorted.reserve(Races.size());
    for (const auto &[Key, Buffers] : Races)
      Sorted.push_back({Key.second, Buffers, Key.first});
    return Sorted;
  }

private:
  void report(Race::Kind K, const BufferSet &Buffers, const BufferUse &U) {
    if (!Buffers.empty())
      Races[{Current && Current->Loc ? Current->Loc : U.Source->Loc, K}] |=
          Buffers;
  }

  bool matters(const Stmt &Loop) override {
    return !Facts.Uses.all(Loop).empty() || Orders.in(Loop);
  }

  /// A loop that reads one place over and over, and never waits, polls it.
  void before(const Stmt &S, Pending &Now) override {
    if (!S.isLoop() || S.Counter || Now.Written.empty())
      return;
    const bool DoesMore = anyStmt(S, [&](const Stmt &Part) {
      return any_of(Part.Ops, [&](const Op &O) {
        return !O.is(Event::Query) && Orders.in(O);
      });
    });
    if (!DoesMore)
      for (const BufferUse &U : Facts.Uses.all(S))
        if (U.K == BufferUse::Touch && U.Part && U.Part->Count.literal())
          report(Race::Polling, U.Buffers & Now.Written, U);
  }

  /// A loop that waits for each device or stream is taken to make a turn.
  void after(const Stmt &S, Pending &Now) override {
    if (S.isLoop() && buffersOf(Facts.Uses.all(S), BufferUse::Device).empty() &&
        Waits.in(S))
      Now = {.Polled = Now.Polled, .Captures = Now.Captures};
  }

  void touch(const BufferUse &U, const Pending &Now) {
    const BufferSet Met = U.Buffers & (writes(U.How) ? Now.Used : Now.Written);
    if (writes(U.How))
      report(Race::Polling, U.Buffers & Now.Polled, U);
    if (U.Order != Access::Plain)
      report(Race::Polling, Met | (U.Buffers & OnOtherStreams), U);
    else if (writes(U.How) && Met.intersects(Now.Watched))
      report(Race::Polling, Met, U);
  }

  bool isRecordable(const Op &O) const {
    const auto *Moved = O.as<Transfer>();
    return O.as<Launch>() ||
           (Moved &&
            is_contained({"MemcpyAsync", "MemsetAsync"}, Moved->Name) &&
            all_of(Moved->Operands, [&](const Operand &End) {
              return Facts.Pointers.filled(Facts.Pointers.targets(End.Pointer))
                  .empty();
            }));
  }

  /// Whether the block of the work at At waits for U's stream before the host
  /// touches U's buffers or goes elsewhere.
  bool isAwaited(const Site &At, const BufferUse &U) const {
    const Stmt *Block = Facts.Values.parentOf(*At.Statement);
    if (!U.Queue || !Block || Block->K != Stmt::Block)
      return false;
    auto Awaits = [&](const Op &O) {
      return O.is(Event::WaitForStream) &&
             keyOf(O.stream()->Value) == keyOf(U.Queue);
    };
    for (const Stmt &Next :
         ArrayRef(At.Statement, &Block->Children.back() + 1)) {
      if (buffersOf(Facts.Uses.all(Next), BufferUse::Touch)
              .intersects(U.Buffers) ||
          !Facts.Mods.isInvariant(U.Queue, Facts.Mods.in(Next)))
        return false;
      if (&Next != At.Statement && mustRun(Next, Awaits))
        return true;
      if (mayLeave(Next) || Facts.Uses.mayBeCutShort(Next))
        return false;
    }
    return false;
  }

  bool step(const Site &At, Pending &Now) override {
    const Op &O = *At.Operation;
    if (O.as<Call>() && Orders.in(O))
      return true;
    const SaveAndRestore Applying(Current, &O);
    for (const BufferUse &U : Facts.Uses.of(O)) {
      if (Now.Captures != 0)
        report(isRecordable(O) ? Race::Recorded : Race::Captured, U.Buffers, U);
      if (U.K == BufferUse::Touch) {
        touch(U, Now);
      } else if (U.K != BufferUse::Device) {
        for (BufferSet *Set :
             {&Now.Used, &Now.Written, &Now.Watched, &Now.Polled})
          Set->intersectWithComplement(U.Buffers);
      } else if (U.How != Mode::None && (U.IsKernel || U.Queue)) {
        Now.Used |= U.Buffers;
        if (writes(U.How))
          Now.Written |= U.Buffers;
        if (U.Order != Access::Plain)
          Now.Watched |= U.Buffers;
        if (U.Order == Access::Volatile && !isAwaited(At, U))
          Now.Polled |= U.Buffers;
      }
    }
    if (mustWait(O) || O.is(Event::Query))
      Now = {.Polled = Now.Polled, .Captures = Now.Captures};
    const SyncEffect::Scope Awaited = syncEffectOf(O).Must;
    if (Awaited == SyncEffect::OfDevice)
      Now.Polled.clear();
    else if (Awaited == SyncEffect::OfStream && O.stream()->IsDefault)
      Now.Polled &= OnOtherStreams;
    Now.Captures = capturesAfter(O, Now.Captures);
    return false;
  }

  Analysis &Facts;
  /// The operation that is being applied.
  const Op *Current = nullptr;
  BufferSet OnOtherStreams;
  const MayExecute Orders{Pointers, affectsOrder};
  const MayExecute Waits{Pointers, mustWait};
  std::map<std::pair<Location, Race::Kind>, BufferSet> Races;
};

} // namespace

std::vector<Race> findRaces(Analysis &Facts) {
  const TimeTraceScope Timed("ConcurrentAccess");
  return RaceFinder(Facts).find();
}

} // namespace memshift
