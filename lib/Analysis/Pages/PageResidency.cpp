//===- PageResidency.cpp - Where managed pages are at one point -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Pages/PageResidency.h"
#include <cassert>

using namespace llvm;

namespace memshift {

bool ResidentRange::covers(const ResidentRange &Other) const {
  if (Pointer != Other.Pointer || Device != Other.Device ||
      Device == AnyPlace || (Queue != NoQueue && Queue != Other.Queue))
    return false;
  return !Part || (Other.Part && Part->hull(*Other.Part) == Part);
}

/// If the operation at When binds the variable of a range-based `for` over a
/// vector, and that is Loop or Loop is null, the vector's elements.
static const Expr *elementsAt(Analysis &Facts, const ContextPoint &When,
                              const Stmt *Loop) {
  const auto *Bound =
      When.At.Operation ? When.At.Operation->as<Assign>() : nullptr;
  const Stmt *Outer = Facts.Values.parentOf(*When.At.Statement);
  if (!Bound || !Bound->Value || Bound->Value->K != Expr::Index || !Outer ||
      !Outer->isLoop() || (Loop && Outer != Loop) ||
      When.At.Statement != &Outer->Children[Stmt::Test])
    return nullptr;
  const Expr *Elements = Bound->Value->base();
  return Elements->K == Expr::Load && Elements->base()->has(Expr::IsElements) &&
                 Bound->Value->Operands[1]->K == Expr::Unknown &&
                 When.At.Operation->IsConditional
             ? Facts.Values.of(Elements, When)
             : nullptr;
}

/// Value, with a counter's bounds in place of the counter. So `rods[i].heat` in
/// one loop over all rods equals `rods[k].heat` in the next.
static const Expr *overTurns(Analysis &Facts, const Expr *Value,
                             const Stmt *Loop) {
  ExprPool &Pool = Facts.Uses.pool();
  return Pool.rewrite(Value, [&](const Expr *Part) -> const Expr * {
    const ContextPoint *Start = Facts.Values.originOf(Part);
    if (const Expr *Elements =
            Start ? elementsAt(Facts, *Start, Loop) : nullptr)
      return Pool.make({.K = Expr::Opaque,
                        .Text = "each",
                        .Operands = {overTurns(Facts, Elements, Loop)}});
    const Stmt *S =
        Start && Part->Stamped == Stamp::Turn ? Start->At.Statement : nullptr;
    if (!S || (Loop && S != Loop) || !S->Counter || !S->Counter->HasUnitStep ||
        Part->loadedVariable() != S->Counter->Var)
      return nullptr;
    Expr Bounds{.K = Expr::Opaque, .Text = "each"};
    for (const Expr *Bound : {S->Counter->First, S->Counter->Limit})
      Bounds.Operands.push_back(
          overTurns(Facts, Facts.Values.of(Bound, *Start), Loop));
    return Pool.make(std::move(Bounds));
  });
}

std::optional<ResidentRange> overTurns(Analysis &Facts, ResidentRange Made,
                                       const Stmt *Loop) {
  const ExprKey Own = Made.Pointer;
  if (!Own.Node || Made.Device.empty() || Made.Device == AnyPlace)
    return std::nullopt;
  auto Widen = [&](const Expr *Value) { return overTurns(Facts, Value, Loop); };
  Made.Pointer = keyOf(Widen(Own.Node));
  if (Made.Pointer == Own || !Polynomial::of(Made.Pointer.Node))
    return std::nullopt;
  if (Made.Part)
    Made.Part->Count = Made.Part->Count.rewrite(Widen).value_or(0);
  return Made;
}

/// The later in the text, so that the order of the paths does not show.
static const Op *later(const Op *A, const Op *B) {
  return !A || (B && std::pair(A->Loc, A) < std::pair(B->Loc, B)) ? B : A;
}

void BlockResidency::join(const BlockResidency &Other) {
  Residency::join(Other);
  if (Device.empty() || (!Other.Device.empty() && Device != Other.Device))
    Device = Device.empty() ? Other.Device : AnyPlace;
  if (Other.Queue != NoQueue && Queue != Other.Queue)
    Queue = Queue == NoQueue ? Other.Queue : StreamIdentity::AnyHandle;
  IsSent &= Other.IsSent;
  IsHinted &= Other.IsHinted;
  IsHintedBack &= Other.IsHintedBack;
  LastHint = later(LastHint, Other.LastHint);
  LastHostUse = later(LastHostUse, Other.LastHostUse);
  MayHaveMetDevice |= Other.MayHaveMetDevice;
  MayBeBack |= Other.MayBeBack;
}

BlockResidency &BlockMap::operator[](const Expr *Block) {
  assert(Block->K == Expr::Address && "a block is known by its address");
  Unsettled.set(Block->Id);
  return Buffers[Block->Id][Block];
}

void BlockMap::settle() {
  for (const BufferId Buffer : Unsettled)
    if (any_of(make_second_range(of(Buffer)), [](const BlockResidency &Block) {
          return Block.Queue != NoQueue;
        }))
      for (BlockResidency &Block : make_second_range(Buffers[Buffer]))
        Block.Queue = NoQueue;
  Unsettled.clear();
}

void BlockMap::join(const BlockMap &Other) {
  Buffers.join(Other.Buffers, [](OfBuffer &Ours, const OfBuffer &Others) {
    for (auto &[Block, Own] : Ours)
      if (!Others.contains(Block))
        Own.MayBeAbsent = true;
    for (const auto &[Block, Theirs] : Others)
      Ours[Block].join(Theirs);
  });
  Unsettled |= Other.Unsettled;
}

bool PageResidency::serves(const BufferSet &Buffers) const {
  for (const BufferId Buffer : Buffers)
    if (!Served.contains(Buffer))
      return false;
  return true;
}

void PageResidency::forget(const BufferSet &Buffers, bool IsDevice) {
  erase_if(Ranges, [&](const ResidentRange &Made) {
    return Made.Device.empty() != IsDevice && Made.Buffers.intersects(Buffers);
  });
}

void PageResidency::settle() {
  Blocks.settle();
  for (ResidentRange &Made : Ranges)
    Made.Queue = NoQueue;
}

void PageResidency::join(const PageResidency &Other) {
  Blocks.join(Other.Blocks);
  erase_if(Ranges, [&](const ResidentRange &Own) {
    return none_of(Other.Ranges, [&](const ResidentRange &Theirs) {
      return Theirs.covers(Own);
    });
  });
  std::erase_if(Served, [&](const auto &Entry) {
    return !Other.Served.contains(Entry.first);
  });
  if (Device != Other.Device)
    Device = AnyPlace;
}

} // namespace memshift
