//===- HotLoops.cpp - Prefetches that would be repeated in vain -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pages/HotLoops.h"
#include "Analysis/Streams/SyncEffect.h"

using namespace llvm;

namespace memshift {

static constexpr int64_t FewTurns = 32;

HotLoops::HotLoops(Analysis &Facts)
    : Facts(Facts), Waits(Facts.Pointers, isOrdering) {}

bool HotLoops::hasManyTurns(const Stmt &Loop, const ContextPoint &When) const {
  const std::optional<int64_t> Turns =
      Loop.Counter ? Facts.Values.constant(Loop.Counter->Limit, When)
                   : std::nullopt;
  return Loop.IsParallel ||
         (Loop.isLoop() && Turns.value_or(FewTurns + 1) > FewTurns);
}

bool HotLoops::runsPerElement(const PageNeed &Need, const ContextPoint &When) {
  auto IsInLoop = [&](const Stmt *S, FunctionId In, const ContextPoint *Call) {
    for (; S; S = Facts.Values.parentOf(*S))
      if (hasManyTurns(*S, {{In, S}, Call}) && !Waits.in(*S) &&
          !buffersOf(Facts.Uses.all(*S), BufferUse::Device)
               .intersects(Need.What.Buffers))
        return true;
    return false;
  };
  if (IsInLoop(Facts.Values.parentOf(*Need.At), Need.In, When.Caller))
    return true;
  SmallVector<FunctionId> Work{Need.In};
  for (FunctionSet Seen = setOf(Need.In); !Work.empty();)
    for (const Site &Caller : Facts.Pointers.callers(Work.pop_back_val())) {
      if (IsInLoop(Caller.Statement, Caller.In, nullptr))
        return true;
      if (Seen.test_and_set(Caller.In))
        Work.push_back(Caller.In);
    }
  return false;
}

bool HotLoops::repeats(const ResidentRange &Wanted, const ContextPoint &When) {
  if (Wanted.Part && Wanted.Part->First.anyFactor([&](const Expr *Factor) {
        return Facts.Values.isOfOneTurn(Factor);
      }))
    return false;
  auto IsAround = [&](const Stmt &S) {
    return S.isLoop() && &S != When.At.Statement;
  };
  auto SwitchesDevice = [&](const Stmt &S) {
    return IsAround(S) && SetsDevice.in(S);
  };
  if (Facts.Values.isUnder(&When, SwitchesDevice) ||
      any_of(membersOf(Wanted.Buffers), [&](BufferId Buffer) {
        const auto Home = Homes.find(Buffer);
        return Home != Homes.end() && Home->second != Wanted.Device &&
               Wanted.Device != AnyPlace;
      }))
    OnManyDevices |= Wanted.Buffers;
  return Facts.Values.isUnder(&When, [&](const Stmt &S) {
    return IsAround(S) && !overTurns(Facts, Wanted, &S) &&
           !buffersOf(Facts.Uses.all(S), BufferUse::Allocate)
                .intersects(Wanted.Buffers);
  });
}

std::optional<PageNeed> HotLoops::needAfter(BufferId Buffer) {
  const auto Made = Facts.Allocations.find(Buffer);
  if (Made == Facts.Allocations.end())
    return std::nullopt;
  const Site &At = Made->second;
  if (!At.Statement->Text || At.Statement->isLoop() ||
      At.Operation->IsConditional)
    return std::nullopt;
  return PageNeed{.In = At.In,
                  .At = At.Statement,
                  .IsAfter = true,
                  .What = {.K = BufferUse::Device,
                           .Buffers = setOf(Buffer),
                           .Source = At.Operation}};
}

void HotLoops::sendAtAllocation(Migrations &Placed,
                                function_ref<bool(PageNeed &)> CanPlace) {
  // One text allocates all the buffers of a helper, and so sends them all.
  auto TextsOf = [&](const BufferSet &Buffers) {
    std::set<Location> Texts;
    for (const BufferId Buffer : Buffers)
      Texts.insert(Facts.Prog.Variables[Buffer].Loc);
    return Texts;
  };
  BufferSet Repeated;
  BufferSet Unsuited = Facts.TouchedByHost | OnManyDevices;
  for (const PageNeed &Need : Placed.Needs) {
    if (Need.IsOnce)
      Repeated |= Need.What.Buffers;
    // A kernel on another stream could overtake the prefetch.
    if (Need.What.Queue && !Facts.defaultStreamOrdersAll())
      Unsuited |= Need.What.Buffers;
  }
  const std::set<Location> Wanted = TextsOf(Repeated);
  const std::set<Location> Unfit = TextsOf(Unsuited);
  BufferSet Sent;
  std::vector<PageNeed> Early;
  for (const BufferId Buffer : Placed.UsedByDevice)
    if (const Location Text = Facts.Prog.Variables[Buffer].Loc;
        Wanted.contains(Text) && !Unfit.contains(Text))
      if (std::optional<PageNeed> Need = needAfter(Buffer);
          Need && CanPlace(*Need)) {
        Sent.set(Buffer);
        Early.push_back(std::move(*Need));
      }
  auto IsSent = [&](const PageNeed &Need) {
    return Sent.contains(Need.What.Buffers);
  };
  erase_if(Placed.Needs, IsSent);
  erase_if(Placed.Unserved, IsSent);
  append_range(Placed.Needs, Early);
}

} // namespace memshift
