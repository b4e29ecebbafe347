//===- Slabs.h - Packing small allocations ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Allocations of one slab share their waits, so a program's first few small
// allocations, such as flags and sums, get an arena each. Only the many that
// make up a linked structure are packed. The slabs' mutex is held throughout.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_SLABS_H
#define MEMSHIFT_DETAIL_SLABS_H

#include "Registry.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline bool isSmall(size_t Bytes) {
  return granulesFor(Bytes) <= SmallGranuleLimit;
}

/// How many small allocations get an arena each. MEMSHIFT_CHECK can check only
/// those, since it protects whole pages.
inline size_t smallArenaLimit() { return isChecking() ? 8192 : 12; }

/// Slabs grow quickly, because a linked structure costs a few transfers for
/// each slab that it spans.
inline size_t nextSlabBytes() {
  size_t Total = 0;
  for (const Arena *Each : processState().Slabs)
    Total += Each->Host.Bytes;
  return greater(size_t(256) << 10, lesser(7 * Total, size_t(64) << 20));
}

inline Status slabWithRoom(Arena *&Found, size_t Granules, int Device,
                           MemorySource Source) {
  for (Arena *Each : processState().Slabs) {
    Found = Each;
    if (Each->HomeDevice == Device && Each->Slab->hasRoomFor(Granules))
      return Succeeded;
  }
  MEMSHIFT_TRY(createArena(Found, nextSlabBytes(), Device, Source,
                           Origin{"slabs of small buffers", nullptr, 0},
                           /*IsSlab=*/true));
  processState().Slabs.append(Found);
  return Succeeded;
}

inline Status allocateInSlab(void *&Result, size_t Bytes, int Device,
                             MemorySource Source, Origin From) {
  Arena *Owner = nullptr;
  MEMSHIFT_TRY(slabWithRoom(Owner, granulesFor(Bytes), Device, Source));
  Site *Place = noteAllocation(From);
  const ArenaLock Guard(Owner);
  Allocation *Made = nullptr;
  bool IsReused = false;
  {
    const Lock RegistryGuard(&processState().Mutex);
    Made = &Owner->Slab->take(granulesFor(Bytes));
    IsReused = Made->Bytes != 0;
    Made->Owner = Owner;
    Made->Bytes = Bytes;
    Made->Place = Place;
    Made->NameHash = hashOfName(From.Name);
    Made->Serial = nextSerial();
  }
  Result = reinterpret_cast<void *>(startOf(*Made));
  if (!IsReused)
    return Succeeded;
  MEMSHIFT_TRY(Owner->limitSegments());
  MEMSHIFT_TRY(Owner->prepareHost(Made->Extent, Access::Overwrite));
  os::fillBytes(Result, 0, Made->Extent.bytes());
  return Succeeded;
}

inline void forgetSlab(const Arena &Leaving) {
  Array<Arena *> &Slabs = processState().Slabs;
  size_t Position = 0;
  while (Slabs[Position] != &Leaving)
    ++Position;
  Slabs.eraseBetween(Position, Position + 1);
}

/// Returns whether that leaves its slab empty.
inline bool releaseInSlab(Allocation &Freed) {
  Arena &Owner = arenaOf(Freed);
  const ArenaLock Guard(&Owner);
  Owner.PointerBearingCount -= Freed.Views != nullptr;
  Freed.dropViews();
  if (Freed.Walk != 0)
    ++Owner.LinkVersion;
  Freed.Walk = 0;
  const Lock RegistryGuard(&processState().Mutex);
  Freed.Serial = 0;
  forgetStrays(Range{startOf(Freed), startOf(Freed) + 1});
  Owner.Slab->giveBack(Freed);
  invalidateCaches();
  return Owner.Slab->LiveCount == 0;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_SLABS_H
