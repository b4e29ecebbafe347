//===- SideEffects.h - What managed memory did in passing -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Managed memory is there when the device is full, needs no call that blocks,
// and makes a cudaMemcpy wait. Explicit memory does none of this by itself.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_SIDEEFFECTS_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_SIDEEFFECTS_H

#include "Analysis/Streams/StreamActivity.h"
#include "Edit/Edit.h"
#include "Transform/ToExplicit/Legality.h"

namespace memshift::to_explicit {

/// Refuses the buffers that stand in for device memory that was not to be had.
void refuseFallbacks(Analysis &Facts, Refusals &Into);

/// Refuses the buffers that are used while a kernel waits for the host, since a
/// copy could wait for that kernel.
void refuseGatedUses(Analysis &Facts, const StreamActivity &Activities,
                     Refusals &Into);

/// Refuses the buffers that the host uses while a kernel's `printf` is pending,
/// since a copy would flush it.
void refuseFlushingUses(Analysis &Facts, const StreamActivity &Activities,
                        Refusals &Into);

/// Whether the program could tell that a blocking copy returned before it was
/// done. That takes more than Plain buffers on streams that wait for each
/// other.
bool mayObserveWaits(const Analysis &Facts, const BufferSet &Plain);

/// A copy within the device does not wait, as one of managed memory did. Adds
/// that wait, with Checked to make a statement of it. Gives whether it could.
bool keepWait(const Analysis &Facts, const Site &Copy, const BufferSet &For,
              llvm::function_ref<std::string(const std::string &)> Checked,
              EditSet &Edits);

/// Whether the host waits for a copy or a fill of managed memory. It does not
/// wait for one within the device.
bool waitsIfManaged(const Transfer &Moved);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_SIDEEFFECTS_H
