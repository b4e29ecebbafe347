//===- ModAnalysis.h - What a stretch of code may assign --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_CORE_MODANALYSIS_H
#define MEMSHIFT_ANALYSIS_CORE_MODANALYSIS_H

#include "Analysis/Core/PointsTo.h"
#include <unordered_map>

namespace memshift {

/// The variables and fields that a region may change. An expression that reads
/// none of them has one value throughout the region, and can be moved out of
/// it.
struct ModSet {
  /// Written through pointers, or by callees.
  CellSet Indirect;
  /// The operations that assign to each variable by its name.
  std::map<VariableId, llvm::SmallVector<const Op *, 1>> Direct;

  void add(const ModSet &Other);
  bool declares(VariableId Var) const;
};

class ModAnalysis {
public:
  ModAnalysis(const Program &Prog, const PointsTo &Pointers);

  /// Of S and all that is in it.
  const ModSet &in(const Stmt &S);
  ModSet in(llvm::ArrayRef<Op> Ops);
  /// Of all that can run, from Start on, before Scope ends.
  ModSet from(const Stmt &Start, const Stmt &Scope);

  /// Whether Region itself may change what is read from any of Cells.
  bool changes(const ModSet &Region, const CellSet &Cells) const;
  bool changesIndirectly(const ModSet &Region, VariableId Var) const;
  bool isInvariant(const Expr *E, const ModSet &Region) const;

private:
  void addOwn(const Op &O, ModSet &Into) const;
  void addCall(const Call &C, FunctionId Callee, ModSet &Into) const;
  void summarize();
  const CellSet &byCalling(FunctionId F) const {
    return ByComponent[Pointers.componentOf(F)];
  }
  bool isVolatile(const Expr *Load, CellId Cell) const;

  const Program &Prog;
  const PointsTo &Pointers;
  CellSet StoredByDevice;
  /// The globals that unseen code may assign by calling back.
  CellSet SetByCallbacks;
  /// The functions that threads start with.
  std::vector<FunctionId> Threads;
  std::unordered_map<const Stmt *, ModSet> ByStmt;
  std::vector<CellSet> ByComponent;
  /// The cells in those summaries that a callee can reach only through an
  /// argument that points to them, all together and by their objects.
  CellSet OnlyPassed;
  llvm::DenseMap<VariableId, CellSet> OnlyPassedIn;
};

/// The statements from Scope down to Target, or none if it is not in Scope.
llvm::SmallVector<const Stmt *, 8> pathTo(const Stmt &Target,
                                          const Stmt &Scope);

/// Whether control can leave S other than at its end or by ending the program.
bool mayLeave(const Stmt &S);
/// Whether control can enter S other than at its start.
bool mayEnter(const Stmt &S);
/// Whether every run of S ends the program, as the body of `usage()` does.
bool endsProgram(const Stmt &S);
/// Whether every run of S that reaches its end, in every build, has run an
/// operation of its own that Predicate accepts.
bool mustRun(const Stmt &S, llvm::function_ref<bool(const Op &)> Predicate);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_CORE_MODANALYSIS_H
