//===- UseAnalysis.h - Which side needs which bytes of which buffer -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The uses of a statement are those of its parts, restated in terms that hold
// where the statement begins: a pointer is traced back to a variable that has
// its value there, and an index to the range that it covers. A function's uses
// are those of its body, so they speak of its parameters, and a call fills
// those in. What cannot be restated is left vaguer, never dropped.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_USES_USEANALYSIS_H
#define MEMSHIFT_ANALYSIS_USES_USEANALYSIS_H

#include "Analysis/Core/Estimate.h"
#include "Analysis/Core/ModAnalysis.h"
#include "Analysis/Symbolic/Polynomial.h"
#include "llvm/ADT/DenseSet.h"
#include <unordered_map>

namespace memshift {

struct StridedRange;

struct BufferUse {
  enum Kind : uint8_t {
    /// By the side that runs the code.
    Touch,
    /// By a kernel, a copy or a fill.
    Device,
    Allocate,
    Free,
  };

  Kind K = Touch;
  Mode How = Mode::None;
  /// It is a use of one of these.
  BufferSet Buffers;
  /// A pointer into the allocation that is used, if one can be given.
  const Expr *Root = nullptr;
  /// For a kernel's argument that can be repeated, the text that Root stands
  /// for.
  Spelling RootText;
  /// The use is proved to stay within these bytes from Root. Unset if it may be
  /// any part of the allocation, as a kernel's always may.
  std::optional<Range> Part;
  Access::Ordering Order = Access::Plain;
  /// The innermost of the user's operations that it comes from.
  const Op *Source = nullptr;
  /// The stream of a use by the device, or null for the default one.
  const Expr *Queue = nullptr;

  /// A condition other than a loop's may skip it.
  bool IsConditional = false;
  /// All of Part is sure to be used, so it lies inside the allocation.
  bool IsCertain = true;
  /// Nested loops may make no turn although the product of their counts, both
  /// negative, says that they do.
  bool MayBeEmpty = false;
  /// It touches a few elements, whether or not Part tells which.
  bool IsSparse = false;
  /// It is in this function, or in a callee that cannot be edited. No deeper
  /// place could bring its data to the host.
  bool IsUnserved = false;
  bool IsInDestructor = false;
  /// It is by a kernel, the program's own or a library's.
  bool IsKernel = false;
  /// The first access that it stands for looks at what is there.
  bool ReadsFirst = false;
  /// No access that it stands for reads, although it may write only some bytes.
  bool IsStore = false;
  /// It is by a constructor's initializers, on the object. Only the caller has
  /// a place for its need.
  bool IsCallers = false;
  /// With no How: the runtime may move the buffers as if for this, since it
  /// moves all that the device could reach.
  Mode Claimed = Mode::None;
  /// The bytes from Root that a kernel seems to use.
  Estimate<std::optional<Range>> Footprint;

  /// Whether the code is sure to evaluate Root and Part itself, so that to
  /// evaluate them at its start adds no trap. The surest comes first.
  enum Anticipation : uint8_t {
    Anticipated,
    /// It is, if the counted loop that the use was last lifted from turns.
    IfLoopTurns,
    Speculative,
  };
  Anticipation Evaluation = Anticipated;

  /// A second bound of a Touch, which may be narrower than Part, and may be set
  /// without it. It holds only if the device leaves alone what it loads.
  std::shared_ptr<const StridedRange> Rows;
  /// The Fields and Indexes that lead from Root into a large object, as in
  /// `s->table[i]`. Their bases mean nothing.
  llvm::SmallVector<const Expr *, 0> Path;

  /// Whether to serve it from here could move much more than it touches.
  bool isVague() const { return IsSparse && !Part; }
};

using UseList = std::vector<BufferUse>;

/// The buffers of the uses that are, or are not, of that kind.
BufferSet buffersOf(const UseList &Uses, BufferUse::Kind K);
BufferSet buffersOtherThan(const UseList &Uses, BufferUse::Kind K);

/// The value of P, if it is the same in every build of the program.
std::optional<int64_t> fixedValue(const Program &Prog, const Polynomial &P);

/// The device's uses of a region, as far as they keep a host need inside it.
struct Barrier {
  BufferSet Used;
  BufferSet Written;
  /// A pointer that dangles can lead the runtime to any buffer.
  Mode Claimed = Mode::None;

  explicit Barrier(const UseList &Uses = {}) { add(Uses); }
  void add(const UseList &Uses);
  bool stops(const BufferUse &U) const {
    return U.Buffers.intersects(writes(U.How) ? Used : Written) ||
           writes(Claimed) || (Claimed == Mode::Read && writes(U.How));
  }
};

class UseAdder;

class UseAnalysis {
public:
  UseAnalysis(const Program &Prog, const PointsTo &Pointers, ModAnalysis &Mods);

  /// In terms that hold when O runs. A Root that O spells keeps its spelling.
  const UseList &of(const Op &O);
  /// Of the operations of S itself, and not of its children.
  UseList own(const Stmt &S);
  const UseList &all(const Stmt &S);
  const UseList &ofFunction(FunctionId F) const { return Summaries[F].Uses; }
  /// What the kernel of a launch does with one argument.
  BufferUse ofArgument(const Op &Launched, unsigned Index);

  /// E, with the variables that Region sets just once replaced by their values.
  const Expr *inlineDefinitions(const Expr *E, const ModSet &Region);
  /// Whether S may stop part of the way, and the program go on.
  bool mayBeCutShort(const Stmt &S) const {
    return ObservesStops && mayStop(S);
  }
  /// Restates E, which holds on entry to Callee, for the call or launch O.
  const Expr *bind(const Expr *E, const Op &O, FunctionId Callee);
  ExprPool &pool() { return Pool; }

private:
  using Candidates = std::optional<llvm::SmallVector<const Expr *, 2>>;
  struct Summary {
    UseList Uses;
    /// It may end the program or its thread, throw, or make a hidden jump.
    bool MayStop = false;
    /// What the result may be. Unset if that cannot be told.
    Candidates Returns = llvm::SmallVector<const Expr *, 2>();
  };

  struct LoopShape;

  void summarizeAll();
  bool summarize(FunctionId F, bool IsRecursive);
  void findSuppliers();
  void findCaptures();
  /// Pointer, with what it loads from closures restated as what they captured.
  const Expr *asCaptured(const Expr *Pointer);
  bool isClaimed(const BufferUse &U, const Op &O);
  bool findSharedLaunches();
  BufferSet suppliedTo(FunctionId Library) const;
  void addAt(BufferUse U, const Expr *Pointer, UseList &Into) const;
  bool addAtArguments(const BufferUse &U, const Call &C, UseList &Into) const;
  bool addAtStorage(BufferUse U, const Op &O, FunctionId Callee,
                    UseList &Into) const;
  void addLibraryCall(const Op &O, UseList &Into) const;
  void addCall(const Op &O, FunctionId Callee, UseList &Into);
  /// An estimate of the bytes that a launch touches from one argument, in terms
  /// that hold at the launch. Unset if an index cannot be bounded.
  std::optional<Range> footprintOf(const Op &Launched, unsigned Index);
  void addLaunch(const Op &O, UseList &Into);
  Candidates assignedBy(const Op &O);
  const Expr *inlineDefinitions(const Expr *E, const ModSet &Region,
                                unsigned Depth, unsigned &Inlined);
  Candidates origins(const Expr *Pointer, const ModSet &Region);
  void lift(const BufferUse &U, const ModSet &Region, UseAdder &Into);
  LoopShape shapeOf(const Stmt &Loop);
  void widen(BufferUse &U, const LoopShape &Shape);
  bool mayStop(const Op &O) const;
  bool mayStop(const Stmt &S) const;
  const Expr *somewhereIn(const Expr *Pointer);

  const Program &Prog;
  const PointsTo &Pointers;
  ModAnalysis &Mods;
  ExprPool Pool;
  /// Some code may run, and see the buffers, after other code was cut short.
  bool ObservesStops = false;
  bool CapturesStreams = false;
  /// What any kernel can reach through the device's globals.
  BufferSet HeldByDevice;
  /// The user's functions that return storage for a constructor or a container
  /// to write, and their returns. Each return counts as a write by the host.
  IdSet Suppliers;
  llvm::DenseSet<const Op *> SupplierReturns;
  /// The temporaries of the new-expressions whose storage is from Suppliers,
  /// each with the rest of its statement.
  llvm::DenseMap<VariableId, llvm::ArrayRef<Op>> Constructions;
  /// For a launch whose text serves other launches too, what only those use of
  /// HeldByDevice.
  llvm::DenseMap<const Op *, BufferSet> UsedBySiblings;
  /// The Source of each closure's field that stays equal to it.
  llvm::DenseMap<CellId, const Expr *> Captured;
  llvm::DenseMap<const Op *, unsigned> UnitOf;
  std::vector<Summary> Summaries;
  /// What `all` and `of` give for most statements and operations.
  const UseList NoUses;
  std::unordered_map<const Stmt *, UseList> ByStmt;
  std::unordered_map<const Op *, UseList> ByOp;
  /// The bytes that a kernel seems to use, by its parameter.
  llvm::DenseMap<VariableId, std::optional<Range>> KernelRanges;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_USES_USEANALYSIS_H
