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
#include <map>

namespace memshift {

/// A place in an object: one offset, or any.
using CellId = unsigned;
using CellSet = IdSet;

/// A buffer is the memory of one allocating call, or a __managed__ variable, if
/// the program's TrackedMemory is on it. It is known by the variable that
/// stands for that memory.
using BufferId = VariableId;
using BufferSet = IdSet;

class CellStore;
struct SharedSet;

/// Why something is not known.
struct Cause {
  Location Loc;
  /// Completes "it ...".
  std::string Reason;
  /// The entry of the settings' `functions` that would make it known.
  std::string SuggestedConfig;
  /// For an escape: nothing but a library's access to raw bytes causes it, as
  /// in `fwrite(&record, sizeof record, 1, file)`.
  bool IsOnlyAsBytes = false;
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
  /// taken to have other files. View stands in for the program's TrackedMemory.
  PointsTo(const Program &Prog, bool IsWhole,
           FutureCalls Future = FutureCalls::Ignored,
           std::optional<TrackedMemory> View = std::nullopt);
  PointsTo(const PointsTo &) = delete;
  ~PointsTo();

  // A set that is given by reference lasts, and never changes.
  const CellSet &targets(const Expr *Pointer) const;
  /// The objects that those cells are in.
  const IdSet &objects(const Expr *Pointer) const;
  /// The pointers that are stored in Cells.
  const CellSet &contents(const CellSet &Cells) const;
  /// The taint labels that travel with Pointer, or with what Cells hold. Each
  /// is the Token of a CaptureOp.
  IdSet capturesOf(const Expr *Pointer) const;
  IdSet capturesIn(const CellSet &Cells) const;
  /// The cells that lie Offset bytes past Cells.
  const CellSet &shift(const CellSet &Cells, int64_t Offset) const;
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
  VariableId objectOf(CellId Cell) const;
  int64_t offsetOf(CellId Cell) const;
  /// Where Pointer points, if that is one kind of memory. Pinned counts as
  /// Host.
  std::optional<Memory> spaceOf(const Expr *Pointer) const;
  bool mayBeNull(const Expr *Pointer) const;
  /// Whether unseen code may have made Pointer.
  bool mayBeUnseen(const Expr *Pointer) const;
  /// Whether unseen code or a kernel may change Cell at any time.
  bool isVolatile(CellId Cell) const;

  TrackedMemory tracks() const { return Tracks; }
  const BufferSet &buffers() const { return Buffers; }
  BufferSet buffersIn(const CellSet &Cells) const;
  const BufferSet &buffers(const Expr *Pointer) const;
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
  struct Exposure {
    Site At;
    Cause Why;
    bool IsDeep = true;
  };

  bool isBuffer(VariableId Id) const;
  void addCopiedVariables();
  /// What Pointer may point to, with the taint labels that travel beside it.
  SharedSet &valueOf(const Expr *Pointer) const;
  /// The same without the labels.
  SharedSet &placesOf(const Expr *Pointer) const;
  void solve();
  /// Whether one more pass over all the operations changes nothing.
  bool isSolved();
  void findHolders();
  void apply(const Site &At);
  void applyEscape(const Site &At, const Escape &E);
  void applyCall(const Site &At, const Call &C);
  /// Receiver is NoId unless the call is virtual.
  void bindCall(const Site &At, const Call &C, const CellSet &Callees,
                CellId Receiver);
  void checkPunning(const Site &At, const Access &A);
  void checkLostPointers(const Site &At);
  void store(const Site &At, SharedSet &Into, SharedSet &Value);
  void escape(SharedSet &Cells, const Exposure &How);
  void spreadEscapes();

  // UnseenCallers.cpp
  void exposeToOtherFiles(bool IsWhole);
  /// The reason for a file ends the messages about what that file defines.
  void exposeExternals(const std::map<FileId, Cause> &ByFile);
  void exposeTo(const UnreadFunction &Unread);
  llvm::DenseMap<uint64_t, CellSet> objectsByType() const;
  bool mayBePassed(VariableId Object, const Function &F, bool UsesDevice) const;
  void bindUnreached();
  void exposeToFutureCallers();

  SharedSet &only(VariableId Object, int64_t Offset = 0) const;
  VariableId objectOfSymbol(SymbolId Id) const {
    return Prog.Variables.size() + Id;
  }

  const TrackedMemory Tracks;
  /// After the variables and the symbols, three more objects.
  const VariableId Outside;
  const VariableId Null;
  /// What the future caller of an Unreached root passes, where the program has
  /// no object of the type. It keeps what is stored in it to itself.
  const VariableId FutureCaller;
  CellSet StoredForCallers;
  BufferSet Buffers;
  /// A query may add to it, as by naming a cell that nothing has touched yet.
  const std::unique_ptr<CellStore> Cells;

  std::map<VariableId, Exposure> Escaped;
  std::vector<llvm::SmallVector<VariableId, 0>> Holders;
  bool HasOtherFiles = false;

  // The solver's state.
  bool Changed = false;
  /// The stores to several cells that have been made, by cells and value.
  llvm::DenseSet<std::pair<SharedSet *, SharedSet *>> Stored;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_CORE_POINTSTO_H
