//===- Capacity.h - Sizes that may exceed the device ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Managed memory may be larger than the device, and makes room for a
// cudaMalloc. Tracked code can do both, and plain code neither.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_CAPACITY_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_CAPACITY_H

#include "Edit/Edit.h"
#include "Transform/ToExplicit/Legality.h"

namespace memshift::to_explicit {

class Capacity {
public:
  explicit Capacity(Analysis &Facts) : Facts(Facts) {}

  /// Gives the buffers that must not be plain, and refuses those that no host
  /// could hold either.
  std::map<BufferId, Cause> findOversized(Refusals &Into);

  /// False if the allocation is small in every build.
  bool mayNotFit(const Site &Allocation);

  /// Lets the program's own cudaMalloc calls evict the copies of Tracked.
  void writeOwnAllocations(const BufferSet &Tracked, EditSet &Edits);

private:
  Analysis &Facts;
  SoundValueNumbering Values{Facts.Prog, Facts.Pointers, Facts.Mods,
                             /*ModelsWrapping=*/false};
};

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_CAPACITY_H
