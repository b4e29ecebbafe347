//===- PointsTo.h - What each pointer may point to --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An inclusion-based analysis of the whole program. It tells the fields of an
// object apart by offset, and merges the elements of an array. It also resolves
// calls, and finds what code that is not seen can reach.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_CORE_POINTSTO_H
#define MEMSHIFT_ANALYSIS_CORE_POINTSTO_H

#include "Analysis/Core/CallGraph.h"
#include "llvm/ADT/BitVector.h"
#include <map>

namespace memshift {

/// A place in an object: one offset, or any.
using CellId = unsigned;
using CellSet = llvm::SparseBitVector<>;

/// A buffer is the memory of one allocating call, or a __managed__ variable, if
/// the program's TrackedMemory is on it. It is known by the variable that
/// stands for that memory.
using BufferId = VariableId;
using BufferSet = llvm::SparseBitVector<>;

/// The set of one cell, or of one buffer.
inline llvm::SparseBitVector<> setOf(unsigned Member) {
  llvm::SparseBitVector<> One;
  One.set(Member);
  return One;
}

/// Why something is not known.
struct Cause {
  Location Loc;
  /// Completes "it ...".
  std::string Reason;
  /// The entry of the settings' `functions` that would make it known.
  std::string SuggestedConfig;
};

/// What the parameters of an Unreached root are taken to point to.
enum class FutureCalls : uint8_t {
  /// Nothing, so that a finding or a hint is about calls that exist.
  Ignored,
  /// The objects of their types, so that a rewrite suits the first caller.
  Assumed,
};

class PointsTo : public CallGraph {
public:
  /// Unless IsWhole, a program that lacks main or a function that it calls is
  /// taken to have other files.
  PointsTo(const Program &Prog, bool IsWhole,
           FutureCalls Future = FutureCalls::Ignored);

  CellSet targets(const Expr *Pointer) const {
    return withoutLabels(valueOf(Pointer));
  }
  /// The pointers that are stored in Cells.
  CellSet contents(const CellSet &Cells) const {
    return withoutLabels(valueIn(Cells));
  }
  /// The tokens of the Lends whose pointers these two may be.
  llvm::SparseBitVector<> capturesOf(const Expr *Pointer) const;
  llvm::SparseBitVector<> capturesIn(const CellSet &Cells) const;
  /// The cells that lie Offset bytes past Cells.
  CellSet shift(const CellSet &Cells, int64_t Offset) const;
  /// Cells, and all that can be reached from anywhere in their objects.
  CellSet reachable(CellSet Cells) const;
  /// The places in the objects of Cells that a pointer is put in.
  CellSet filled(const CellSet &Cells) const;
  /// Cells, and all the others in their objects.
  CellSet widen(const CellSet &Cells) const;
  CellId cell(VariableId Var, int64_t Offset = 0) const;
  /// Whether a write to Written can change what is read from Read.
  bool overlaps(const CellSet &Written, CellId Read) const;

  /// Null for a function, a null pointer, or memory that is not seen.
  const Variable *variableOf(CellId Cell) const;
  VariableId objectOf(CellId Cell) const { return Cells[Cell].Object; }
  int64_t offsetOf(CellId Cell) const { return Cells[Cell].Offset; }
  /// Where Pointer points, if that is one kind of memory. Pinned counts as
  /// Host.
  std::optional<Memory> spaceOf(const Expr *Pointer) const;
  bool mayBeNull(const Expr *Pointer) const;
  /// Whether unseen code may have made Pointer.
  bool mayBeUnseen(const Expr *Pointer) const {
    return targets(Pointer).intersects(only(Outside));
  }
  /// Whether unseen code or a kernel may change Cell at any time.
  bool isVolatile(CellId Cell) const;

  const BufferSet &buffers() const { return Buffers; }
  BufferSet buffersIn(const CellSet &Cells) const;
  BufferSet buffers(const Expr *Pointer) const {
    return buffersIn(targets(Pointer));
  }
  /// The buffers whose addresses are stored in the objects of Cells, or beyond.
  BufferSet heldIn(const CellSet &Cells) const {
    return buffersIn(reachable(contents(widen(Cells))));
  }
  /// The objects that may hold a pointer into Buffer.
  llvm::ArrayRef<VariableId> holders(BufferId Buffer) const {
    return Holders[Buffer];
  }

  /// Whether the program is taken to have files that were not given.
  bool hasOtherFiles() const { return HasOtherFiles; }
  /// Null unless unseen code can reach the buffer.
  const Cause *escapeOf(BufferId Buffer) const;
  /// Null unless unseen code can call the function.
  const Cause *outsideCallOf(FunctionId F) const;

private:
  struct Cell {
    VariableId Object;
    int64_t Offset;
    CellSet Contents;
  };
  struct Exposure {
    Site At;
    Cause Why;
    bool IsDeep = true;
  };

  bool isBuffer(const Variable &V) const;
  /// As targets and contents, with the tokens that travel beside the pointers.
  CellSet valueOf(const Expr *Pointer) const;
  CellSet valueIn(const CellSet &Cells) const;
  CellSet withoutLabels(CellSet Cells) const {
    Cells.intersectWithComplement(Tokens);
    return Cells;
  }
  /// The cells of Object. The operation that is being applied depends on them.
  llvm::ArrayRef<CellId> read(VariableId Object) const;
  void wakeReaders(VariableId Object);
  void solve();
  void findHolders();
  void apply(const Site &At);
  void applyEscape(const Site &At, const Escape &E);
  void applyCall(const Site &At, const Call &C);
  /// Receiver is NoId unless the call is virtual.
  void bindCall(const Site &At, const Call &C, const CellSet &Callees,
                CellId Receiver);
  void checkPunning(const Site &At, const Access &A);
  void checkLostPointers(const Site &At);
  void store(const Site &At, const CellSet &Into, const CellSet &Value);
  void escape(const CellSet &Cells, const Exposure &How);
  void spreadEscapes();
  /// The pointers that are stored in the Bytes bytes from each of Starts.
  CellSet contentsOfRange(const CellSet &Starts, uint64_t Bytes) const;

  // UnseenCallers.cpp
  std::optional<Cause> findMissingCode() const;
  std::optional<Cause> findLookupByName() const;
  void exposeExternals(Location Loc, const std::string &Because);
  llvm::DenseMap<uint64_t, CellSet> objectsByType() const;
  bool mayBePassed(VariableId Object, const Function &F, bool UsesDevice) const;
  void bindUnreached();
  void exposeToFutureCallers();

  CellSet only(VariableId Object, int64_t Offset = 0) const;
  VariableId objectOfSymbol(SymbolId Id) const {
    return Prog.Variables.size() + Id;
  }

  /// After the variables and the symbols, three more objects.
  const VariableId Outside;
  const VariableId Null;
  /// What the future caller of an Unreached root passes, where the program has
  /// no object of the type. It keeps what is stored in it to itself.
  const VariableId FutureCaller;
  CellSet StoredForCallers;
  BufferSet Buffers;
  CellSet Tokens;

  // A query may name a cell that nothing has touched yet.
  mutable std::deque<Cell> Cells;
  mutable std::vector<llvm::SmallVector<CellId, 1>> CellsByObject;

  std::map<VariableId, Exposure> Escaped;
  std::vector<llvm::SmallVector<VariableId, 0>> Holders;
  bool HasOtherFiles = false;

  // The solver's state. It numbers the operations in the order of forEachSite.
  bool Changed = false;
  unsigned Applying = NoId;
  std::deque<unsigned> Worklist;
  llvm::BitVector IsQueued;
  mutable std::vector<llvm::SparseBitVector<>> Readers;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_CORE_POINTSTO_H
