//===- Whereabouts.cpp - Where managed pages are at one point -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Whereabouts.h"

using namespace llvm;

namespace memshift {

bool Visit::covers(const Visit &Other) const {
  if (Pointer != Other.Pointer || Device != Other.Device ||
      Device == AnyPlace || (!Queue.empty() && Queue != Other.Queue))
    return false;
  return !Part || (Other.Part && Part->hull(*Other.Part) == Part);
}

/// The later in the text, so that the order of the paths does not show.
static const Op *later(const Op *A, const Op *B) {
  return !A || (B && std::pair(A->Loc, A) < std::pair(B->Loc, B)) ? B : A;
}

void Presence::join(const Presence &Other) {
  Residency::join(Other);
  if (Device.empty() || (!Other.Device.empty() && Device != Other.Device))
    Device = Device.empty() ? Other.Device : AnyPlace;
  if (Queue.empty() || (!Other.Queue.empty() && Queue != Other.Queue))
    Queue = Queue.empty() ? Other.Queue : AnyPlace;
  IsSent &= Other.IsSent;
  IsHinted &= Other.IsHinted;
  IsHintedBack &= Other.IsHintedBack;
  LastHint = later(LastHint, Other.LastHint);
  LastHostUse = later(LastHostUse, Other.LastHostUse);
  MayHaveMetDevice |= Other.MayHaveMetDevice;
}

Presence &BlockMap::operator[](const Expr *Block) {
  Unsettled.set(Block->Id);
  return Buffers[Block->Id][Block];
}

void BlockMap::settle() {
  for (const BufferId Buffer : Unsettled)
    if (any_of(make_second_range(of(Buffer)),
               [](const Presence &Block) { return !Block.Queue.empty(); }))
      for (Presence &Block : make_second_range(Buffers[Buffer]))
        Block.Queue.clear();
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

bool Whereabouts::serves(const BufferSet &Buffers) const {
  for (const BufferId Buffer : Buffers)
    if (!Served.contains(Buffer))
      return false;
  return true;
}

void Whereabouts::forget(const BufferSet &Buffers, bool IsDevice) {
  erase_if(Visits, [&](const Visit &Made) {
    return Made.Device.empty() != IsDevice && Made.Buffers.intersects(Buffers);
  });
}

void Whereabouts::settle() {
  Blocks.settle();
  for (Visit &Made : Visits)
    Made.Queue.clear();
}

void Whereabouts::join(const Whereabouts &Other) {
  Blocks.join(Other.Blocks);
  erase_if(Visits, [&](const Visit &Own) {
    return none_of(Other.Visits,
                   [&](const Visit &Theirs) { return Theirs.covers(Own); });
  });
  std::erase_if(Served, [&](const auto &Entry) {
    return !Other.Served.contains(Entry.first);
  });
  if (Device != Other.Device)
    Device = AnyPlace;
}

} // namespace memshift
