//===- Jobs.h - Device work, and the bytes that it shares -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_STREAMS_JOBS_H
#define MEMSHIFT_ANALYSIS_STREAMS_JOBS_H

#include "Analysis/Uses/KernelSlices.h"

namespace memshift {

/// One pointer that device work or the host uses, in values.
struct Job {
  const ContextPoint *Start = nullptr;
  /// The innermost of the user's operations that makes the use. The read of a
  /// variable by its name has none.
  const Op *Source = nullptr;
  BufferSet Buffers;
  bool Writes = false;
  Access::Ordering Order = Access::Plain;
  /// The first byte, or what a kernel is given. The base may be null.
  BaseAndOffset Pointer;
  /// Unset for a kernel.
  std::optional<Polynomial> Bytes;
  /// The launch of the graph that Start was recorded in, if any.
  const ContextPoint *Replay = nullptr;

  const ContextPoint *queuedAt() const { return Replay ? Replay : Start; }
  const Op &operation() const { return *Start->At.Operation; }
};

/// Whether Value depends on the turn of a loop.
bool varies(const Expr *Value);
bool varies(const BaseAndOffset &Pointer);

/// The statements that hold a read of a buffer by its variable's name.
llvm::DenseSet<const Stmt *> findReaders(const Analysis &Facts);

enum class Overlap : uint8_t { None, Possible, Certain };

/// Tells whether two uses are of the same bytes.
class JobComparer {
public:
  explicit JobComparer(Analysis &Facts) : Facts(Facts) {}

  /// U, which is by the operation at When.
  Job describe(const BufferUse &U, const ContextPoint &When);

  /// IsOfEarlierTurn says that an earlier turn of a loop started Work, on other
  /// memory than this turn's.
  Overlap withHost(const Job &Work, const Job &Touch, bool IsOfEarlierTurn);
  /// Whether there is a byte that both use, and one of them writes.
  bool collide(const Job &Work, const Job &Next, bool IsOfEarlierTurn);
  /// Whether the two are in one block of memory, whatever their bytes.
  bool shareBlock(const Job &Work, const Job &Next, bool IsOfEarlierTurn) const;
  /// Whether one loop has given Work a block of an array on each turn, and a
  /// later one gives Touch those of the same array.
  bool sweepAlike(const Job &Work, const Job &Touch) const;
  bool isInside(const Job &Work, const Stmt &Outer) const {
    return Facts.Values.isUnder(Work.queuedAt(),
                                [&](const Stmt &S) { return &S == &Outer; });
  }

private:
  /// The cells that a kernel's accesses may be of.
  struct KernelCells {
    CellSet Used;
    CellSet Written;
  };

  BufferUse widen(BufferUse U, ContextPoint &When);
  CellSet cellsOf(const Access &A) const;
  const KernelCells &cellsOf(FunctionId Kernel);
  bool usesField(const Job &Work, const Job &Touch);
  bool isWhole(const Job &Work);
  bool areInOneLoop(const Job &A, const Job &B) const;
  bool isOutsideCopy(const Job &Work, const Job &Touch);
  bool isOutsideSlice(const Job &Work, const Job &Touch);
  bool areOtherPlaces(const Job &Work, const Job &Touch) const;
  bool reaches(const Job &Work, const Polynomial &Byte, bool MustWrite);
  bool haveSameNumbers(const Job &A, const Job &B);

  Analysis &Facts;
  KernelSlices Slices{Facts};
  std::map<FunctionId, KernelCells> ByKernel;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_STREAMS_JOBS_H
