//===- Store.cpp - What memory holds at one point of a run ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Trace/Store.h"

using namespace llvm;

namespace memshift::lint {

static void mislay(const Value &V) {
  if (V.In)
    V.In->IsMislaid = true;
}

const Slot *Contents::find(int64_t Offset) const {
  const auto *Found = std::ranges::find(Slots, Offset, &Slot::Offset);
  return Found == Slots.end() ? nullptr : Found;
}

void Contents::forget(function_ref<bool(const Slot &)> Predicate) {
  IsComplete = false;
  erase_if(Slots, [&](const Slot &S) {
    if (!Predicate(S))
      return false;
    mislay(S.Holds);
    return true;
  });
}

Contents &State::edit(Block &B) {
  Contents &Own = Memory[B.Id];
  Own.Of = &B;
  if (B.Escapes && std::exchange(Own.Exposures, Exposures) != Exposures)
    Own.forget([](const Slot &) { return true; });
  return Own;
}

Value join(const Value &A, const Value &B, Numbers &Values) {
  if ((A.In && B.isNull()) || (B.In && A.isNull()))
    return {A.In ? A.In : B.In, A.In ? A.Number : B.Number, true};
  if (A.In != B.In || !A.Number || !B.Number) {
    mislay(A);
    mislay(B);
    return {};
  }
  Value Joined{A.In, A.Number, A.MayBeNull || B.MayBeNull};
  // `int n = 1000; if (argc > 1) n = atoi(argv[1]);`
  auto IsInput = [](const Value &V) {
    return !V.In && isSymbol(V.Number) && originOf(V.Number) == Origin::Input;
  };
  if (!areEqual(A.Number, B.Number))
    Joined.Number =
        Values.symbol(IsInput(A) || IsInput(B) ? Origin::Input : Origin::Lost);
  return Joined;
}

namespace {

class Joiner {
public:
  Joiner(const State &Left, const State &Right, Numbers &Values, Meeting Where)
      : Left(Left.Under), Right(Right.Under), Values(Values), Where(Where) {}

  void operator()(Contents &Ours, const Contents &Theirs);

  /// The blocks that a pointer has on one path only, as in
  /// `if (done) { cudaFree(p); p = nullptr; }`.
  SmallVector<Block *> Disputed;

private:
  Lifetime joinLives(const Block &Of, const Lifetime &Ours,
                     const Lifetime &Theirs) const;
  void joinSlots(Contents &Ours, const Contents &Theirs);

  const Guard *const Left;
  const Guard *const Right;
  Numbers &Values;
  const Meeting Where;
};

} // namespace

Lifetime Joiner::joinLives(const Block &Of, const Lifetime &Ours,
                           const Lifetime &Theirs) const {
  Lifetime Joined = Ours;
  Joined.IsPartial |= Theirs.IsPartial;
  if (Ours.K == Theirs.K && Ours.If == Theirs.If)
    return Joined;
  const bool IsOursEnded = Ours.K == Lifetime::Ended;
  const Lifetime &Ended = IsOursEnded ? Ours : Theirs;
  const Lifetime &Other = IsOursEnded ? Theirs : Ours;
  auto IsFree = [](const Guard &G) { return G.Value && !isLost(G.Value); };
  if (Ended.K != Lifetime::Ended || Other.K != Lifetime::Live ||
      Joined.IsPartial || Left == Right)
    return {Lifetime::Unknown};
  // A test that the run cannot follow may be one of ownership, unless it makes
  // the code that has just allocated the block leave early.
  if (!allSince(Left, Right, IsFree) || !allSince(Right, Left, IsFree))
    return Where.Start && Of.K == Block::Allocated && Of.Born > Where.Start
               ? Lifetime{Lifetime::Either, Ended.End}
               : Lifetime{Lifetime::Unknown};
  return {Lifetime::Either, Ended.End,
          Where.IsReturn ? nullptr : (IsOursEnded ? Left : Right), Ended.Time};
}

void Joiner::joinSlots(Contents &Ours, const Contents &Theirs) {
  auto Missing = [&](const Contents &In) {
    return In.IsComplete ? Value{.Number = Values.Zero} : Value();
  };
  SmallVector<Slot, 1> Kept;
  bool IsComplete = Ours.IsComplete && Theirs.IsComplete;
  auto Add = [&](Slot Own, const Value &Other) {
    if (Own.Holds.In != Other.In)
      Disputed.append({Own.Holds.In, Other.In});
    Own.Holds = join(Own.Holds, Other, Values);
    if (Own.Holds.Number)
      Kept.push_back(Own);
    else
      IsComplete = false;
  };
  for (const Slot &Own : Ours.Slots) {
    const Slot *Other = Theirs.find(Own.Offset);
    Add(Own, Other ? Other->Holds : Missing(Theirs));
  }
  for (const Slot &Other : Theirs.Slots)
    if (!Ours.find(Other.Offset))
      Add(Other, Missing(Ours));
  Ours.Slots = std::move(Kept);
  Ours.IsComplete = IsComplete;
}

void Joiner::operator()(Contents &Ours, const Contents &Theirs) {
  Block *Of = Ours.Of ? Ours.Of : Theirs.Of;
  // The path that lacks a local or an allocation makes no use of it either.
  if ((!Ours.Of || !Theirs.Of) && !Of->Predates) {
    if (!Ours.Of)
      Ours = Theirs;
    Ours.Life.IsPartial = true;
    return;
  }
  Ours.Of = Of;
  Ours.Exposures = std::min(Ours.Exposures, Theirs.Exposures);
  Ours.Life = joinLives(*Of, Ours.Life, Theirs.Life);
  joinSlots(Ours, Theirs);
}

void State::join(const State &Other, Numbers &Values, Meeting Where) {
  Joiner Join(*this, Other, Values, Where);
  Memory.join(Other.Memory, std::ref(Join));
  for (Block *B : Join.Disputed)
    if (B && peek(*B).Life.K == Lifetime::Either)
      edit(*B).Life = {Lifetime::Unknown};
  Under = commonGuards(Under, Other.Under);
  Exposures = std::max(Exposures, Other.Exposures);
  if (!areEqual(Result, Other.Result))
    Result = nullptr;
  if (!areEqual(Device, Other.Device))
    Device = Values.symbol(Origin::Lost);
}

void State::widen(const State &Earlier, Numbers &Values, unsigned Start) {
  Memory.join(Earlier.Memory, [&](Contents &Now, const Contents &Before) {
    for (Slot &Own : Now.Slots) {
      const Slot *Old = Before.find(Own.Offset);
      Value &New = Own.Holds;
      if (Old && New.In == Old->Holds.In) {
        if (!areEqual(New.Number, Old->Holds.Number))
          New.Number = Values.symbol(Origin::Lost);
      } else if (Old && New.In && New.In->Born < Start) {
        // `std::swap(current, next)`
        mislay(std::exchange(New, {.Number = Values.symbol(Origin::Lost)}));
      }
    }
  });
  if (!areEqual(Device, Earlier.Device))
    Device = Values.symbol(Origin::Lost);
}

} // namespace memshift::lint
