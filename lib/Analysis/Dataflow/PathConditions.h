//===- PathConditions.h - What the tests on a path have shown ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Lets a flow for warnings rule out the paths that cannot happen. It keeps a
// PathFacts beside each thing that it follows, and drops the thing on a branch
// that contradicts those facts. Calls to the runtimes are taken to succeed.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_DATAFLOW_PATHCONDITIONS_H
#define MEMSHIFT_ANALYSIS_DATAFLOW_PATHCONDITIONS_H

#include "Analysis/Analysis.h"

namespace memshift {

/// The integers from Low to High, other than Except.
struct Interval {
  int64_t Low = INT64_MIN;
  int64_t High = INT64_MAX;
  std::optional<int64_t> Except;

  bool contains(int64_t Value) const {
    return Low <= Value && Value <= High && Except != Value;
  }
  bool operator==(const Interval &) const = default;
};

/// What holds on every path to a point, by PathConditions' number for a value.
class PathFacts {
public:
  Interval lookup(unsigned Subject) const;
  void set(unsigned Subject, const Interval &Range);
  void forget(llvm::function_ref<bool(unsigned)> IsStale);
  void join(const PathFacts &Other);
  bool operator==(const PathFacts &Other) const {
    return Known == Other.Known || all() == Other.all();
  }

private:
  using Fact = std::pair<unsigned, Interval>;

  llvm::ArrayRef<Fact> all() const {
    return Known ? llvm::ArrayRef(*Known) : llvm::ArrayRef<Fact>();
  }
  void assign(std::vector<Fact> Sorted);

  /// Shared, since a flow copies its state at each branch.
  std::shared_ptr<const std::vector<Fact>> Known;
};

class PathConditions {
public:
  /// The facts of a point, and then those of each thing that is followed there.
  using Paths = llvm::ArrayRef<PathFacts *>;

  using Relevance = llvm::function_ref<bool(FunctionId, const Stmt &)>;

  /// Only the branches and loops that IsRelevant accepts teach anything.
  PathConditions(Analysis &Facts, Relevance IsRelevant);

  /// The outcome of the branch at When, as in Flow::branching, if constants
  /// decide it.
  std::optional<bool> fixedOutcome(const ContextPoint &When);
  /// Adds that the branch at When has had Outcome. Gives false if it cannot.
  bool assume(const ContextPoint &When, bool Outcome, PathFacts &Path);
  /// Whether the statement at When may run its conditional operations.
  bool mayEvaluateAll(const ContextPoint &When, const PathFacts &Path);

  /// Applies an operation, with all that it calls.
  void apply(const ContextPoint &When, Paths All);
  /// Applies the start of the statement at When. A Return is applied again
  /// after the call whose result it gives.
  void enter(const ContextPoint &When, Paths All);
  /// Forgets what may not hold on each turn of Loop.
  void keepInvariants(const Stmt &Loop, PathFacts &Path);
  /// Whether the path has passed a test, such as `i != n - 1`, which shows that
  /// Loop is not in its last turn.
  bool needsAnotherTurn(const Stmt &Loop, const PathFacts &Path);
  /// Whether S returns one of the runtimes' errors by name.
  static bool returnsError(const Stmt &S);

  /// Finds what assigns to a variable that a relevant branch tests.
  const MayExecute SetsFlag;

private:
  /// A value that facts are kept about.
  struct Subject {
    Polynomial Value;
    /// Set if it is whatever a variable holds now, and not one fixed value.
    CellSet Cells;
    /// It is known by its text, and may be another on each turn of any loop.
    bool IsText = false;
  };
  /// That a subject is in a range, which is one number or lacks one end.
  struct Claim {
    unsigned About = 0;
    Interval Range;
  };
  /// A condition in one context.
  struct Test {
    /// Not, And, Or, or else Unknown.
    Expr::Kind K = Expr::Unknown;
    std::vector<Test> Parts;
    /// Each says the same as the whole test.
    llvm::SmallVector<Claim, 2> Claims;
    std::optional<bool> Fixed;
    std::optional<bool> OnSuccess;
  };
  struct Branch {
    Test Condition;
    /// The counted loop around it, if the outcome in its last turn is known.
    const Stmt *Loop = nullptr;
    bool InLastTurn = false;
  };

  void findFlags(Relevance IsRelevant);
  const CellSet *flagsSetBy(const Op &O) const;
  bool isOfOneTurn(unsigned Id, const Stmt &Loop);
  bool isStatus(const Expr *E) const;

  unsigned intern(Subject New);
  unsigned subjectFor(const Stmt &Owner);
  unsigned resultOf(FunctionId F) {
    return subjectFor(Facts.Prog.Functions[F].Body);
  }
  std::optional<unsigned> flagAt(const Expr *Address, const ContextPoint &When);
  std::optional<unsigned> holderOf(const Expr *E, const Stmt &In,
                                   const ContextPoint &When);
  Test compare(Expr::Kind Relation, const Expr *Left, const Expr *Right,
               const ContextPoint &When);
  Test compile(const Expr *Condition, const ContextPoint &When);
  void addWhole(const Stmt &If, const ContextPoint &When, Test &Condition);
  const Expr *conditionOf(const Stmt &Switch, const Stmt &Label);
  const Branch *branchAt(const ContextPoint &When);
  void store(unsigned Target, const Expr *Value, const ContextPoint &When,
             Paths All);

  static std::optional<bool> decide(const Test &T, const PathFacts &Path,
                                    bool AssumesSuccess = true);
  static void learn(const Test &T, bool Outcome, PathFacts &Path);

  Analysis &Facts;
  ExprPool Pool;
  CellSet Flags;
  /// The constants that relevant branches take a remainder by.
  std::set<int64_t> Moduli;
  /// The variables that are assigned the status of a call.
  CellSet Statuses;
  llvm::DenseSet<const Stmt *> Relevant;
  std::vector<Subject> Subjects;
  std::map<std::vector<Polynomial::Term>, unsigned> SubjectIds;
  llvm::DenseMap<const Stmt *, unsigned> Unnamed;
  llvm::DenseMap<std::pair<unsigned, const Stmt *>, bool> OfOneTurn;
  std::map<ContextPoint, Branch> Branches;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_DATAFLOW_PATHCONDITIONS_H
