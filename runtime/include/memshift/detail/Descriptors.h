//===- Descriptors.h - Arenas that a library keeps -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_DESCRIPTORS_H
#define MEMSHIFT_DETAIL_DESCRIPTORS_H

#include "Launch.h"

namespace memshift {
namespace detail {

template <class Handle> uintptr_t keyAt(const void *Place) {
  return addressOf(*static_cast<const Handle *>(Place));
}

/// One pointer that a descriptor is given. As a default argument it lives until
/// the end of the full expression, by when a new descriptor has its value.
class Keeping {
public:
  Keeping() = default;
  Keeping(const Keeping &) = delete;
  Keeping &operator=(const Keeping &) = delete;
  ~Keeping() {
    if (!ReadKey)
      return;
    const Lock Guard(&processState().HandleMutex);
    HandleRecord &Record =
        recordFor(processState().Descriptors, ReadKey(Place));
    // The other pointers of this call began before any of them ended.
    if (Record.Generation < Begun)
      Record.restart(tick());
    if (Kept.Serial)
      Record.add(Kept);
  }

  /// For the call that creates the descriptor. Returns the device address.
  template <class Handle>
  void *keepInNew(const volatile void *Pointer, Handle *Result) {
    Place = Result;
    ReadKey = keyAt<Handle>;
    Begun = tick();
    return describe(Pointer);
  }

  /// Returns the device address.
  void *keepIn(const volatile void *Pointer, uintptr_t Key) {
    void *Result = describe(Pointer);
    if (Kept.Serial) {
      const Lock Guard(&processState().HandleMutex);
      recordFor(processState().Descriptors, Key).add(Kept);
    }
    return Result;
  }

private:
  static uint64_t tick() { return addAtomically(&processState().KeptClock, 1); }

  void *describe(const volatile void *Pointer) {
    if (const Allocation *Found = findAllocation(Pointer))
      Kept = KeptNeed{flatNeed(Pointer, Work::Reading), Found->Serial,
                      requireCurrentDevice(), 0};
    return deviceAddress(Pointer);
  }

  KeptNeed Kept = {};
  const void *Place = nullptr;
  uintptr_t (*ReadKey)(const void *) = nullptr;
  uint64_t Begun = 0;
};

inline void prepareKept(uintptr_t Key, Work Kind, Order When, LaunchUse &Use) {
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
} // namespace memshift

#endif // MEMSHIFT_DETAIL_DESCRIPTORS_H
