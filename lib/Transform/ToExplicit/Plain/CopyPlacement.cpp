//===- CopyPlacement.cpp - The copies of a plain buffer -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Plain/CopyPlacement.h"
#include "Analysis/Dataflow/Flow.h"
#include "Analysis/Dataflow/Residency.h"
#include "Transform/ToExplicit/Plain/CopyRequirements.h"

using namespace llvm;

namespace memshift {

namespace {

/// What a piece, or a fill on the device, costs beside a whole copy.
constexpr double SmallCost = 0.01;
constexpr double ConflictCost = 1e12;
/// Bounds the search for places at which to copy early.
constexpr size_t MaxOptionalRequirements = 128;
constexpr size_t MaxPairedRequirements = 32;
/// Below this, no whole copy is left in a loop.
constexpr double WorthPairsCost = 3.5;

struct Validity : Residency {
  /// On every path.
  bool IsZero = true;
  // On some path.
  bool MayDangle = false;
  /// The device's bytes came from a copy or a fill, not from a kernel.
  bool MayBeStaged = false;
  /// The host has changed a small part.
  Estimate<bool> MayBePatched;

  void join(const Validity &Other) {
    Residency::join(Other);
    IsZero &= Other.IsZero;
    MayDangle |= Other.MayDangle;
    MayBeStaged |= Other.MayBeStaged;
    MayBePatched = MayBePatched | Other.MayBePatched;
  }
  bool operator==(const Validity &) const = default;
};

/// Works out the copies for one choice of demands.
class CopyPlacer : public Flow<Validity> {
public:
  CopyPlacer(Analysis &Facts, Slicer &Slices, const OwnedBuffer &Owned,
             const IdSet &Entered, ArrayRef<CopyRequirement> Chosen);

  CopyPlacement schedule() const;
  double cost() const;

private:
  /// What a demand comes to. The last visit, with the settled state, decides.
  struct Decision {
    std::vector<PlacedCopy> Before;
    std::vector<PlacedCopy> After;
    StringRef Conflict;
    StringRef Waste;
  };

  bool step(const Site &At, Validity &Now) override;
  void before(const Stmt &S, Validity &Now) override { serve(S, false, Now); }
  void after(const Stmt &S, Validity &Now) override { serve(S, true, Now); }
  void entering(FunctionId F, Validity &Now) override;
  bool matters(const Stmt &Loop) override;
  size_t skipIdle(const Stmt &Block, size_t Position) override;
  void joinOtherBuild(Validity &Now, const Validity &Other) override;

  void serve(const Stmt &S, bool IsAfter, Validity &Now);
  Decision decide(const CopyRequirement &D, Validity &Now) const;
  bool changesDevice(const Op &O) const;

  Analysis &Facts;
  Slicer &Slices;
  const OwnedBuffer &Owned;
  const IdSet &Entered;
  ArrayRef<CopyRequirement> Chosen;
  std::multimap<const Stmt *, size_t> DemandsAt;
  std::vector<Decision> Decisions;
  std::map<FunctionId, Validity> Entries;
  bool EntryChanged = false;
  std::optional<Cause> Failure;
};

} // namespace

CopyPlacer::CopyPlacer(Analysis &Facts, Slicer &Slices,
                       const OwnedBuffer &Owned, const IdSet &Entered,
                       ArrayRef<CopyRequirement> Chosen)
    : Flow(Facts.Prog, Facts.Pointers), Facts(Facts), Slices(Slices),
      Owned(Owned), Entered(Entered), Chosen(Chosen), Decisions(Chosen.size()) {
  for (const auto [Index, D] : enumerate(Chosen))
    DemandsAt.emplace(D.Where.At, Index);
  do {
    EntryChanged = false;
    forgetResults();
    run(Owned.Start, {});
  } while (EntryChanged);
}

/// One text serves all the calls of a function.
void CopyPlacer::entering(FunctionId F, Validity &Now) {
  auto [Entry, IsNew] = Entries.try_emplace(F, Now);
  Now.join(Entry->second);
  EntryChanged |= Now != Entry->second;
  Entry->second = Now;
}

bool CopyPlacer::matters(const Stmt &Loop) {
  return anyStmt(Loop,
                 [&](const Stmt &S) {
                   return (&S != &Loop && DemandsAt.contains(&S)) ||
                          any_of(S.Ops, [&](const Op &O) {
                            return O.as<Call>() || O.as<Allocate>() ||
                                   O.as<Free>() || Facts.maySetDevice(O);
                          });
                 }) ||
         Facts.Mods.in(Loop).Direct.contains(Owned.Var);
}

/// The end of a block may have a demand, whatever its last statement does.
size_t CopyPlacer::skipIdle(const Stmt &Block, size_t Position) {
  const Stmt *First = Block.Children.data();
  const Stmt *Next =
      First + Slices.nextChild(current(), Block, Position, Owned);
  if (const auto Demand = DemandsAt.lower_bound(First + Position);
      Demand != DemandsAt.end())
    Next = std::min(Next, Demand->first, std::less());
  return Next - First;
}

/// A build that lacks the allocation cannot use the buffer either.
void CopyPlacer::joinOtherBuild(Validity &Now, const Validity &Other) {
  if (Now.MayBeLive && Other.MayBeLive)
    Now.join(Other);
}

bool CopyPlacer::changesDevice(const Op &O) const {
  return (Facts.SwitchesDevice || Facts.HasOpaqueCalls) &&
         (Facts.maySetDevice(O) ||
          any_of(Pointers.callees(O), [&](FunctionId F) {
            return !Entered.test(F) && Slices.maySetDevice(F);
          }));
}

bool CopyPlacer::step(const Site &At, Validity &Now) {
  const Op &O = *At.Operation;
  const auto *Allocated = O.as<Allocate>();
  const auto *Assigned = O.as<Assign>();
  const bool Allocates = Allocated && Owned.Buffers.test(Allocated->Object);
  const bool Resets =
      Assigned && Assigned->Target->K == Expr::Address &&
      Assigned->Target->Id == Owned.Var &&
      !(Assigned->IsDeclaration && !Prog.Variables[Owned.Var].isAutomatic());
  if (Now.MayBeLive && (Allocates || Resets) && Owned.HasAliases)
    Failure = {O.Loc, "may live on through another pointer"};
  if (Now.MayBeLive && changesDevice(O))
    Failure = {O.Loc, "may be used on several devices"};
  if (O.is(Event::HiddenJump))
    Failure = {O.Loc, "is in a function with a jump that cannot be followed"};

  if (Allocates)
    Now = {Residency::allocated()};
  else if (Resets)
    Now = {.MayDangle = !Assigned->Value &&
                        !Owned.Buffers.intersects(Facts.TouchedByHost)};
  else if (O.as<Free>() &&
           Pointers.buffers(O.as<Free>()->Pointer).intersects(Owned.Buffers))
    Now = {.MayDangle = true};
  return O.as<Call>() && any_of(Pointers.callees(O),
                                [&](FunctionId F) { return Entered.test(F); });
}

CopyPlacer::Decision CopyPlacer::decide(const CopyRequirement &D,
                                        Validity &Now) const {
  Decision Made;
  if (!Now.MayBeLive)
    return Made;
  auto Move = [&](PlacedCopy::Kind K,
                  std::optional<ExprMaterializer::RangeText> Part = {},
                  bool IsAfter = false) {
    Point Where = D.Where;
    Where.IsAfter |= IsAfter;
    (IsAfter ? Made.After : Made.Before)
        .push_back({K, Where, std::move(Part), Now.MayBeAbsent});
    if (Now.MayDangle)
      Made.Conflict = "may not be allocated where it is used";
  };

  // A few elements go to the host and back, and the device keeps the whole.
  if (!D.Pieces.empty() && Now.OnDevice) {
    for (const CopyRequirement::Piece &P : D.Pieces) {
      if (!Now.OnHost && P.How != Mode::Overwrite)
        Move(PlacedCopy::Download, P.Text);
      if (writes(P.How))
        Move(PlacedCopy::Upload, P.Text, /*IsAfter=*/true);
    }
    const bool Moves = !Made.Before.empty() || !Made.After.empty();
    if (Moves && D.IsInSweep)
      Made.Waste = "would move one element at a time";
    else if (Moves && D.HasCoarsePieces && D.IsInLoop)
      Made.Waste = "would move a large record where only a part is used";
    Now.IsZero &= !D.Writes;
    return Made;
  }

  const bool Repeats = D.IsInLoop;
  if (D.Reads && !Now.isOn(D.IsDevice)) {
    Move(!D.IsDevice  ? PlacedCopy::Download
         : Now.IsZero ? PlacedCopy::ZeroFill
                      : PlacedCopy::Upload);
    if (!Now.isOn(!D.IsDevice))
      Made.Conflict = "is newest on the host on one path, and on the "
                      "device on another";
    // The waste chooses between plain and tracked code.
    if (!D.IsDevice)
      Made.Waste =
          (D.IsSurelyPartial | (D.IsPerhapsPartial & Repeats))
              .choose<StringRef>(
                  "would be copied whole where only a part is read", "");
    if (!D.IsDevice && Now.MayBeStaged && !Facts.areSmall(Owned.Buffers))
      Made.Waste = "would make a round trip after a copy or a fill";
    if (D.IsDevice && Repeats)
      Made.Waste = Now.MayBePatched.choose<StringRef>(
          "would be copied whole where only a part has changed", "");
  }
  if (D.Reads || D.Writes)
    Now.bringTo(D.IsDevice);
  if (D.Writes) {
    const bool WasNewest = !Now.OnHost && !Now.MayBeStaged && D.Reads;
    Now.MayBeStaged = D.IsStaging && !WasNewest;
    Now.MayBePatched = D.IsPerhapsPartial & (!D.IsDevice && Repeats);
    Now.takeTo(D.IsDevice);
    Now.IsZero = false;
  }
  return Made;
}

void CopyPlacer::serve(const Stmt &S, bool IsAfter, Validity &Now) {
  for (const auto &[At, Index] : make_range(DemandsAt.equal_range(&S)))
    if (Chosen[Index].Where.IsAfter == IsAfter)
      Decisions[Index] = decide(Chosen[Index], Now);
}

double CopyPlacer::cost() const {
  double Sum = 0;
  for (const auto [D, Made] : zip_equal(Chosen, Decisions)) {
    Sum += Made.Conflict.empty() ? 0 : ConflictCost;
    for (const PlacedCopy &M :
         concat<const PlacedCopy>(Made.Before, Made.After))
      Sum +=
          D.Frequency * ((M.Part && !D.IsInSweep) || M.K == PlacedCopy::ZeroFill
                             ? SmallCost
                             : 1);
  }
  return Sum;
}

CopyPlacement CopyPlacer::schedule() const {
  CopyPlacement Found{.Failure = Failure};
  // What a statement wrote goes up before anything else after it runs.
  for (const Decision &Made : Decisions)
    append_range(Found.Placed, Made.After);
  for (const auto [D, Made] : zip_equal(Chosen, Decisions)) {
    append_range(Found.Placed, Made.Before);
    if (!Made.Conflict.empty() && !Found.Failure)
      Found.Failure = {D.Where.At->Text.Range.begin(), Made.Conflict.str()};
    if (!Made.Waste.empty() && !Found.Waste)
      Found.Waste = {D.Where.At->Text.Range.begin(), Made.Waste.str()};
  }
  return Found;
}

CopyPlacement placeCopies(Analysis &Facts, Slicer &Slices,
                          const OwnedBuffer &Owned) {
  CopyRequirements Found = findCopyRequirements(Facts, Slices, Owned);
  if (Found.Failure)
    return {.Failure = Found.Failure};
  Found.Optional.resize(
      std::min(Found.Optional.size(), MaxOptionalRequirements));

  // Adds the early demand, or else the pair, that saves most, until none does.
  // An early one goes first, as a required one must come last at its point.
  std::vector<CopyRequirement> Chosen = Found.Required;
  const CopyPlacer Plain(Facts, Slices, Owned, Found.Entered, Found.Required);
  CopyPlacement Cheapest = Plain.schedule();
  double Cost = Plain.cost();
  for (;;) {
    std::vector<CopyRequirement> Best;
    auto Try = [&](std::vector<CopyRequirement> Trial) {
      append_range(Trial, Chosen);
      const CopyPlacer Tried(Facts, Slices, Owned, Found.Entered, Trial);
      if (Tried.cost() < Cost - SmallCost) {
        Cost = Tried.cost();
        Cheapest = Tried.schedule();
        Best = std::move(Trial);
      }
    };
    const ArrayRef<CopyRequirement> Early = Found.Optional;
    for (const CopyRequirement &One : Early)
      Try({One});
    if (Best.empty() && Cost > WorthPairsCost &&
        Early.size() <= MaxPairedRequirements)
      for (const auto [Index, One] : enumerate(Early))
        for (const CopyRequirement &Other : Early.take_front(Index))
          if (One.IsDevice == Other.IsDevice)
            Try({One, Other});
    if (Best.empty())
      return Cheapest;
    Chosen = std::move(Best);
  }
}

} // namespace memshift
