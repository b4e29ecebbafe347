//===- PageResidency.h - Where managed pages are at one point ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_PAGES_PAGERESIDENCY_H
#define MEMSHIFT_ANALYSIS_PAGES_PAGERESIDENCY_H

#include "Analysis/Dataflow/PersistentMap.h"
#include "Analysis/Dataflow/Residency.h"
#include "Analysis/Streams/StreamIdentity.h"

namespace memshift {

/// A device, as the key of its value.
using PlaceKey = std::string;

/// The Queue of a move that has ended, or that every stream waits for.
inline constexpr HandleId NoQueue = NoId;

/// Bytes that have been brought to one side, known by their pointer's value.
struct ResidentRange {
  ExprKey Pointer;
  /// Unset for all of the allocation.
  std::optional<Range> Part;
  BufferSet Buffers;
  /// Empty for the host.
  PlaceKey Device;
  /// A stream that other streams may overtake, if it has not been waited for.
  HandleId Queue = NoQueue;

  bool covers(const ResidentRange &Other) const;
  bool operator==(const ResidentRange &) const = default;
};

/// Made, for all the turns of Loop, or with null of each loop around it. Unset
/// unless it is of a device, and of another block on each turn.
std::optional<ResidentRange> overTurns(Analysis &Facts, ResidentRange Made,
                                       const Stmt *Loop);

/// Of one block of managed memory.
struct BlockResidency : Residency {
  // On every path, since the host last took it.
  /// At least a part has gone to a device, or may have.
  bool IsSent = true;
  /// One of the program's own prefetches has, or may have, sent it there.
  bool IsHinted = true;
  /// The same for the host, since the device last took it.
  bool IsHintedBack = true;

  /// As in ResidentRange, for a block that is OnDevice or IsHinted.
  PlaceKey Device;
  HandleId Queue = NoQueue;
  /// On some path.
  const Op *LastHint = nullptr;
  const Op *LastHostUse = nullptr;
  bool MayHaveMetDevice = false;
  /// Much of it has come back to the host, and has not been sent again.
  bool MayBeBack = false;

  void join(const BlockResidency &Other);
  bool operator==(const BlockResidency &) const = default;
};

/// A block is a result of ValueNumbering::blockFrom, or the address of a
/// variable.
class BlockMap {
public:
  /// By the numbers in their texts, so that the heap's layout does not show.
  struct MadeEarlier {
    bool operator()(const Expr *A, const Expr *B) const {
      return std::tuple(A->Text.size(), llvm::StringRef(A->Text), A) <
             std::tuple(B->Text.size(), llvm::StringRef(B->Text), B);
    }
  };
  using OfBuffer = std::map<const Expr *, BlockResidency, MadeEarlier>;

  const OfBuffer &of(BufferId Buffer) const { return Buffers.lookup(Buffer); }
  bool contains(const Expr *Block) const {
    return of(Block->Id).contains(Block);
  }
  const BlockResidency &at(const Expr *Block) const {
    return of(Block->Id).at(Block);
  }
  BlockResidency &operator[](const Expr *Block);

  /// Clears every Queue.
  void settle();
  void join(const BlockMap &Other);
  bool operator==(const BlockMap &Other) const {
    return Buffers == Other.Buffers;
  }

private:
  PersistentMap<OfBuffer> Buffers;
  /// Includes all the buffers that have a Queue.
  BufferSet Unsettled;
};

struct PageResidency {
  BlockMap Blocks;
  std::vector<ResidentRange> Ranges;
  /// The buffers that a prefetch before a statement serves while that runs.
  std::map<BufferId, const Stmt *> Served;
  PlaceKey Device;
  const ContextPoint *Call = nullptr;

  /// Whether all of Buffers are Served.
  bool serves(const BufferSet &Buffers) const;
  /// Forgets what has been brought to a side.
  void forget(const BufferSet &Buffers, bool IsDevice);
  /// Takes all queued work to be done.
  void settle();
  void join(const PageResidency &Other);
  bool operator==(const PageResidency &) const = default;
};

/// The key of a device that differs from path to path.
inline const PlaceKey AnyPlace = "?";

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_PAGES_PAGERESIDENCY_H
