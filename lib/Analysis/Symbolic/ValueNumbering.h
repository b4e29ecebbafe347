//===- ValueNumbering.h - What an expression is worth at a moment ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Traces each load back to the assignment that it sees: through earlier
// statements, up to callers and down into callees. Where that ends, the load
// is stamped with what last changed it. So two results with one key are one
// value. They are for comparing, and cannot be spelled.
//
// ValueNumbering is an estimate: it leaves other threads, files and builds out
// of account, and takes integers not to wrap. SoundValueNumbering does none of
// that.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_SYMBOLIC_VALUENUMBERING_H
#define MEMSHIFT_ANALYSIS_SYMBOLIC_VALUENUMBERING_H

#include "Analysis/Core/ModAnalysis.h"
#include "Analysis/Core/Precision.h"
#include "Analysis/Symbolic/Polynomial.h"
#include "llvm/ADT/DenseSet.h"
#include <set>

namespace memshift {

/// Just before an operation, or a statement if At has no operation.
struct ContextPoint {
  Site At;
  /// The call that is under way, if that is known. See ValueNumbering::keep.
  const ContextPoint *Caller = nullptr;

  auto key() const { return std::tuple(At.Statement, At.Operation, Caller); }
  bool operator<(const ContextPoint &Other) const {
    return key() < Other.key();
  }
  /// Whether F is running.
  bool isIn(FunctionId F) const {
    return At.In == F || (Caller && Caller->isIn(F));
  }
  /// Whether a call of Callee from here is recursive.
  bool reenters(const CallGraph &Calls, FunctionId Callee) const {
    return Calls.componentOf(At.In) == Calls.componentOf(Callee) &&
           isIn(Callee);
  }
};

class ValueNumbering {
public:
  /// With KeepsNames, two constants that only happen to be equal stay apart.
  ValueNumbering(const Program &Prog, const PointsTo &Pointers,
                 ModAnalysis &Mods, bool KeepsNames = false);

  /// Interns When, so that it can be the Caller of another point.
  const ContextPoint *keep(const ContextPoint &When) {
    return &*Kept.insert(When).first;
  }

  const Expr *of(const Expr *E, const ContextPoint &When);
  std::optional<Polynomial> of(const Polynomial &P, const ContextPoint &When);
  std::optional<int64_t> constant(const Expr *E, const ContextPoint &When);
  /// The integer that is Offset bytes into the record at Address.
  const Expr *field(const Expr *Address, int64_t Offset,
                    const ContextPoint &When);

  /// The address of the memory that the Allocate at When gives. A pointer whose
  /// allocation is known has such a base. Equal blocks have equal addresses.
  const Expr *blockFrom(const ContextPoint &When);
  /// Null unless Value is such a block.
  const ContextPoint *allocationOf(const Expr *Value) const {
    return Blocks.lookup(Value);
  }

  /// Where the Stamp of Value was made, or null.
  const ContextPoint *originOf(const Expr *Value) const {
    return Value->Stamped == Stamp::None ? nullptr
                                         : Origins.lookup(Value->Value);
  }
  /// Whether Predicate holds for a statement that is running at When, in its
  /// function or in a caller. When may be null.
  bool isUnder(const ContextPoint *When,
               llvm::function_ref<bool(const Stmt &)> Predicate) const;

  /// Whether Pointer is at the start of an allocation, at any moment.
  bool isAtStart(const Expr *Pointer) const;

  /// Whether Value, a result of `of`, is made anew on each turn of some loop,
  /// so that its key stands for another value on each.
  bool isOfOneTurn(const Expr *Value) const;

  /// Null for a function's body.
  const Stmt *parentOf(const Stmt &S) const { return Parents.lookup(&S); }

  /// The statement that S begins to run again, or null: the loop of a loop's
  /// first part, or the function's body for a `goto` that leads back.
  const Stmt *regionRestartedBy(const Stmt &S) const;
  /// Whether a part of Value, a result of `of`, was stamped inside Region.
  bool isMadeIn(const Expr *Value, const Stmt &Region) const;

protected:
  /// Called by SoundValueNumbering, before any question.
  void makeSound(bool ModelsWrapping);

private:
  /// Equal for equal addresses, however they are spelled.
  struct Place {
    /// Null if the address is not known.
    ExprKey Base;
    Polynomial Offset;

    Place() = default;
    explicit Place(const Expr *Address);
    bool operator==(const Place &) const = default;
    bool operator<(const Place &Other) const;
  };

  /// A load that is being traced.
  struct Query {
    /// Its operand is a result of `of`.
    Expr Load;
    Place From;
    CellSet Cells;
  };

  bool isSound() const { return Level == Precision::Sound; }
  const Expr *namedConstant(const Expr *Named, const ContextPoint &When);
  const Expr *keepingWidth(Expr Result);
  bool runsOnce(const ContextPoint &When) const;
  bool holdsNothing(const Query &Q, const ContextPoint &When);
  bool isOnlyBlock(const Query &Q, const Expr *Value, const ContextPoint &When);
  unsigned countWriters(const Query &Q, const Stmt &S, bool IgnoresNull);
  bool jumpMayChange(const Query &Q, const ContextPoint &When);
  bool mayBeCutShort(const Query &Q, const ContextPoint &When,
                     const Stmt &Inner);
  const Expr *load(const Expr *E, const ContextPoint &When);
  const Expr *before(const Query &Q, const ContextPoint &When);
  const Expr *onEntry(const Query &Q, const ContextPoint &When);
  /// These give null if the load sees something earlier.
  const Expr *after(const Query &Q, const ContextPoint &When);
  const Expr *afterOps(const Query &Q, const ContextPoint &When, size_t Count);
  const Expr *afterOp(const Query &Q, const ContextPoint &When);
  bool changes(const ModSet &Region, const Query &Q) const {
    return Mods.changes(Region, Q.Cells);
  }
  /// Earlier is the first children of Outer. Drops from its end some for which
  /// `after` would give null.
  llvm::ArrayRef<Stmt> dropIdle(const Query &Q, const Stmt &Outer,
                                llvm::ArrayRef<Stmt> Earlier);
  bool takeStep();
  /// Whether a loop, or a jump to a label, may run S again in one call.
  bool mayRepeat(const Stmt *S) const;
  bool isExposed(const Query &Q) const;
  bool pointsOnlyTo(const Query &Q, VariableId Object) const;
  const Expr *stamp(const Query &Q, const ContextPoint &When,
                    Stamp Why = Stamp::Store);
  bool isAtStart(const Expr *Pointer, CellSet &Seen) const;

  const Program &Prog;
  const PointsTo &Pointers;
  ModAnalysis &Mods;
  const bool KeepsNames;
  Precision Level = Precision::Heuristic;
  bool KeepsWidths = false;
  /// These three are filled only for Sound. What threads and callbacks assign:
  ModSet ByOthers;
  /// The labels, and the statements that hold one.
  llvm::DenseSet<const Stmt *> HasLabel;
  /// Each `goto` that leads back, and its label.
  llvm::DenseSet<const Stmt *> BackEdges;
  ExprPool Pool;
  llvm::DenseMap<const Stmt *, const Stmt *> Parents;
  std::vector<FunctionId> Initializers;
  /// The pointers that the program stores in each object.
  std::map<VariableId, std::vector<std::pair<CellId, const Expr *>>> Stores;
  /// For a long block, the children that change each object, counted from 1.
  /// Labels are under NoId.
  std::map<const Stmt *, std::map<VariableId, std::vector<size_t>>> Changers;
  std::set<ContextPoint> Kept;
  llvm::DenseMap<const ContextPoint *, unsigned> Stamps;
  llvm::DenseMap<int64_t, const ContextPoint *> Origins;
  llvm::DenseMap<const ContextPoint *, const Expr *> BlockAt;
  llvm::DenseMap<const Expr *, const ContextPoint *> Blocks;
  std::map<ContextPoint, std::map<Place, const Expr *>> Known;
  unsigned Depth = 0;
  unsigned Steps = 0;
};

/// Values that a rewrite may rely on. Two with one key are equal in every build
/// and on every path. A constant that a build can set stays a symbol, and an
/// operation that can wrap stays opaque.
class SoundValueNumbering : public ValueNumbering {
public:
  /// Without ModelsWrapping, the client must itself rule out that integers
  /// wrap.
  SoundValueNumbering(const Program &Prog, const PointsTo &Pointers,
                      ModAnalysis &Mods, bool ModelsWrapping = true)
      : ValueNumbering(Prog, Pointers, Mods) {
    makeSound(ModelsWrapping);
  }
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_SYMBOLIC_VALUENUMBERING_H
