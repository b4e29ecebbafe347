//===- ArgumentUse.h - What Arguments.h calls -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_ARGUMENTUSE_H
#define MEMSHIFT_DETAIL_ARGUMENTUSE_H

#include "Arguments.h"
#include "Launch.h"
#include "Temporaries.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// Has a placement new, as the standard one would need <new>.
struct ArgumentUse::Engine : LaunchUse {
  Engine() {} // NOLINT(modernize-use-equals-default): it would zero the base.
  static void *operator new(size_t, void *Place) { return Place; }
  static void operator delete(void *, void *) {}
};

inline void ArgumentUse::construct() {
  static_assert(sizeof(Engine) <= sizeof(Space), "raise MEMSHIFT_VERSION too");
  new (static_cast<void *>(Space)) Engine;
}

inline void ArgumentUse::destroy() { engine().~Engine(); }

inline void ArgumentUse::spare(const uint64_t *Names) { engine().spare(Names); }

inline void *ArgumentUse::prepare(const volatile void *Pointer, Stream Target,
                                  Work Purpose, Range Within) {
  return engine().prepare(Pointer, Target, Purpose, Within);
}

inline void *ArgumentUse::prepare(const Need &Wanted, Order When) {
  return engine().prepare(Wanted, When);
}

inline void prepareObject(void *Object, const Layout *Shape, Work Kind,
                          Depth Extent, Order When, ArgumentUse &Use) {
  if (!Shape)
    return;
  for (const PointerField &Field : Shape->Fields) {
    char *Place = static_cast<char *>(Object) + Field.Offset;
    const Need Wanted = {loadAddress(Place), Kind, Extent, Field.Target(),
                         everything()};
    storeAddress(Place, addressOf(Use.prepare(Wanted, When)));
  }
}

inline void prepareCaptures(const Array<CopiedCapture> &Copies, Range Whole,
                            Work Kind, Depth Extent, Order When,
                            ArgumentUse &Use) {
  for (const CopiedCapture &Each : Copies) {
    if (!Each.Shape || !Whole.contains(Each.Place.Begin))
      continue;
    const bool IsRead = Each.Kind == Work::Reading;
    for (size_t Place = Each.Place.Begin; Place < Each.Place.End;
         Place += Each.Shape->Stride)
      prepareObject(reinterpret_cast<void *>(Place), Each.Shape,
                    IsRead ? Work::Reading : Kind,
                    IsRead ? Depth::Deep : Extent, When, Use);
  }
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_ARGUMENTUSE_H
