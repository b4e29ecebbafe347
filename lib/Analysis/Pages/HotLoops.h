//===- HotLoops.h - Prefetches that would be repeated in vain ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The flow cannot prove that `chunks[c].u` stays resident where loops over the
// chunks have other bounds or tests, so it asks for a prefetch on every turn.
// It also serves a function's first call with a text that all its calls run.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_PAGES_HOTLOOPS_H
#define MEMSHIFT_ANALYSIS_PAGES_HOTLOOPS_H

#include "Analysis/Pages/Migration.h"
#include "Analysis/Pages/PageResidency.h"

namespace memshift {

class HotLoops {
public:
  explicit HotLoops(Analysis &Facts);

  /// Whether Loop is worth no prefetch to the host on each turn.
  bool hasManyTurns(const Stmt &Loop, const ContextPoint &When) const;

  /// Whether a long loop that leaves the device alone runs Need, a prefetch to
  /// the host, as for each particle. It may be around any call of its function.
  bool runsPerElement(const PageNeed &Need, const ContextPoint &When);

  /// Notes the device that is current where Buffer is allocated.
  void setHome(BufferId Buffer, const PlaceKey &Device) {
    Homes[Buffer] = Device;
  }

  /// Whether a loop around When asks for the same bytes on each turn.
  bool repeats(const ResidentRange &Wanted, const ContextPoint &When);

  /// Where the host never touches a buffer whose prefetch is repeated, replaces
  /// its prefetches by one after the allocation.
  void sendAtAllocation(Migrations &Placed,
                        llvm::function_ref<bool(PageNeed &)> CanPlace);

private:
  std::optional<PageNeed> needAfter(BufferId Buffer);

  Analysis &Facts;
  MayExecute Waits;
  std::map<BufferId, PlaceKey> Homes;
  /// The buffers that may be used on another device than their home.
  BufferSet OnManyDevices;
  MayExecute SetsDevice{Facts.Pointers, [this](const Op &O) {
                          return Facts.SwitchesDevice && O.is(Event::SetDevice);
                        }};
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_PAGES_HOTLOOPS_H
