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
