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
  Legality(Analysis &Facts, SoundValueNumbering &Proven);

  /// Why a buffer must stay what it is.
  std::optional<Cause> whyNotManaged(BufferId Buffer) const;
  /// Why the two must stay apart although their contents agree.
  std::optional<Cause> whyNotMerged(const Twins &Pair) const;
  std::optional<Cause> whyNotMerged(const Borrow &B) const;

private:
  /// Both of those ask this. With Lends, the host keeps its allocations.
  std::optional<Cause> whyNotShared(const BufferSet &Hosts, BufferId Device,
                                    bool Lends) const;
  std::optional<Cause> whyFailureIsLost(const Borrow &B) const;
  std::optional<Cause> whyNotReallocated(BufferId Buffer,
                                         const BufferSet &Family,
                                         BufferId Borrower) const;
  void keepApart(const UseList &Uses,
                 llvm::function_ref<Cause(const BufferUse &)> Explain);

  Analysis &Facts;
  /// Why no twins merge.
  const std::optional<Cause> Concurrency;
  const IndependentMemory Independent;
  const BufferSet OnlyWrittenOut;
  bool SomeCallNeedsDevice = false;
  /// The buffers that are used at moments which the flows do not know.
  std::map<BufferId, Cause> UsedAnyTime;
  /// Why an allocator that also serves other buffers cannot be changed.
  std::optional<Cause> AgainstSharing;
  /// The frees that have each text for a callee.
  std::map<Span, llvm::SmallVector<const Free *, 1>> FreesByText;
};

/// Hosts, and the buffers that share an allocating call with one.
BufferSet familyOf(const Analysis &Facts, const BufferSet &Hosts);

} // namespace memshift::to_managed

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_LEGALITY_H
