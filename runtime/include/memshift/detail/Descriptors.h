//===- Descriptors.h - Arenas that a library keeps -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_DESCRIPTORS_H
#define MEMSHIFT_DETAIL_DESCRIPTORS_H

#include "Launch.h"
#include "Temporaries.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline uint64_t tickKeptClock() {
  return addAtomically(&processState().KeptClock, 1);
}

inline void Keeping::finish() {
  if (!ReadKey)
    return;
  const Lock Guard(&processState().HandleMutex);
  HandleRecord &Record = recordFor(processState().Descriptors, ReadKey(Place));
  // The other pointers of this call began before any of them ended.
  if (Record.Generation < Begun)
    Record.restart(tickKeptClock());
  if (Kept.Serial)
    Record.add(Kept);
}

inline void *Keeping::keepIn(const volatile void *Pointer, uintptr_t Key) {
  void *Result = describe(Pointer);
  if (Kept.Serial) {
    const Lock Guard(&processState().HandleMutex);
    recordFor(processState().Descriptors, Key).add(Kept);
  }
  return Result;
}

inline void *Keeping::describe(const volatile void *Pointer) {
  if (ReadKey)
    Begun = tickKeptClock();
  if (const Allocation *Found = findAllocation(Pointer))
    Kept = KeptNeed{flatNeed(Pointer, Work::Reading), Found->Serial,
                    requireCurrentDevice(), 0};
  return deviceAddress(Pointer);
}

inline void prepareKept(uintptr_t Key, Work Kind, Order When,
                        ArgumentUse &Use) {
  LocalArray<KeptNeed> Needs;
  collectNeeds(processState().Descriptors, Key, Needs);
  for (KeptNeed &Each : Needs) {
    if (Each.Device != requireCurrentDevice())
      abortWith("use a descriptor", "it was made for another device");
    Each.Wanted.Kind = Kind;
    Use.prepare(Each.Wanted, When);
  }
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_DESCRIPTORS_H
