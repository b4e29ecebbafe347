//===- Downloads.h - Who uses the host's end of a copy too soon -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_DOWNLOADS_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_DOWNLOADS_H

#include "Analysis/Analysis.h"

namespace memshift {

/// The objects on the host that the transfer Copy reads or writes.
CellSet hostEndsOf(const Analysis &Facts, const Op &Copy);

/// Whether S, which holds the copy At, goes on to the next statement if the
/// copy succeeds. A wait after `if (copy(...) == ok) return;` would be skipped.
bool fallsThrough(Analysis &Facts, const Stmt &S, const Site &At);

/// Whether S, which holds Copy, may go on to read what Copy brings to the host
/// or to write one of its ends there, as `if (copy(&done) != ok || done)` does.
/// A wait after S would then come too late.
bool overtakesItsCopy(Analysis &Facts, const Stmt &S, const Op &Copy);

/// The same for a statement that comes after Copy, as the second does in
/// `copy(&count, ...); copy(items, d_items, count * size);`.
bool mayOvertake(Analysis &Facts, const Stmt &Later, const Op &Copy);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_DOWNLOADS_H
