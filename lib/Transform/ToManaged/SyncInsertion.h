//===- SyncInsertion.h - The waits that managed memory needs ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Some devices forbid the host to touch any managed memory while they work. And
// `cudaMemcpy` waits for the device, which it no longer does once it is deleted
// or has a managed operand. This finds where explicit waits have to be added.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_SYNCINSERTION_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_SYNCINSERTION_H

#include "Analysis/Analysis.h"
#include "Transform/Common/Refusals.h"

namespace memshift {

struct Conversion {
  /// All the memory that becomes managed.
  BufferSet Managed;
  /// The copies and frees that are deleted.
  std::set<const Op *> Removed;
  /// The calls whose status the program looks at.
  std::set<const Op *> Checked;
};

struct PlacedWaits {
  /// The statements that must wait for the device before they run.
  std::vector<Site> Before;
  /// Those among Removed that had something to wait for.
  std::set<const Op *> InPlaceOf;
  /// The copies that stay, and must be waited for. Each is with the statement
  /// to follow.
  std::vector<Site> After;
  /// Where a wait is needed and none can be put.
  Rejections Failures;
};

PlacedWaits placeWaits(Analysis &Facts, SoundValueNumbering &Proven,
                       const Conversion &Planned);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_SYNCINSERTION_H
