//===- Checks.h - The rules that rewritten code must keep -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Each check adds its faults to the Result. They tell buffers apart by the call
// that allocates them, and do not follow byte ranges or streams.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_CHECK_CHECKS_H
#define MEMSHIFT_CHECK_CHECKS_H

#include "Check/Result.h"

namespace memshift::check {

/// Each side tells the runtime before it uses a tracked buffer, and the device
/// gets the address that the runtime gives.
void checkTracked(Result &Checked);

/// A lambda on the device uses tracked buffers as the marks on its captures
/// allow. Comes straight after checkTracked, whose objects it takes.
void checkLambdas(Result &Checked);

/// Each side uses its own copy of a plain buffer, and that copy is up to date.
void checkPlain(Result &Checked);

/// The host uses memory that has become managed only after a wait for the
/// device's work on it.
void checkWaits(Result &Checked);

/// No subscript or copy steps through a pitched array as if it were dense.
void checkPitches(Result &Checked);

/// No call is inserted where CUDA forbids it.
void checkInsertedCalls(Result &Checked);

/// The edits add hints and waits, and take no work away. With MayFill they may
/// also fill fresh memory and choose another call to free it, as lint does.
void checkOnlyHints(Result &Checked, bool MayFill);

} // namespace memshift::check

#endif // MEMSHIFT_CHECK_CHECKS_H
