//===- Parcels.h - The allocations in a buffer ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A *parcel* is one allocation of the program. Most buffers are one parcel. A
// *slab* is a buffer that is cut into many small ones, so that they can move
// together. A *holder* is a parcel that is known to hold pointers.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_PARCELS_H
#define MEMSHIFT_DETAIL_PARCELS_H

#include "Layout.h"
#include "Sites.h"

namespace memshift {
namespace detail {

/// A way in which device code sees a parcel: as an array of a type, one of
/// whose elements begins Phase bytes into it.
struct View {
  const Layout *Shape;
  size_t Phase;
  View *Next;
};

struct Parcel {
  Storage *Owner;
  /// In a slab it takes in the padding, so that neighbours adjoin.
  Range Extent;
  size_t Bytes;
  /// Tells it from later allocations at the same address. Zero while it is
  /// free.
  uint64_t Serial;
  /// The last walk that reached it.
  uint64_t Walk;
  View *Views;
  Site *Place;
  Parcel *NextFree;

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

  /// Calls Visit with the buffer offset and the field of each pointer that lies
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
constexpr size_t ParcelGranuleLimit = 64;

/// The byte after the last belongs to the parcel too: see HostBlock.
inline size_t granulesFor(size_t Bytes) { return Bytes / GranuleBytes + 1; }

/// A parcel keeps its extent as long as the slab lives, and is reused for
/// allocations of as many granules.
struct SlabParcels {
  Parcel **ByGranule;
  size_t GranuleCount;
  size_t UsedGranules;
  size_t LiveParcels;
  Parcel *FreeByGranules[ParcelGranuleLimit + 1];

  static SlabParcels *create(size_t Bytes) {
    SlabParcels *Made = newZeroed<SlabParcels>();
    Made->GranuleCount = Bytes / GranuleBytes;
    Made->ByGranule = requireMemory<Parcel *>(
        os::allocateZeroed(Made->GranuleCount, sizeof(Parcel *)));
    return Made;
  }

  bool hasRoomFor(size_t Granules) const {
    return FreeByGranules[Granules] || Granules <= GranuleCount - UsedGranules;
  }

  /// A reused parcel still has its Bytes.
  Parcel &take(size_t Granules) {
    ++LiveParcels;
    if (Parcel *Reused = FreeByGranules[Granules]) {
      FreeByGranules[Granules] = Reused->NextFree;
      return *Reused;
    }
    Parcel *Made = newZeroed<Parcel>();
    Made->Extent.Begin = UsedGranules * GranuleBytes;
    for (size_t Step = 0; Step < Granules; ++Step)
      ByGranule[UsedGranules++] = Made;
    Made->Extent.End = UsedGranules * GranuleBytes;
    return *Made;
  }

  void giveBack(Parcel &Freed) {
    --LiveParcels;
    Parcel *&First = FreeByGranules[Freed.Extent.bytes() / GranuleBytes];
    Freed.NextFree = First;
    First = &Freed;
  }

  Parcel *parcelAt(size_t Offset) const {
    const size_t Granule = Offset / GranuleBytes;
    return Granule < UsedGranules ? ByGranule[Granule] : nullptr;
  }

  static void destroy(SlabParcels *Doomed) {
    for (size_t Offset = 0; Parcel *Each = Doomed->parcelAt(Offset);) {
      Offset = Each->Extent.End;
      Each->dropViews();
      os::freeHeap(Each);
    }
    os::freeHeap(Doomed->ByGranule);
    os::freeHeap(Doomed);
  }
};

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_PARCELS_H
