//===- Temporaries.h - Entry points that span an expression -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// These are apart from Entries.h because their constructors call entry points,
// which only runtime.h defines.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_TEMPORARIES_H
#define MEMSHIFT_DETAIL_TEMPORARIES_H

#include "Entries.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// A LaunchUse, whose layout only the library knows. See Launch.h.
class ArgumentUse {
public:
  ArgumentUse() { construct(); }
  ~ArgumentUse() { destroy(); }
  ArgumentUse(const ArgumentUse &) = delete;
  ArgumentUse &operator=(const ArgumentUse &) = delete;

  MEMSHIFT_ENTRY void spare(const uint64_t *Names);
  MEMSHIFT_ENTRY void *prepare(const volatile void *Pointer, Stream Target,
                               Work Purpose, Range Within = everything());
  MEMSHIFT_ENTRY void *prepare(const Need &Wanted, Order When);

private:
  MEMSHIFT_ENTRY void construct();
  MEMSHIFT_ENTRY void destroy();

  struct Engine;
  Engine &engine() { return *static_cast<Engine *>(placeOf(Space)); }

  alignas(void *) unsigned char Space[256];
};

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
  ~Keeping() { finish(); }

  /// For the call that creates the descriptor. Returns the device address.
  template <class Handle>
  void *keepInNew(const volatile void *Pointer, Handle *Result) {
    Place = Result;
    ReadKey = keyAt<Handle>;
    return describe(Pointer);
  }

  /// Returns the device address.
  MEMSHIFT_ENTRY void *keepIn(const volatile void *Pointer, uintptr_t Key);

private:
  MEMSHIFT_ENTRY void *describe(const volatile void *Pointer);
  MEMSHIFT_ENTRY void finish();

  KeptNeed Kept = {};
  const void *Place = nullptr;
  uintptr_t (*ReadKey)(const void *) = nullptr;
  uint64_t Begun = 0;
};

MEMSHIFT_ENTRY void prepareKept(uintptr_t Key, Work Kind, Order When,
                                ArgumentUse &Use);

/// While it lives, its thread's allocations are managed, and not tracked. The
/// allocator may be in another module, with thread-local variables of its own.
struct ManagedScope {
  ManagedScope() { enter(); }
  ~ManagedScope() { leave(); }
  ManagedScope(const ManagedScope &) = delete;
  ManagedScope &operator=(const ManagedScope &) = delete;

  MEMSHIFT_ENTRY void enter();
  MEMSHIFT_ENTRY void leave();

  uintptr_t Owner = os::threadIdentity();
  /// Through a pointer, only a program with such a scope refers to the call.
  Status (*Allocator)(void **, size_t, unsigned) = MEMSHIFT_API(MallocManaged);
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_TEMPORARIES_H
