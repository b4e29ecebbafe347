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

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline bool hasLapsed(const KeptNeed &Kept) {
  const Allocation *Found = lookUp(Kept.Wanted.Address).Found;
  return !Found || Found->Serial != Kept.Serial;
}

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
    if (hasLapsed(Each))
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
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_NEEDS_H
