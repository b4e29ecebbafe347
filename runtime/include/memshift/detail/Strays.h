//===- Strays.h - Pointers that have left their buffer ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A *stray* is an out-of-bounds pointer, such as `p - lo`. Looking it up would
// find no buffer, or the wrong one. Programs form many that they only compare,
// so the runtime stops a program only when a stray goes to the device. The
// registry's mutex is held throughout.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_STRAYS_H
#define MEMSHIFT_DETAIL_STRAYS_H

#include "Globals.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// The position of the first stray from Address on.
inline size_t strayPosition(uintptr_t Address) {
  const Array<Stray> &Known = processState().Strays;
  size_t Low = 0;
  for (size_t High = Known.itemCount(); Low < High;) {
    const size_t Middle = Low + (High - Low) / 2;
    if (Known[Middle].Address < Address)
      Low = Middle + 1;
    else
      High = Middle;
  }
  return Low;
}

inline const Stray *strayAt(uintptr_t Address) {
  const Array<Stray> &Known = processState().Strays;
  const size_t Position = strayPosition(Address);
  return Position < Known.itemCount() && Known[Position].Address == Address
             ? &Known[Position]
             : nullptr;
}

inline void addStray(Stray Added) {
  if (strayAt(Added.Address))
    return;
  processState().Strays.insertAt(strayPosition(Added.Address), Added);
  invalidateCaches();
}

inline void removeStray(uintptr_t Address) {
  const size_t Position = strayPosition(Address);
  if (strayAt(Address))
    processState().Strays.eraseBetween(Position, Position + 1);
}

/// Forgets the strays of the allocations that start in Freed.
inline void forgetStrays(Range Freed) {
  Array<Stray> &Known = processState().Strays;
  size_t Kept = 0;
  for (const Stray Each : Known)
    if (!Freed.contains(Each.Home))
      Known[Kept++] = Each;
  Known.eraseBetween(Kept, Known.itemCount());
}

/// The part of Pointers around Address that holds no stray.
inline Range withoutStrays(Range Pointers, uintptr_t Address) {
  if (strayAt(Address))
    return Range{Address, Address};
  const Array<Stray> &Known = processState().Strays;
  const size_t Next = strayPosition(Address);
  if (Next != 0)
    Pointers.Begin = greater(Pointers.Begin, Known[Next - 1].Address + 1);
  if (Next != Known.itemCount())
    Pointers.End = lesser(Pointers.End, Known[Next].Address);
  return Pointers;
}

inline void rejectStray(uintptr_t Address) {
  if (strayAt(Address))
    abortWith("use a pointer that an offset has taken out of its buffer",
              "keep the offset in the index, or leave the buffer managed");
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_STRAYS_H
