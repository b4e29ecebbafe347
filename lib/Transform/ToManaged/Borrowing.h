//===- Borrowing.h - Device buffers in the host's blocks --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A device buffer may have one twin on one run or call, and another on the
// next: its contents come from either of two loaders, or a helper uploads
// whatever it is given. No one allocation can then serve both. So the host's
// blocks all become managed, and the device's pointer is set to the one at
// hand. The host still owns that block, and frees it.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_BORROWING_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_BORROWING_H

#include "Analysis/Analysis.h"

namespace memshift {

struct Borrow {
  BufferId Device = NoId;
  /// The first copy in the allocation's function, and its pointer on the host,
  /// which is read at the allocation.
  Site FirstCopy;
  const Expr *Lender = nullptr;
  /// What that may point to.
  BufferSet Hosts;

  /// The copies from one to the same place in the other.
  std::set<const Op *> Copies;
  /// Only an upload shows that the host's block is large enough.
  bool TrustsUpload = false;
  /// A kernel, a fill or another copy may write it.
  bool IsWritten = false;
  /// Set if it needs a block of its own.
  std::optional<Cause> Failure;

  BufferSet buffers() const { return Hosts | setOf(Device); }
};

/// The device buffers whose allocations can name the host's end of a copy.
std::vector<Borrow> findLenders(Analysis &Facts, SoundValueNumbering &Proven);

/// Fills in the rest of each.
void proveBorrows(Analysis &Facts, SoundValueNumbering &Proven,
                  llvm::MutableArrayRef<Borrow> Borrows);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_BORROWING_H
