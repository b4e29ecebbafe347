//===- Subscripts.h - How kernels step through arrays -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Walks the kernel of one launch, and the functions that it calls. It records
// each step that a pointer takes from the start of a buffer, and each access
// through such a pointer, with what the tests and the launch say there.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_SUBSCRIPTS_H
#define MEMSHIFT_ANALYSIS_SUBSCRIPTS_H

#include "Analysis/Analysis.h"
#include "Analysis/Prover.h"

namespace memshift {

/// An `a[i]` or an `a + i`, in one run of a kernel.
struct Subscript {
  const Expr *Node = nullptr;
  Moment When;
  BufferSet Buffers;
  /// The pointer that the first of the steps starts from, as Values gives it.
  const Expr *Origin = nullptr;
  /// The step that gave its base, if there was one.
  const Subscript *Previous = nullptr;
  /// What holds at the step, and at each access that follows with no further
  /// step.
  Prover Known;
  std::vector<Prover> Accesses;
};

/// A variable that a loop sets in its first part, and changes only by one
/// addition in its last. The polynomials are in the function's own terms.
struct Counter {
  const Expr *Load = nullptr;
  Polynomial First;
  Polynomial Step;
  const Op *Start = nullptr;
};

class Subscripts {
public:
  Subscripts(Analysis &Facts, SoundValues &Worth)
      : Facts(Facts), Worth(Worth) {}

  void addLaunch(const Moment &When);
  /// P at When, with the launch's sizes filled in.
  std::optional<Polynomial> valueOf(const Polynomial &P,
                                    const Moment &When) const;

  std::vector<Counter> countersOf(const Stmt &Loop) const;
  /// The loops whose bodies hold At, the innermost first.
  llvm::SmallVector<const Stmt *, 2> loopsAround(const Site &At) const;
  /// Whether P, in the function's own terms, has one value throughout Loop.
  bool isSteady(const Polynomial &P, const Stmt &Loop) const;

  std::deque<Subscript> All;
  /// The uses that are not of single elements.
  std::vector<std::pair<BufferSet, Cause>> Failures;

private:
  struct Pointer {
    BufferSet Buffers;
    const Expr *Origin = nullptr;
    Subscript *Last = nullptr;
    /// Set if it is inside one element or row, at least this many bytes in.
    std::optional<int64_t> Inside;
    /// It is at the start of a row of an array of rows.
    bool IsRow = false;
  };

  void visitFunction(FunctionId F, const Moment *Caller);
  void visit(const Stmt &S, const Moment &Around);
  void visit(const Moment &When);
  void call(const Moment &When);
  Pointer evaluate(const Expr *E, const Moment &When);
  bool isWithinElement(const Pointer &Used, const Access &Touched) const;
  bool mayHaveWrapped(const Expr *Factor) const;
  void assume(llvm::ArrayRef<Inequality> Tested, const Moment &When);
  bool assumeTest(llvm::ArrayRef<Inequality> Tested, const Moment &When);
  void assumeOnEntry(const Stmt &S, size_t Child, const Moment &Around);
  void assumeOnPath(const Moment &When);
  void boundCounters(const Stmt &Loop, const Moment &Around);
  void fail(const BufferSet &Buffers, const Moment &When,
            llvm::StringRef Reason);

  Analysis &Facts;
  SoundValues &Worth;
  Prover Known;
  /// The variables that hold a pointer that has taken a step.
  std::map<VariableId, Pointer> Derived;
  std::map<std::pair<const Expr *, const Moment *>, Subscript *> Seen;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_SUBSCRIPTS_H
