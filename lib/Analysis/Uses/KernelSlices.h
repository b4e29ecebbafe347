//===- KernelSlices.h - The bytes that a launch leaves alone ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_USES_KERNELSLICES_H
#define MEMSHIFT_ANALYSIS_USES_KERNELSLICES_H

#include "Analysis/Analysis.h"
#include "Analysis/Symbolic/Prover.h"

namespace memshift {

/// Whether two ranges from one pointer, in values, seem to share no byte. Sizes
/// and offsets are taken to be positive, so this is for warnings alone.
bool seemApart(const Range &A, const Range &B, Prover Known = {});

/// Bounds each access of a launch by the tests around it and by the launch's
/// shape. Unlike a footprint, it has the values of one calling context, and
/// keeps the accesses apart.
class KernelSlices {
public:
  explicit KernelSlices(Analysis &Facts) : Facts(Facts) {}

  /// Whether the launch seems to leave alone that Part of the memory at Base,
  /// which is in one of Buffers. Launched is from ValueNumbering::keep.
  bool spares(const ContextPoint *Launched, const BufferSet &Buffers,
              const Expr *Base, const Range &Part, bool OnlyWrites);

private:
  struct Slice {
    BufferSet Buffers;
    bool Writes = false;
    /// Null if the access cannot be told in values.
    const Expr *Base = nullptr;
    Range Part;
    Prover Known;
  };

  std::optional<Polynomial> valueOf(const Expr *E, const ContextPoint &When);
  const Expr *withShape(const Expr *Value);
  void assume(llvm::ArrayRef<Inequality> Tests, const ContextPoint &When,
              Prover &Known);
  void assumeUnequal(const Expr *Condition, bool Outcome,
                     const ContextPoint &When, Prover &Known);
  void assumeOutcome(const Stmt &If, bool Outcome, const ContextPoint &When,
                     Prover &Known);
  void assumeStart(const ContextPoint &Body, const Stmt &Loop, Prover &Known);
  void add(const ContextPoint &When, Prover Known);
  void walk(const ContextPoint &When, Prover Known);

  Analysis &Facts;
  /// The launch that is being walked.
  const ContextPoint *Current = nullptr;
  unsigned CallsLeft = 0;
  std::map<const ContextPoint *, std::vector<Slice>> ByLaunch;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_USES_KERNELSLICES_H
