//===- Values.h - What an expression is worth at a moment -------*- C++ -*-===//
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
// Values is an estimate: it leaves other threads, files and builds out of
// account, and takes integers not to wrap. SoundValues does none of that.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_VALUES_H
#define MEMSHIFT_ANALYSIS_VALUES_H

#include "Analysis/Changes.h"
#include "Analysis/Polynomial.h"
#include "Analysis/Precision.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"
#include <set>

namespace memshift {

/// Just before an operation, or a statement if At has no operation.
struct Moment {
  Site At;
  /// The call that is under way, if that is known. See Values::keep.
  const Moment *Caller = nullptr;

  auto key() const { return std::tuple(At.Statement, At.Operation, Caller); }
  bool operator<(const Moment &Other) const { return key() < Other.key(); }
  /// Whether F is running.
  bool isIn(FunctionId F) const {
    return At.In == F || (Caller && Caller->isIn(F));
  }
};

class Values {
public:
  /// With KeepsNames, two constants that only happen to be equal stay apart.
  Values(const Program &Prog, const PointsTo &Pointers, ChangeAnalysis &Changed,
         bool KeepsNames = false);

  /// One copy of each moment, which lasts.
  const Moment *keep(const Moment &When) { return &*Kept.insert(When).first; }

  const Expr *of(const Expr *E, const Moment &When);
  std::optional<Polynomial> of(const Polynomial &P, const Moment &When);
  std::optional<int64_t> constant(const Expr *E, const Moment &When);
  /// The integer that is Offset bytes into the record at Address.
  const Expr *field(const Expr *Address, int64_t Offset, const Moment &When);

  /// The address of the memory that the Allocate at When gives. A pointer whose
  /// allocation is known has such a base. Equal blocks have equal addresses.
  const Expr *blockFrom(const Moment &When);
  /// Null unless Value is such a block.
  const Moment *allocationOf(const Expr *Value) const {
    return Blocks.lookup(Value);
  }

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
  /// Called by SoundValues, before any question.
  void makeSound(bool ModelsWrapping);

private:
  /// A load that is being traced.
  struct Query {
    /// Its operand is a result of `of`.
    Expr Load;
    std::string Key;
    CellSet Cells;
  };

  bool isSound() const { return Level == Precision::Sound; }
  const Expr *namedConstant(const Expr *Named, const Moment &When);
  const Expr *keepingWidth(Expr Result);
  bool isOnlyBlock(const Query &Q, const Expr *Value) const;
  bool jumpMayChange(const Query &Q, const Moment &When);
  bool mayBeCutShort(const Query &Q, const Moment &When, const Stmt &Inner);
  const Expr *load(const Expr *E, const Moment &When);
  const Expr *before(const Query &Q, const Moment &When);
  const Expr *onEntry(const Query &Q, const Moment &When);
  /// These give null if the load sees something earlier.
  const Expr *after(const Query &Q, const Moment &When);
  const Expr *afterOps(const Query &Q, const Moment &When, size_t Count);
  const Expr *afterOp(const Query &Q, const Moment &When);
  bool changes(const Changes &Region, const Query &Q) const;
  /// Earlier is the first children of Outer. Drops from its end some for which
  /// `after` would give null.
  llvm::ArrayRef<Stmt> dropIdle(const Query &Q, const Stmt &Outer,
                                llvm::ArrayRef<Stmt> Earlier);
  bool takeStep();
  bool isExposed(const Query &Q) const;
  bool pointsOnlyTo(const Query &Q, VariableId Object) const;
  const Expr *stamp(const Query &Q, const Moment &When, char Tag = ' ');
  bool isAtStart(const Expr *Pointer, CellSet &Seen) const;

  const Program &Prog;
  const PointsTo &Pointers;
  ChangeAnalysis &Changed;
  const bool KeepsNames;
  Precision Level = Precision::Heuristic;
  bool KeepsWidths = false;
  /// These three are filled only for Sound. What threads and callbacks assign:
  Changes ByOthers;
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
  std::set<Moment> Kept;
  llvm::DenseMap<const Moment *, unsigned> Stamps;
  llvm::StringMap<const Moment *> Stamped;
  llvm::DenseMap<const Moment *, const Expr *> BlockAt;
  llvm::DenseMap<const Expr *, const Moment *> Blocks;
  std::map<std::pair<std::string, Moment>, const Expr *> Known;
  unsigned Depth = 0;
  unsigned Steps = 0;
};

/// Values that a rewrite may rely on. Two with one key are equal in every build
/// and on every path. A constant that a build can set stays a symbol, and an
/// operation that can wrap stays opaque.
class SoundValues : public Values {
public:
  /// Without ModelsWrapping, the client must itself rule out that integers
  /// wrap.
  SoundValues(const Program &Prog, const PointsTo &Pointers,
              ChangeAnalysis &Changed, bool ModelsWrapping = true)
      : Values(Prog, Pointers, Changed) {
    makeSound(ModelsWrapping);
  }
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_VALUES_H
