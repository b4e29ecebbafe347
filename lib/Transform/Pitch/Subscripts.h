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

#ifndef MEMSHIFT_TRANSFORM_PITCH_SUBSCRIPTS_H
#define MEMSHIFT_TRANSFORM_PITCH_SUBSCRIPTS_H

#include "Analysis/Analysis.h"
#include "Analysis/Symbolic/Prover.h"

namespace memshift {

/// An `a[i]` or an `a + i`, in one run of a kernel.
struct Subscript {
  const Expr *Node = nullptr;
  ContextPoint When;
  BufferSet Buffers;
  /// The pointer that the first of the steps starts from, as ValueNumbering
  /// gives it.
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
  Subscripts(Analysis &Facts, SoundValueNumbering &Values)
      : Facts(Facts), Values(Values) {}

  void addLaunch(const ContextPoint &When);
  /// P at When, with the launch's sizes filled in.
  std::optional<Polynomial> valueOf(const Polynomial &P,
                                    const ContextPoint &When) const;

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

  void visitFunction(FunctionId F, const ContextPoint *Caller);
  void visit(const Stmt &S, const ContextPoint &Around);
  void visit(const ContextPoint &When);
  void call(const ContextPoint &When);
  Pointer evaluate(const Expr *E, const ContextPoint &When);
  bool isWithinElement(const Pointer &Used, const Access &Touched) const;
  bool mayHaveWrapped(const Expr *Factor) const;
  void assume(llvm::ArrayRef<Inequality> Tested, const ContextPoint &When);
  bool assumeTest(llvm::ArrayRef<Inequality> Tested, const ContextPoint &When);
  void assumeOnEntry(const Stmt &S, size_t Child, const ContextPoint &Around);
  void assumeOnPath(const ContextPoint &When);
  void boundCounters(const Stmt &Loop, const ContextPoint &Around);
  void fail(const BufferSet &Buffers, const ContextPoint &When,
            llvm::StringRef Reason);

  Analysis &Facts;
  SoundValueNumbering &Values;
  Prover Known;
  /// The variables that hold a pointer that has taken a step.
  std::map<VariableId, Pointer> Derived;
  std::map<std::pair<const Expr *, const ContextPoint *>, Subscript *> Seen;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_PITCH_SUBSCRIPTS_H
