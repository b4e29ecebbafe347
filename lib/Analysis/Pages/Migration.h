//===- Migration.h - Where managed pages move -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Follows the residency of each block of managed memory along every path, with
// each call seen in its own context. A use whose pages may be on the other side
// is a need. It is served before the outermost loop or call in which the other
// side leaves the buffer alone. A touch of a few elements moves nothing.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_PAGES_MIGRATION_H
#define MEMSHIFT_ANALYSIS_PAGES_MIGRATION_H

#include "Analysis/Analysis.h"

namespace memshift {

/// A place for a prefetch.
struct PageNeed {
  FunctionId In = NoId;
  const Stmt *At = nullptr;
  bool IsAfter = false;
  /// To the device unless it is a Touch. It holds at the start of At. If its
  /// Source is an allocation, it is for all that that gives.
  BufferUse What;
  /// Each time that it runs, it is for all of its allocation.
  bool IsWhole = false;
  /// Each time that it runs, its buffers have been allocated.
  bool IsAllocated = false;
  /// The default stream will do if that of the use cannot be named.
  bool MayUseDefaultStream = false;
  /// A loop repeats it, and the buffers are not Returning.
  bool IsOnce = false;

  /// Whether the use is an operation of the statement that follows the place.
  bool isAtUse() const;
};

/// Work on the device that has to fault a buffer in.
struct ColdUse {
  Site At;
  BufferId Buffer = NoId;
  /// Null if the host has not touched the buffer.
  const Op *LastHostUse = nullptr;
  /// Set if the program's prefetch went to the host.
  const Op *LastHint = nullptr;
  bool IsOnOtherDevice = false;
};

/// One of the program's prefetches that does not fit.
struct Mismatch {
  enum Kind : uint8_t { TooLong, TooShort, OtherDevice, OtherStream };

  Kind K = TooLong;
  const Op *Prefetch = nullptr;
  BufferId Buffer = NoId;
  /// The launch that it was meant for, unless it is the size that is wrong.
  const Op *Launched = nullptr;
};

/// Pages go to the other side, for a use or a prefetch, in one calling context.
struct PageMove {
  /// It has no operation if the use is that of a whole loop.
  ContextPoint When;
  /// As in BufferUse.
  const Op *Source = nullptr;
  BufferId Buffer = NoId;
  bool IsToDevice = false;
  /// It is a touch of a few elements, after which the rest stays where it was.
  bool IsSlight = false;

  auto key() const {
    return std::tuple(Buffer, When.key(), Source, IsToDevice, IsSlight);
  }
  bool operator<(const PageMove &Other) const { return key() < Other.key(); }
};

struct Migrations {
  std::vector<PageNeed> Needs;
  /// The uses by the device for which no place could be found.
  std::vector<PageNeed> Unserved;
  std::vector<ColdUse> Cold;
  std::vector<Mismatch> Mismatches;
  /// The host's operations that fault much of a buffer back.
  std::map<const Op *, BufferSet> FaultsOnHost;

  /// The buffers that a device uses, and that are too small each time.
  BufferSet Small;
  BufferSet UsedByDevice;
  /// What the host does with buffers after a device has had them.
  BufferSet Rewritten;
  BufferSet Probed;
  /// The buffers that may go to a device again after the host has taken them.
  BufferSet Returning;
};

/// Whether the text for a need can be written.
using Speller = llvm::function_ref<bool(const PageNeed &)>;

using MoveObserver = llvm::function_ref<void(const PageMove &)>;

/// What the program does as it is written. It has no Needs. OnMove may see one
/// move many times.
Migrations findMigrations(Analysis &Facts, int64_t MinBytes,
                          MoveObserver OnMove = nullptr);
/// What the program does with the prefetches that this gives as Needs.
Migrations placePrefetches(Analysis &Facts, int64_t MinBytes, Speller CanSpell);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_PAGES_MIGRATION_H
