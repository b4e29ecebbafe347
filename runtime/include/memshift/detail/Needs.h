//===- Needs.h - What later work will use -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A library's descriptor and a graph keep device addresses for work that runs
// later. The runtime keeps their needs beside them, by the handle's value.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_NEEDS_H
#define MEMSHIFT_DETAIL_NEEDS_H

#include "Registry.h"

namespace memshift {
namespace detail {

enum class Depth {
  /// The allocation alone.
  Flat,
  /// The same, and the work may store pointers.
  FlatRelinking,
  /// The allocation and all that it leads to.
  Deep,
  /// The same, and the work may store pointers.
  Relinking
};

/// What device work asks of the runtime for one pointer.
struct Need {
  uintptr_t Address;
  Work Kind;
  Depth Extent;
  /// The layout of what is at Address, if it has pointers and the need is deep.
  const Layout *Shape;
  /// The host addresses that the work stays within.
  Range Within;

  bool isDeep() const {
    return Extent == Depth::Deep || Extent == Depth::Relinking;
  }
  bool relinks() const {
    return Extent == Depth::FlatRelinking || Extent == Depth::Relinking;
  }
  bool equals(const Need &Other) const {
    return Address == Other.Address && Kind == Other.Kind &&
           Extent == Other.Extent && Shape == Other.Shape &&
           Within.equals(Other.Within);
  }
};

inline Need flatNeed(const volatile void *Pointer, Work Kind,
                     Range Within = everything()) {
  return Need{addressOf(Pointer), Kind, Depth::Flat, nullptr, Within};
}

/// The addresses of Elements elements, from Pointer[First] on. A count below 1,
/// or a range that no buffer could hold, stands for all addresses.
template <class Element>
Range addressesOf(Element *Pointer, int64_t First, int64_t Elements) {
  const auto Bytes = static_cast<int64_t>(sizeof(Element));
  const int64_t Limit = (int64_t(1) << 48) / Bytes;
  if (Elements < 1 || Elements > Limit || First < -Limit || First > Limit)
    return everything();
  const int64_t Begin =
      static_cast<int64_t>(addressOf(Pointer)) + First * Bytes;
  return Range{
      static_cast<size_t>(greater(Begin, int64_t(0))),
      static_cast<size_t>(greater(Begin + Elements * Bytes, int64_t(0)))};
}

struct KeptNeed {
  Need Wanted;
  /// The allocation's Serial. The need expires when the allocation is freed.
  uint64_t Serial;
  /// The device whose address was handed out.
  int Device;
  /// For a captured copy, the address of its other end.
  uintptr_t Partner;

  bool hasLapsed() const {
    const Allocation *Found = lookUp(Wanted.Address).Found;
    return !Found || Found->Serial != Serial;
  }
};

/// The needs of one descriptor or graph. The runtime does not see a handle
/// being destroyed, so the record stays until the handle's value is reused.
struct HandleRecord {
  HandleRecord *Lower;
  HandleRecord *Higher;
  uintptr_t Handle;
  /// Tells the objects apart that have had this handle.
  uint64_t Generation;
  Array<KeptNeed> Needs;

  uintptr_t start() const { return Handle; }

  void restart(uint64_t Next) {
    Needs.dispose();
    Generation = Next;
  }

  /// Skips a need that is among the latest ones, which a loop of launches
  /// repeats.
  void add(const KeptNeed &Added) {
    const size_t Recent = lesser(Needs.itemCount(), size_t(64));
    for (const KeptNeed *Each = Needs.end() - Recent; Each != Needs.end();
         ++Each)
      if (Each->Wanted.equals(Added.Wanted) && Each->Serial == Added.Serial &&
          Each->Partner == Added.Partner && Each->Device == Added.Device)
        return;
    Needs.append(Added);
  }
};

/// HandleMutex is held.
inline HandleRecord *findRecord(HandleRecord *Node, uintptr_t Handle) {
  while (Node && Node->Handle != Handle)
    Node = Handle < Node->Handle ? Node->Lower : Node->Higher;
  return Node;
}

/// HandleMutex is held.
inline HandleRecord &recordFor(HandleRecord *&Table, uintptr_t Handle) {
  HandleRecord *Found = findRecord(Table, Handle);
  if (!Found) {
    Found = newZeroed<HandleRecord>();
    Found->Handle = Handle;
    insertNode(Table, Found);
  }
  return *Found;
}

/// Drops the needs that have lapsed, and appends the others to Result.
inline void collectNeeds(HandleRecord *const &Table, uintptr_t Handle,
                         Array<KeptNeed> &Result) {
  const Lock Guard(&processState().HandleMutex);
  HandleRecord *Found = findRecord(Table, Handle);
  if (!Found)
    return;
  size_t Live = 0;
  for (const KeptNeed &Each : Found->Needs) {
    if (Each.hasLapsed())
      continue;
    Result.append(Each);
    Found->Needs[Live++] = Each;
  }
  Found->Needs.eraseBetween(Live, Found->Needs.itemCount());
}

inline void recordCaptured(Capture Open, const KeptNeed &Added) {
  expectCaptures();
  const Lock Guard(&processState().HandleMutex);
  HandleRecord &Record =
      recordFor(processState().Graphs, addressOf(Open.Recorded));
  if (Record.Generation != Open.Serial)
    Record.restart(Open.Serial);
  Record.add(Added);
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_NEEDS_H
