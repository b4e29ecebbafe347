//===- RecordedGraphs.cpp - The work that each graph holds ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/RecordedGraphs.h"

using namespace llvm;

namespace memshift {

IdSet RecordedGraphs::jobsOf(const Expr *Handle,
                             const ContextPoint &When) const {
  if (!Handle)
    return {};
  if (const Expr *Value = Facts.Values.of(Handle, When); Value->K == Expr::Load)
    for (const CellId Cell : Facts.Pointers.targets(Value->base()))
      if (const auto Found = Held.find(Cell); Found != Held.end())
        return Found->second;
  // A handle that a function has returned cannot be traced.
  const bool IsOnly = all_of(make_second_range(Held),
                             [&](const IdSet &Jobs) { return Jobs == Latest; });
  return IsOnly ? Latest : IdSet();
}

IdSet RecordedGraphs::apply(const ContextPoint &When) {
  const Op &O = *When.At.Operation;
  auto Keep = [&](const Expr *Place, const IdSet &Jobs) {
    for (const CellId Cell : Facts.Pointers.targets(Place))
      Held[Cell] = Jobs;
  };
  // The store of a capture's graph comes just before its end.
  const auto *Store =
      &O == When.At.Statement->Ops.data() ? nullptr : (&O - 1)->as<Access>();
  if (O.is(Event::BeginCapture))
    Latest.clear();
  else if (O.is(Event::EndCapture) && Store)
    Keep(Store->Pointer, Latest);
  else if (O.is(Event::InstantiateGraph))
    Keep(O.as<Event>()->Created, jobsOf(O.as<Event>()->Value, When));
  return O.is(Event::LaunchGraph) ? jobsOf(O.as<Event>()->Value, When)
                                  : IdSet();
}

} // namespace memshift
