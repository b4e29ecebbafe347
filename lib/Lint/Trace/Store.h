//===- Store.h - What memory holds at one point of a run --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_TRACE_STORE_H
#define MEMSHIFT_LINT_TRACE_STORE_H

#include "Analysis/Dataflow/PersistentMap.h"
#include "Lint/Trace/Trace.h"

namespace memshift::lint {

/// A number, the address of a function, or Number bytes into a block. A null
/// pointer is the number 0. With neither member set, it is not known.
struct Value {
  Block *In = nullptr;
  const Expr *Number = nullptr;
  bool MayBeNull = false;

  bool isNull() const { return !In && Number && constantValue(Number) == 0; }
  std::optional<int64_t> offset() const {
    return In ? constantValue(Number) : std::nullopt;
  }
  bool operator==(const Value &) const = default;
};

struct Slot {
  int64_t Offset = 0;
  Value Holds;
  /// What PointsTo calls this place.
  const CellSet *Cells = nullptr;

  bool operator==(const Slot &) const = default;
};

struct Lifetime {
  enum Kind : uint8_t {
    Live,
    Ended,
    /// It is ended on some paths and live on others, and all can happen.
    Either,
    Unknown,
  };

  Kind K = Live;
  const Use *End = nullptr;
  /// For Either, the guards of the paths that end it. Null if a function's
  /// result may tell which path was taken.
  const Guard *If = nullptr;
  /// When End ran.
  unsigned Time = 0;
  /// Some paths have not allocated it.
  bool IsPartial = false;

  bool operator==(const Lifetime &) const = default;
};

/// The state of one block.
struct Contents {
  /// Null until the run first touches it.
  Block *Of = nullptr;
  llvm::SmallVector<Slot, 1> Slots;
  /// A pointer that is not among Slots has never been set.
  bool IsComplete = false;
  /// The State::Exposures that Slots take account of.
  unsigned Exposures = 0;
  Lifetime Life;

  const Slot *find(int64_t Offset) const;
  /// The values of the slots that Predicate accepts are no longer known.
  void forget(llvm::function_ref<bool(const Slot &)> Predicate);
  bool operator==(const Contents &) const = default;
};

/// Where two paths are joined.
struct Meeting {
  bool IsReturn = false;
  /// At the end of a call or of a loop's turn, the time when that began.
  std::optional<unsigned> Start;
};

struct State {
  PersistentMap<Contents> Memory;
  const Guard *Under = nullptr;
  /// Grows whenever unseen code may have written the blocks that escape.
  unsigned Exposures = 0;
  /// The current device.
  const Expr *Device = nullptr;
  /// The integer that the function is returning, or null.
  const Expr *Result = nullptr;

  const Contents &peek(const Block &B) const { return Memory.lookup(B.Id); }
  /// The reference is good until the state is next copied.
  Contents &edit(Block &B);

  /// Keeps what holds on both paths.
  void join(const State &Other, Numbers &Values, Meeting Where = {});
  /// Generalises what a turn of a loop has changed since Earlier, so that this
  /// stands for any later turn. The loop began at the time Start.
  void widen(const State &Earlier, Numbers &Values, unsigned Start);
};

/// The value that is either of two.
Value join(const Value &A, const Value &B, Numbers &Values);

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_TRACE_STORE_H
