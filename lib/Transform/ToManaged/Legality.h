//===- Legality.h - What forbids managed memory -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_LEGALITY_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_LEGALITY_H

#include "Transform/ToManaged/Plan.h"

namespace memshift::to_managed {

/// Searches the program once, so that a question about one buffer looks only at
/// that buffer's operations.
class Legality {
public:
  explicit Legality(Analysis &Facts);

  /// Why a buffer must stay what it is.
  std::optional<Cause> whyNotManaged(BufferId Buffer) const;
  /// Why the two must stay apart although their contents agree.
  std::optional<Cause> whyNotMerged(const Twins &Pair) const;

private:
  std::optional<Cause> whyNotReallocated(BufferId Buffer,
                                         const BufferSet &Family) const;
  void keepApart(const UseList &Uses,
                 llvm::function_ref<Cause(const BufferUse &)> Explain);

  Analysis &Facts;
  bool SomeCallNeedsDevice = false;
  /// The buffers that are used at moments which the flows do not know.
  std::map<BufferId, Cause> UsedAnyTime;
  /// Why an allocator that also serves other buffers cannot be changed.
  std::optional<Cause> AgainstSharing;
  /// The frees that have each text for a callee.
  std::map<Span, llvm::SmallVector<const Free *, 1>> FreesByText;
};

/// Whether the device is driven in a way that one thread's order does not show.
std::optional<Cause> findConcurrency(Analysis &Facts);

} // namespace memshift::to_managed

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_LEGALITY_H
