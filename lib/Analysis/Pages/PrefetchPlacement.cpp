//===- PrefetchPlacement.cpp - Where prefetches go ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pages/HotLoops.h"
#include "Analysis/Pages/PageFlow.h"
#include "Analysis/Pages/PrefetchHazards.h"
#include "Analysis/Streams/SyncEffect.h"
#include "Analysis/Uses/KernelFootprint.h"
#include "llvm/Support/TimeProfiler.h"

using namespace llvm;

namespace memshift {
namespace {

/// Serves each use at the first statement that can, from the outside in. What
/// is served there is resident when the flow comes to the inner statements.
///
/// With no Speller it places nothing. It still sees that all which a loop uses
/// is resident at its start, where the pointers are known better than inside.
class PrefetchPlacer : public PageFlow {
public:
  PrefetchPlacer(Analysis &Facts, int64_t MinBytes, Speller CanSpell)
      : PageFlow(Facts, MinBytes), CanSpell(CanSpell) {
    if (CanSpell)
      Hazards.emplace(Facts);
  }

  Migrations place();

private:
  void before(const Stmt &S, PageResidency &Now) override;
  void after(const Stmt &S, PageResidency &Now) override;
  void launching(const Site &At, const BufferUse &U, const Located &Used,
                 const PageResidency &Now) override;

  void serveDevice(const Stmt &S, const UseList &All, PageResidency &Now);
  void serveHost(const Stmt &S, const UseList &All, PageResidency &Now);
  /// Gives the buffers that could not be served.
  BufferSet serve(const Stmt &S, UseList Uses, PageResidency &Now,
                  bool IsAfter = false);
  bool findDetours(const Stmt &S, const BufferUse &U,
                   SmallVectorImpl<const Stmt *> &Ends,
                   bool IsOptional = false);
  /// Completes Need, and tells whether a prefetch can be put there.
  bool canPlace(PageNeed &Need);
  void add(PageNeed Need, std::vector<PageNeed> &Into);

  void serveCapture(const Stmt &S, PageResidency &Now);

  Speller CanSpell;
  std::optional<PrefetchHazards> Hazards;
  HotLoops Hot{Facts};
  MayExecute BeginsCapture{
      Facts.Pointers, [](const Op &O) { return O.is(Event::BeginCapture); }};
  MayExecute EndsCapture{Facts.Pointers,
                         [](const Op &O) { return O.is(Event::EndCapture); }};
  MayExecute Waits{Facts.Pointers, isOrdering};
  MayExecute ChangesDevice{Facts.Pointers, [this](const Op &O) {
                             return (Facts.SwitchesDevice &&
                                     O.is(Event::SetDevice)) ||
                                    O.is(Event::ResetDevice);
                           }};
  /// The positions of each statement's needs in each list.
  DenseMap<std::pair<const void *, const Stmt *>, SmallVector<size_t, 1>>
      NeedsAt;
  /// What to bring to the device again after a statement.
  std::map<const Stmt *, UseList> Returns;
};

} // namespace

bool PageNeed::isAtUse() const {
  if (IsAfter || At->isLoop())
    return false;
  if (At->IsMacro)
    return At->Text.Range.contains(What.Source->Loc);
  // The text of a statement may also hold the body of a lambda.
  return any_of(At->Ops, [&](const Op &O) { return &O == What.Source; });
}

static bool isBulkTouch(const BufferUse &U) {
  return U.K == BufferUse::Touch && !U.IsSparse;
}

/// Uses that differ only in their parts become one, which covers them all.
static UseList merged(const UseList &Uses) {
  UseList Found;
  for (const BufferUse &U : Uses) {
    const auto Same = find_if(Found, [&](const BufferUse &Other) {
      return Other.Buffers == U.Buffers && keyOf(Other.Root) == keyOf(U.Root);
    });
    if (Same == Found.end()) {
      Found.push_back(U);
      continue;
    }
    Footprints::likelyRange(*Same) =
        Footprints::likelyRange(*Same) && Footprints::likelyRange(U)
            ? Footprints::likelyRange(*Same)->hull(*Footprints::likelyRange(U))
            : std::nullopt;
    Same->IsConditional &= U.IsConditional;
    Same->IsCertain |= U.IsCertain;
  }
  return Found;
}

bool PrefetchPlacer::canPlace(PageNeed &Need) {
  if (!Hazards)
    return false;
  Need.MayUseDefaultStream = Hazards->allowsDefaultStream();
  return !Hazards->forbids(Need) && CanSpell(Need);
}

/// One text serves all the calls of its function.
void PrefetchPlacer::add(PageNeed Need, std::vector<PageNeed> &Into) {
  SmallVector<size_t, 1> &Positions = NeedsAt[{&Into, Need.At}];
  for (const size_t Position : Positions)
    if (PageNeed &Other = Into[Position];
        Other.IsAfter == Need.IsAfter && Other.What.K == Need.What.K &&
        Other.What.Buffers == Need.What.Buffers &&
        keyOf(Other.What.Root) == keyOf(Need.What.Root)) {
      Other.IsWhole &= Need.IsWhole;
      Other.IsAllocated &= Need.IsAllocated;
      Other.IsOnce |= Need.IsOnce;
      return;
    }
  Positions.push_back(Into.size());
  Into.push_back(std::move(Need));
}

BufferSet PrefetchPlacer::serve(const Stmt &S, UseList Uses, PageResidency &Now,
                                bool IsAfter) {
  const ContextPoint When = startOf(S);
  std::vector<PageNeed> Needs;
  BufferSet Stuck;
  Uses = merged(Uses);
  for (const BufferUse &U : Uses) {
    const Located Used = locate(U, When, Now);
    if (Used.IsSlight || isThere(Used, Now))
      continue;
    const bool IsAllocated = none_of(Used.Blocks, [&](const Expr *Block) {
      return Now.Blocks.at(Block).MayBeAbsent;
    });
    Needs.push_back({current(), &S, IsAfter, U, Used.IsWhole, IsAllocated});
    Needs.back().IsOnce =
        CanSpell && U.K == BufferUse::Device && Hot.repeats(Used.Made, When);
    if (!canPlace(Needs.back()) ||
        (U.K == BufferUse::Touch && Hot.runsPerElement(Needs.back(), When)))
      Stuck |= U.Buffers;
  }
  if (!CanSpell)
    return Stuck;
  for (PageNeed &Need : Needs)
    if (!Need.What.Buffers.intersects(Stuck))
      add(std::move(Need), Out.Needs);
  erase_if(Uses,
           [&](const BufferUse &U) { return U.Buffers.intersects(Stuck); });
  move(Uses, When, Now);
  return Stuck;
}

/// Whether all that the host does to much of U's buffers in S is on branches
/// that leave the device alone. Ends gets the last statement of each.
bool PrefetchPlacer::findDetours(const Stmt &S, const BufferUse &U,
                                 SmallVectorImpl<const Stmt *> &Ends,
                                 bool IsOptional) {
  auto Touches = [&](const UseList &Uses) {
    return any_of(Uses, [&](const BufferUse &Other) {
      return isBulkTouch(Other) && Other.Buffers.intersects(U.Buffers);
    });
  };
  const UseList &All = Facts.Uses.all(S);
  const bool HasDevice =
      buffersOf(All, BufferUse::Device).intersects(U.Buffers);
  if (!Touches(All))
    return true;
  if (IsOptional && !HasDevice) {
    const Stmt *Last = S.K == Stmt::Block ? &S.Children.back() : &S;
    if (Last->K == Stmt::Break || Last->K == Stmt::Return)
      return true;
    Ends.push_back(Last);
    const bool MaySkipEnd = anyStmt(S, [](const Stmt &Part) {
      return Part.K == Stmt::Continue || Part.K == Stmt::Goto;
    });
    PageNeed Again{current(), Last, /*IsAfter=*/true, U};
    return Last->Text && !MaySkipEnd && canPlace(Again);
  }
  if (Touches(Facts.Uses.own(S)) || S.IsMacro || (S.isLoop() && !HasDevice))
    return false;
  return all_of(S.Children, [&](const Stmt &Child) {
    return findDetours(Child, U, Ends, S.K == Stmt::If);
  });
}

/// Of S itself, or of a loop or a macro with all that is in it.
static bool mayRunOwn(const Stmt &S, const MayExecute &Kind) {
  if (S.isLoop() || S.IsMacro)
    return Kind.in(S);
  return any_of(S.Ops, [&](const Op &O) { return Kind.in(O); });
}

void PrefetchPlacer::serveDevice(const Stmt &S, const UseList &All,
                                 PageResidency &Now) {
  UseList Uses;
  copy_if(All, std::back_inserter(Uses), [&](const BufferUse &U) {
    return U.IsKernel && U.How != Mode::None && !Now.serves(U.Buffers);
  });
  if (Uses.empty() || mayRunOwn(S, ChangesDevice))
    return;

  BufferSet Stuck = buffersOf(All, BufferUse::Allocate);
  std::vector<std::pair<const Stmt *, BufferUse>> Detours;
  for (const BufferUse &U : merged(Uses)) {
    // There is no later place for a launch of the statement's own.
    if (PageNeed{current(), &S, /*IsAfter=*/false, U}.isAtUse())
      continue;
    SmallVector<const Stmt *> Ends;
    const bool MeetsHost =
        S.isLoop() ? !findDetours(S, U, Ends)
                   : buffersOf(All, BufferUse::Touch).intersects(U.Buffers);
    if (MeetsHost || U.IsConditional || mayHint(S, U.Buffers))
      Stuck |= U.Buffers;
    for (const Stmt *End : Ends)
      Detours.emplace_back(End, U);
  }
  // Each stream fetches its own part.
  for (const BufferUse &U : Uses)
    for (const BufferUse &Other : Uses)
      if (U.Source != Other.Source && U.Buffers.intersects(Other.Buffers) &&
          keyOf(U.Queue) != keyOf(Other.Queue) && !S.isLoop())
        Stuck |= U.Buffers;
  erase_if(Uses,
           [&](const BufferUse &U) { return U.Buffers.intersects(Stuck); });
  Stuck |= serve(S, Uses, Now);
  // In `k<<<g, b>>>(a, sum(a))` the host takes the pages back before the
  // launch.
  BufferSet TakenBack;
  for (const BufferUse &U : All)
    if (!S.isLoop() && isBulkTouch(U))
      TakenBack |= U.Buffers;
  for (const BufferId Buffer :
       buffersOf(Uses, BufferUse::Device) - Stuck - TakenBack)
    Now.Served.try_emplace(Buffer, &S);
  for (const auto &[End, U] : Detours)
    if (!U.Buffers.intersects(Stuck)) {
      Returns[End].push_back(U);
      Returns[End] = merged(Returns[End]);
    }
}

void PrefetchPlacer::serveHost(const Stmt &S, const UseList &All,
                               PageResidency &Now) {
  const BufferSet Others =
      buffersOf(All, BufferUse::Device) | buffersOf(All, BufferUse::Allocate);
  UseList Uses;
  copy_if(All, std::back_inserter(Uses), [&](const BufferUse &U) {
    return isBulkTouch(U) && !U.Buffers.intersects(Others);
  });
  // Pages must not be taken from a kernel that is yet to be waited for.
  if (Uses.empty() || mayRunOwn(S, Waits) ||
      (!S.isLoop() && mayHint(S, buffersOf(Uses, BufferUse::Touch))))
    return;
  UseList Reads;
  copy_if(Uses, std::back_inserter(Reads), [&](const BufferUse &U) {
    return (U.ReadsFirst || U.How == Mode::Read) &&
           (!U.IsConditional || U.IsUnserved) && !mayHint(S, U.Buffers);
  });
  serve(S, Reads, Now);

  if (Hot.hasManyTurns(S, startOf(S)))
    for (const BufferId Buffer : buffersOf(Uses, BufferUse::Touch))
      Now.Served.try_emplace(Buffer, &S);
}

/// A prefetch does nothing under capture, so it goes before the capture begins.
void PrefetchPlacer::serveCapture(const Stmt &S, PageResidency &Now) {
  const Stmt *Block = Facts.Values.parentOf(S);
  if (!Block || Block->K != Stmt::Block)
    return;
  UseList Captured;
  ModSet Since;
  for (const Stmt &Next :
       ArrayRef(Block->Children).drop_front(&S - Block->Children.data())) {
    for (BufferUse U : Facts.Uses.all(Next))
      if (U.IsKernel && U.How != Mode::None && U.Root &&
          Facts.Mods.isInvariant(U.Root, Since)) {
        Footprints::likelyRange(U).reset();
        if (U.Queue && !Facts.Mods.isInvariant(U.Queue, Since)) {
          if (!Hazards || !Hazards->allowsDefaultStream())
            continue;
          U.Queue = nullptr;
        }
        Captured.push_back(std::move(U));
      }
    if (EndsCapture.in(Next))
      break;
    Since.add(Facts.Mods.in(Next));
  }
  serve(S, Captured, Now);
  Now.settle();
}

void PrefetchPlacer::before(const Stmt &S, PageResidency &Now) {
  if (!S.Text || !Prog.Functions[current()].isEditable() || mayEnter(S))
    return;
  if (!CanSpell) {
    if (S.isLoop())
      serveDevice(S, Facts.Uses.all(S), Now);
    return;
  }
  if ((S.K == Stmt::Simple || S.IsMacro) && BeginsCapture.in(S) &&
      !EndsCapture.in(S))
    serveCapture(S, Now);
  const bool IsAll = S.isLoop() || S.IsMacro;
  UseList Uses = IsAll ? Facts.Uses.all(S) : Facts.Uses.own(S);
  erase_if(Uses, [&](const BufferUse &U) {
    const auto Found = Now.Served.find(U.Buffers.find_first());
    return isBulkTouch(U) && Found != Now.Served.end() &&
           !buffersOf(Facts.Uses.all(*Found->second), BufferUse::Device)
                .intersects(U.Buffers);
  });
  serveHost(S, Uses, Now);
  serveDevice(S, Uses, Now);
}

void PrefetchPlacer::after(const Stmt &S, PageResidency &Now) {
  PageFlow::after(S, Now);
  for (const Op &O : S.Ops)
    if (const auto *Allocated = O.as<Allocate>())
      Hot.setHome(Allocated->Object, Now.Device);
  std::erase_if(Now.Served,
                [&](const auto &Entry) { return Entry.second == &S; });
  if (const auto Found = Returns.find(&S); Found != Returns.end())
    serve(S, Found->second, Now, /*IsAfter=*/true);
}

void PrefetchPlacer::launching(const Site &At, const BufferUse &U,
                               const Located &Used, const PageResidency &Now) {
  if (!Hazards)
    PageFlow::launching(At, U, Used, Now);
  else if (!isThere(Used, Now) && !Now.serves(U.Buffers))
    add({.In = At.In,
         .At = At.Statement,
         .What = U,
         .MayUseDefaultStream = Hazards->allowsDefaultStream()},
        Out.Unserved);
}

Migrations PrefetchPlacer::place() {
  Migrations Placed = find();
  for (PageNeed &Need : Placed.Needs)
    Need.IsOnce &= !Need.What.Buffers.intersects(Placed.Returning);
  Hot.sendAtAllocation(Placed, [&](PageNeed &Need) { return canPlace(Need); });
  return Placed;
}

Migrations findMigrations(Analysis &Facts, int64_t MinBytes,
                          MoveObserver OnMove) {
  const TimeTraceScope Timed("Migration");
  return PrefetchPlacer(Facts, MinBytes, nullptr).find(OnMove);
}

Migrations placePrefetches(Analysis &Facts, int64_t MinBytes,
                           Speller CanSpell) {
  const TimeTraceScope Timed("PrefetchPlacement");
  return PrefetchPlacer(Facts, MinBytes, CanSpell).place();
}

} // namespace memshift
