//===- Graphs.h - Launching captured work -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_GRAPHS_H
#define MEMSHIFT_DETAIL_GRAPHS_H

#include "Launch.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline Status instantiateWithLog(GraphExec *Result, Graph Source,
                                 MEMSHIFT_API(GraphNode_t) * FailedNode,
                                 char *Log, size_t LogBytes) {
#ifdef MEMSHIFT_AMD
  return hipGraphInstantiate(Result, Source, FailedNode, Log, LogBytes);
#else
  // From CUDA 12 the vendor's form ignores them too.
  (void)FailedNode;
  (void)Log;
  (void)LogBytes;
  return MEMSHIFT_STATUS(cudaGraphInstantiateWithFlags(Result, Source, 0));
#endif
}

inline Status inheritNeeds(Status Made, const GraphExec *Result, Graph Source) {
  if (Made != Succeeded)
    return Made;
  LocalArray<KeptNeed> Needs;
  collectNeeds(processState().Graphs, addressOf(Source), Needs);
  const Lock Guard(&processState().HandleMutex);
  HandleRecord &Record =
      recordFor(processState().Executables, addressOf(*Result));
  Record.restart(0);
  for (const KeptNeed &Each : Needs)
    Record.Needs.append(Each);
  return Succeeded;
}

/// A captured copy moves device addresses, so if either end is pointer-bearing,
/// both must be. Returns whether the other end has become so.
inline bool passViewsOn(const KeptNeed &End) {
  const Allocation *Own = lookUp(End.Wanted.Address).Found;
  Allocation *Other = lookUp(End.Partner).Found;
  if (!Own)
    return false;
  LocalArray<View> Views;
  {
    const Lock Guard(&arenaOf(*Own).Mutex);
    for (const View *Each = Own->Views; Each; Each = Each->Next)
      Views.append(*Each);
  }
  if (!Other) {
    if (Views.itemCount() != 0 &&
        isHostMemory(reinterpret_cast<void *>(End.Partner)))
      abortWith("launch a graph", "it copies pointers to or from the host");
    return false;
  }
  const ArenaLock Guard(&arenaOf(*Other));
  bool HasLearnt = false;
  for (const View &Each : Views) {
    const size_t Stride = Each.Shape->Stride;
    const size_t Into = (End.Wanted.Address - startOf(*Own)) % Stride;
    const size_t ToElement = (Each.Phase + Stride - Into) % Stride;
    HasLearnt |= learnView(*Other, End.Partner + ToElement, Each.Shape);
  }
  return HasLearnt;
}

inline Status launchGraph(GraphExec Launched, Stream Queue,
                          GraphLauncher Launch) {
  LocalArray<KeptNeed> Needs;
  collectNeeds(processState().Executables, addressOf(Launched), Needs);
  if (Needs.itemCount() == 0)
    return Launch(Launched, Queue);
  for (const KeptNeed &Each : Needs)
    if (Each.Device != Needs[0].Device)
      abortWith("launch a graph", "it uses buffers on several devices");

  const DeviceScope Scope(Needs[0].Device);
  LaunchUse Use;
  for (const KeptNeed &Each : Needs)
    if (!Each.Partner)
      Use.prepare(Each.Wanted, Order{Queue, false});
  // The kernels' needs have shown which allocations are pointer-bearing.
  for (bool HasLearnt = true; HasLearnt;) {
    HasLearnt = false;
    for (const KeptNeed &Each : Needs)
      HasLearnt |= Each.Partner && passViewsOn(Each);
  }
  for (const KeptNeed &Each : Needs)
    if (Each.Partner)
      Use.prepare(Each.Wanted, Order{Queue, false});
  return Launch(Launched, Queue);
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_GRAPHS_H
