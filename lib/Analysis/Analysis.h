//===- Analysis.h - The analyses that all commands share --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_ANALYSIS_H
#define MEMSHIFT_ANALYSIS_ANALYSIS_H

#include "Analysis/Core/MayExecute.h"
#include "Analysis/Core/ProgramIndex.h"
#include "Analysis/Symbolic/ValueNumbering.h"
#include "Analysis/Uses/UseAnalysis.h"

namespace memshift {

inline llvm::SmallVector<unsigned> membersOf(const IdSet &Set) {
  return llvm::to_vector(Set);
}

struct Analysis {
  Analysis(const Program &Prog, bool IsWhole,
           FutureCalls Future = FutureCalls::Ignored,
           std::optional<TrackedMemory> View = std::nullopt);

  /// The operations of one kind, in the order of the functions.
  template <typename T>
  void forEach(llvm::function_ref<void(const Site &, const T &)> Visit) const {
    for (const Site &At : Sites)
      if (const T *What = At.Operation->as<T>())
        Visit(At, *What);
  }

  /// The same for those that may concern Buffers. See ProgramIndex::sitesOn.
  template <typename T>
  void
  forEachOn(const BufferSet &Buffers,
            llvm::function_ref<void(const Site &, const T &)> Visit) const {
    for (const Site &At : Index.sitesOn(Buffers))
      if (const T *What = At.Operation->as<T>())
        Visit(At, *What);
  }

  /// Whether a copy of all of any of these costs no more than one of a part.
  bool areSmall(const BufferSet &Buffers) const;
  /// Whether the buffer is one block of memory, not all that a helper or a loop
  /// allocates.
  bool isOneAllocation(BufferId Buffer) const;
  /// Whether S, or a call to F, may run an operation that satisfies Predicate.
  /// For many questions with one predicate, MayExecute is faster.
  bool mayRun(const Stmt &S,
              llvm::function_ref<bool(const Op &)> Predicate) const;
  bool mayRun(FunctionId F,
              llvm::function_ref<bool(const Op &)> Predicate) const;

  /// Whether O itself may change the current device.
  bool maySetDevice(const Op &O) const {
    return (SwitchesDevice && O.is(Event::SetDevice)) || Pointers.isOpaque(O);
  }

  /// Whether every stream waits for the default stream, and that for them. A
  /// wait for the default stream is then one for the whole device.
  bool defaultStreamOrdersAll() const {
    return !HasUnorderedStreams && !Prog.HasPerThreadStreams;
  }

  /// Whether any function has an operation that satisfies Predicate.
  bool hasOp(llvm::function_ref<bool(const Op &)> Predicate) const {
    return llvm::any_of(
        Sites, [&](const Site &At) { return Predicate(*At.Operation); });
  }

  llvm::ArrayRef<VariableId> localsOf(FunctionId F) const { return Locals[F]; }

  const Program &Prog;
  PointsTo Pointers;
  ModAnalysis Mods;
  UseAnalysis Uses;
  ValueNumbering Values;

  const llvm::ArrayRef<Site> Sites;
  const ProgramIndex Index;
  /// A __managed__ variable has none.
  std::map<BufferId, Site> Allocations;
  BufferSet TouchedByHost;
  BufferSet WrittenByDevice;
  /// The runtime may take any buffer for written by the device.
  bool ClaimsWrites = false;
  bool HasPinnedMemory = false;
  /// The program may use a device other than the first.
  bool SwitchesDevice = false;
  /// Unseen code that may use the GPU is called, so it may do so unnoticed.
  bool HasOpaqueCalls = false;
  /// A stream may be out of step with the default one.
  bool HasUnorderedStreams = false;
  /// A call that an analysis for warnings or hints did not follow, because too
  /// many chains of calls came before it. See ContextBudget.
  std::optional<Site> Unfollowed;
  /// Each ExprMaterializer adds what it means by the names that it gives out.
  mutable Intentions Meant;

private:
  std::vector<std::vector<VariableId>> Locals;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_ANALYSIS_H
