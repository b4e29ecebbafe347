//===- StridedAccess.h - Preparing rows for the host ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_STRIDEDACCESS_H
#define MEMSHIFT_DETAIL_STRIDEDACCESS_H

#include "HostAccess.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// Makes Whole, which lies in one piece with these contents, a patch. Leaves
/// IsPatched false if it is better kept in the map.
inline Status tryToPatch(Arena &Owner, const Strided &Whole, Contents Held,
                         Access Kind, bool &IsPatched) {
  PatchList &Known = Owner.Patches;
  const bool IsThere = Known.covers(Whole) || Held.isOn(HostSide);
  const bool Downloads = !IsThere && Kind != Access::Overwrite;
  IsPatched = Whole.RowCount > 1 && Known.itemCount() < PatchLimit &&
              !Held.isFilled() && !Owner.isProtected() &&
              !(Downloads && Known.mayHaveWritten(Whole));
  if (!IsPatched)
    return Succeeded;
  if (Downloads)
    MEMSHIFT_TRY(Owner.loadRows(StridedPiece{Whole, Held}));
  Known.add(Patch{Whole, Kind != Access::Read});
  return Succeeded;
}

/// Makes Wanted valid on the host, as far as it lies in the arena.
inline Status prepareRows(Arena &Owner, const Strided &Wanted, Access Kind) {
  if (Kind != Access::Read)
    MEMSHIFT_TRY(Owner.waitForUploads());
  LocalArray<Range> Loose;
  bool HasMissed = false;
  const ptrdiff_t Stop = Strided::of(Owner.whole()).stop();
  Range Rest = {
      static_cast<size_t>(greater(Wanted.Start, ptrdiff_t(0))),
      static_cast<size_t>(greater(lesser(Wanted.stop(), Stop), ptrdiff_t(0)))};
  while (!Rest.isEmpty()) {
    Piece Next = Owner.Map.firstPiece(Rest);
    Rest.Begin = Next.Extent.End;
    if (Arena::allows(Next.Held, Kind))
      continue;
    const Strided Whole = Wanted.within(Next.Extent);
    bool IsPatched = false;
    HasMissed |= Whole.RowCount != 0 && !Owner.Patches.covers(Whole);
    MEMSHIFT_TRY(tryToPatch(Owner, Whole, Next.Held, Kind, IsPatched));
    if (IsPatched) {
      Wanted.intersect(Range{Next.Extent.Begin, Whole.hull().Begin}, Loose);
      Next.Extent.Begin = Whole.hull().End;
    }
    Wanted.intersect(Next.Extent, Loose);
  }
  Owner.Misses += HasMissed;
  if (Kind != Access::Overwrite)
    MEMSHIFT_TRY(Owner.load(Loose));
  markOnHost(Owner.Map, Loose, Kind != Access::Read);
  return Owner.waitForWriters();
}

/// Serves Wanted by 2D copies, unless a flat one would do better: the gaps are
/// narrow, or the host is going through the columns one by one.
inline bool tryAsRows(Arena &Owner, const Strided &Wanted, Access Kind) {
  if (Owner.Slab || Wanted.RowPitch < RowCostBytes ||
      Wanted.RowPitch >= PitchLimit || Wanted.RowBytes > Wanted.RowPitch / 2)
    return false;
  const ArenaLock Guard(&Owner, ArenaLock::ForHost);
  if (Owner.PointerBearingCount != 0 || Owner.InPlace != 0 ||
      Owner.Misses >= 2 * PatchLimit)
    return false;
  const char *const Action = "bring a buffer to the host";
  require(Owner.limitSegments(), Action);
  require(prepareRows(Owner, Wanted, Kind), Action);
  return true;
}

/// The Start of Wanted counts from Pointer, and its rows may overlap.
inline void handleStridedAccess(uintptr_t Pointer, Strided Wanted,
                                Access Kind) {
  const ErrnoGuard KeptErrno;
  const Allocation *Found = lookUp(Pointer).Found;
  const Range Everything = {0, MaxAddress};
  if (!Found || homeOfStray(Pointer).Found)
    return needAddresses(Pointer, Everything, keepingOldBytes(Kind));
  const uintptr_t Base = startOf(*Found);
  Wanted.Start += static_cast<ptrdiff_t>(Pointer - Base);
  const auto Bytes = static_cast<ptrdiff_t>(Found->Bytes);
  // So far outside, the program's 32-bit index has wrapped, as in
  // `p[base + y * unsigned(-w)]`.
  if (Wanted.Start <= -PitchLimit || Wanted.stop() - Bytes >= PitchLimit)
    return needAddresses(Pointer, Everything, keepingOldBytes(Kind));
  if (Wanted.stop() <= 0)
    return;
  const bool HasGaps = Wanted.RowCount > 1 && Wanted.RowPitch > Wanted.RowBytes;
  if (HasGaps && tryAsRows(arenaOf(*Found), Wanted, Kind))
    return;
  const Range Hull = {
      Base + static_cast<size_t>(greater(Wanted.Start, ptrdiff_t(0))),
      Base + static_cast<size_t>(Wanted.stop())};
  needAddresses(Pointer, Hull, HasGaps ? keepingOldBytes(Kind) : Kind);
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_STRIDEDACCESS_H
