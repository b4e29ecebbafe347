//===- Allocation.h - The allocations in an arena ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An *allocation* is the result of one call of memshift::allocate, which users
// and messages call a buffer. It lies in an *arena*, the block of which the
// host and each device have a copy. Most arenas hold one allocation. A *slab*
// is an arena that holds many small ones, so that they can move together. An
// allocation is *pointer-bearing* once a deep call has given it a View.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_ALLOCATION_H
#define MEMSHIFT_DETAIL_ALLOCATION_H

#include "Layout.h"
#include "Sites.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// A way in which device code sees an allocation: as an array of a type, one of
/// whose elements begins Phase bytes into it.
struct View {
  const Layout *Shape;
  size_t Phase;
  View *Next;
};

struct Allocation {
  Storage *Owner;
  /// Its offsets in the arena. In a slab they include the padding, so that
  /// neighbours adjoin.
  Range Extent;
  size_t Bytes;
  /// Distinguishes it from later allocations at the same address. Zero while it
  /// is free.
  uint64_t Serial;
  /// The number of the last Walk that reached it.
  uint64_t Walk;
  View *Views;
  Site *Place;
  /// See hashOfName.
  uint64_t NameHash;
  Allocation *NextFree;

  bool hasView(const Layout *Shape, size_t Phase) const {
    for (const View *Each = Views; Each; Each = Each->Next)
      if (Each->Shape == Shape && Each->Phase == Phase)
        return true;
    return false;
  }

  void addView(const Layout *Shape, size_t Phase) {
    View *Added = newZeroed<View>();
    *Added = View{Shape, Phase, Views};
    Views = Added;
  }

  void dropViews() {
    while (View *Dropped = Views) {
      Views = Dropped->Next;
      os::freeHeap(Dropped);
    }
  }

  /// Calls Visit with the arena offset and the field of each pointer that lies
  /// wholly in Part.
  template <class Function>
  void forEachPointer(Range Part, Function Visit) const {
    const size_t End = lesser(Part.End, Extent.Begin + Bytes);
    for (const View *Each = Views; Each; Each = Each->Next) {
      const size_t Stride = Each->Shape->Stride;
      size_t Element = Extent.Begin + Each->Phase;
      if (Part.Begin > Element)
        Element += (Part.Begin - Element) / Stride * Stride;
      for (; Element < End; Element += Stride) {
        for (const PointerField &Field : Each->Shape->Fields) {
          const size_t Offset = Element + Field.Offset;
          if (Offset >= Part.Begin && Offset + sizeof(void *) <= End)
            Visit(Offset, Field);
        }
      }
    }
  }
};

/// The unit of a slab, which is also the alignment that the vendors give.
constexpr size_t GranuleBytes = 256;
constexpr size_t SmallGranuleLimit = 64;

/// The byte after the last belongs to the allocation too: see HostBlock.
inline size_t granulesFor(size_t Bytes) { return Bytes / GranuleBytes + 1; }

/// A bump allocator with a free list for each size. A record keeps its extent
/// as long as the slab lives.
struct SlabAllocator {
  Allocation **ByGranule;
  size_t GranuleCount;
  size_t UsedGranules;
  size_t LiveCount;
  Allocation *FreeByGranules[SmallGranuleLimit + 1];

  static SlabAllocator *create(size_t Bytes) {
    SlabAllocator *Made = newZeroed<SlabAllocator>();
    Made->GranuleCount = Bytes / GranuleBytes;
    Made->ByGranule = requireMemory<Allocation *>(
        os::allocateZeroed(Made->GranuleCount, sizeof(Allocation *)));
    return Made;
  }

  bool hasRoomFor(size_t Granules) const {
    return FreeByGranules[Granules] || Granules <= GranuleCount - UsedGranules;
  }

  /// The result's Bytes is not zero if it comes from a free list.
  Allocation &take(size_t Granules) {
    ++LiveCount;
    if (Allocation *Reused = FreeByGranules[Granules]) {
      FreeByGranules[Granules] = Reused->NextFree;
      return *Reused;
    }
    Allocation *Made = newZeroed<Allocation>();
    Made->Extent.Begin = UsedGranules * GranuleBytes;
    for (size_t Step = 0; Step < Granules; ++Step)
      ByGranule[UsedGranules++] = Made;
    Made->Extent.End = UsedGranules * GranuleBytes;
    return *Made;
  }

  void giveBack(Allocation &Freed) {
    --LiveCount;
    Allocation *&First = FreeByGranules[Freed.Extent.bytes() / GranuleBytes];
    Freed.NextFree = First;
    First = &Freed;
  }

  Allocation *allocationAt(size_t Offset) const {
    const size_t Granule = Offset / GranuleBytes;
    return Granule < UsedGranules ? ByGranule[Granule] : nullptr;
  }

  static void destroy(SlabAllocator *Doomed) {
    for (size_t Offset = 0; Allocation *Each = Doomed->allocationAt(Offset);) {
      Offset = Each->Extent.End;
      Each->dropViews();
      os::freeHeap(Each);
    }
    os::freeHeap(Doomed->ByGranule);
    os::freeHeap(Doomed);
  }
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_ALLOCATION_H
