//===- CellStore.h - The abstract memory of PointsTo ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Holds the cells and the pointers that each contains. A program has millions
// of loads but few distinct sets of cells, so each set is interned, and what is
// derived from it is worked out once. A store forgets the loads that it may
// change, and queues the operations that used them.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_CORE_CELLSTORE_H
#define MEMSHIFT_ANALYSIS_CORE_CELLSTORE_H

#include "Analysis/Core/PointsTo.h"
#include "llvm/ADT/BitVector.h"
#include <unordered_map>

namespace memshift {

/// An interned set of cells, whose members never change, and its memos.
struct SharedSet : CellSet {
  SharedSet *WithoutLabels = nullptr;
  std::optional<IdSet> Objects;
  std::optional<BufferSet> Buffers;
  /// All its objects have escaped, with all that they lead to.
  bool HasEscaped = false;

  // These hold until the next store to one of its objects.
  bool IsWatched = false;
  SharedSet *Loaded = nullptr;
  SharedSet *LoadedExactly = nullptr;
  llvm::SmallVector<std::pair<uint64_t, SharedSet *>, 0> LoadedRanges;
  llvm::SmallVector<unsigned, 0> Readers;
};

class CellStore {
public:
  /// What begins at a cell that a `void *` was made to point to.
  enum Member : uint8_t { Unknown, Number, Numbers };

  struct Cell {
    VariableId Object;
    int64_t Offset;
    CellSet Contents;
    SharedSet *Alone = nullptr;
    Member Begins = Unknown;
    /// It is the head of a std::map or a std::set, and so none of the nodes.
    bool IsHead = false;
  };

  /// The objects after the program's variables have one cell each.
  CellStore(const Program &Prog, size_t ObjectCount, size_t OperationCount);

  const Cell &operator[](CellId Id) const { return Cells[Id]; }
  const std::deque<Cell> &cells() const { return Cells; }
  llvm::ArrayRef<CellId> cellsOf(VariableId Object) const {
    return Objects[Object].Cells;
  }
  /// Makes the cell if it is new.
  CellId cell(VariableId Object, int64_t Offset);
  /// Whether Predicate holds for a cell that may share its bytes with Id.
  bool anyAlias(CellId Id, auto Predicate) const {
    const Record &Whole = Objects[Cells[Id].Object];
    if (Id == Whole.Anywhere)
      return llvm::any_of(Whole.Cells, Predicate);
    return Predicate(Id) ||
           (Whole.Anywhere != NoId && Predicate(Whole.Anywhere));
  }
  /// The cells of the taint labels. See CaptureOp.
  const CellSet &labels() const { return Labels; }

  SharedSet &none() { return Sets.front(); }
  SharedSet &only(CellId Id);
  SharedSet &intern(const CellSet &Members);
  SharedSet &unite(SharedSet &A, SharedSet &B);
  SharedSet &shift(SharedSet &From, int64_t Offset);
  SharedSet &withoutLabels(SharedSet &From);
  void noteMember(const CellSet &Places, Member Begins);
  /// From, less the cells that hold no pointer and begin at least a Least. An
  /// untyped use of those stays in that member, and so meets no pointer.
  SharedSet &withoutNumbers(SharedSet &From, Member Least);
  /// Gives Places.
  SharedSet &noteHeads(SharedSet &Places);
  SharedSet &withoutHeads(SharedSet &From);
  const IdSet &objectsOf(SharedSet &From);

  /// What From holds, with the cells that it may alias.
  SharedSet &load(SharedSet &From);
  /// What was stored at exactly the known offsets among From.
  SharedSet &loadExactly(SharedSet &From);
  /// What the Bytes bytes from each of From hold.
  SharedSet &loadRange(SharedSet &From, uint64_t Bytes);
  /// Notes that the running operation reads the objects of From. The loads do
  /// this themselves.
  void watch(SharedSet &From);
  /// Gives whether the cell grew.
  bool store(CellId Into, const CellSet &Value);

  void enqueue(unsigned Operation);
  /// Applies the queued operations, first in first out, until none is left.
  void drain(llvm::function_ref<void(unsigned)> Apply);

private:
  struct Record {
    llvm::SmallVector<CellId, 1> Cells;
    /// The one whose offset is Expr::AnyOffset.
    CellId Anywhere = NoId;
    llvm::SmallVector<SharedSet *, 0> Watchers;
  };

  const size_t VariableCount;
  std::deque<Cell> Cells;
  std::vector<Record> Objects;
  CellSet Labels;

  std::deque<SharedSet> Sets{1};
  std::unordered_multimap<size_t, SharedSet *> ByHash;
  llvm::DenseMap<std::pair<SharedSet *, SharedSet *>, SharedSet *> Unions;
  llvm::DenseMap<std::pair<SharedSet *, int64_t>, SharedSet *> Shifts;

  unsigned Running = NoId;
  std::deque<unsigned> Worklist;
  llvm::BitVector IsQueued;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_CORE_CELLSTORE_H
