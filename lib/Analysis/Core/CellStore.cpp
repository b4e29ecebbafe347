//===- CellStore.cpp - The abstract memory of PointsTo --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/CellStore.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace memshift {

/// Bounds the offsets that a cycle of casts and members could make up.
static constexpr size_t MaxCellsPerObject = 256;

CellStore::CellStore(const Program &Prog, size_t ObjectCount,
                     size_t OperationCount)
    : VariableCount(Prog.Variables.size()), Objects(ObjectCount),
      IsQueued(OperationCount) {
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.Kind == Variable::Token)
      Labels.set(cell(Id, 0));
}

CellId CellStore::cell(VariableId Object, int64_t Offset) {
  Record &Whole = Objects[Object];
  if (Object >= VariableCount)
    Offset = Expr::AnyOffset;
  if (Offset == Expr::AnyOffset) {
    if (Whole.Anywhere != NoId)
      return Whole.Anywhere;
    Whole.Anywhere = Cells.size();
  } else {
    for (const CellId Id : Whole.Cells)
      if (Cells[Id].Offset == Offset)
        return Id;
    if (Whole.Cells.size() >= MaxCellsPerObject)
      return cell(Object, Expr::AnyOffset);
  }
  Whole.Cells.push_back(Cells.size());
  Cells.push_back({Object, Offset});
  return Whole.Cells.back();
}

SharedSet &CellStore::only(CellId Id) {
  SharedSet *&Known = Cells[Id].Alone;
  if (!Known)
    Known = &Sets.emplace_back(SharedSet{setOf(Id)});
  return *Known;
}

SharedSet &CellStore::intern(const CellSet &Members) {
  if (Members.empty())
    return none();
  if (std::next(Members.begin()) == Members.end())
    return only(*Members.begin());
  const size_t Hash = Members.hash();
  for (const auto &[Same, Known] : make_range(ByHash.equal_range(Hash)))
    if (*Known == Members)
      return *Known;
  return *ByHash.emplace(Hash, &Sets.emplace_back(SharedSet{Members}))->second;
}

SharedSet &CellStore::unite(SharedSet &A, SharedSet &B) {
  if (A.empty() || B.empty() || &A == &B)
    return A.empty() ? B : A;
  SharedSet *&Known = Unions[{&A, &B}];
  if (!Known)
    Known = &intern(A | B);
  return *Known;
}

SharedSet &CellStore::shift(SharedSet &From, int64_t Offset) {
  SharedSet *&Known = Shifts[{&From, Offset}];
  if (Known)
    return *Known;
  CellSet Found;
  for (const CellId Id : From) {
    const Cell &Base = Cells[Id];
    const bool IsAny =
        Base.Offset == Expr::AnyOffset || Offset == Expr::AnyOffset;
    Found.set(Labels.test(Id)
                  ? Id
                  : cell(Base.Object,
                         IsAny ? Expr::AnyOffset : Base.Offset + Offset));
  }
  return *(Known = &intern(Found));
}

SharedSet &CellStore::withoutLabels(SharedSet &From) {
  if (!From.WithoutLabels)
    From.WithoutLabels =
        From.intersects(Labels) ? &intern(From - Labels) : &From;
  return *From.WithoutLabels;
}

void CellStore::noteMember(const CellSet &Places, Member Begins) {
  for (const CellId Id : Places)
    if (Cells[Id].Offset > 0)
      Cells[Id].Begins = std::max(Cells[Id].Begins, Begins);
}

SharedSet &CellStore::withoutNumbers(SharedSet &From, Member Least) {
  watch(From);
  CellSet Found;
  for (const CellId Id : From)
    if (Cells[Id].Begins < Least ||
        anyAlias(
            Id, [&](CellId Alias) { return !Cells[Alias].Contents.empty(); }))
      Found.set(Id);
  return intern(Found);
}

SharedSet &CellStore::noteHeads(SharedSet &Places) {
  // Another call of the same allocator may put a node at the start.
  for (const CellId Id : Places)
    Cells[Id].IsHead |= Cells[Id].Offset > 0;
  return Places;
}

SharedSet &CellStore::withoutHeads(SharedSet &From) {
  CellSet Found;
  for (const CellId Id : From)
    if (!Cells[Id].IsHead)
      Found.set(Id);
  return intern(Found);
}

const IdSet &CellStore::objectsOf(SharedSet &From) {
  if (!From.Objects) {
    From.Objects.emplace();
    for (const CellId Id : From)
      From.Objects->set(Cells[Id].Object);
  }
  return *From.Objects;
}

void CellStore::watch(SharedSet &From) {
  if (From.empty())
    return;
  if (Running != NoId &&
      (From.Readers.empty() || From.Readers.back() != Running))
    From.Readers.push_back(Running);
  if (!std::exchange(From.IsWatched, true))
    for (const VariableId Object : objectsOf(From))
      Objects[Object].Watchers.push_back(&From);
}

SharedSet &CellStore::load(SharedSet &From) {
  watch(From);
  if (From.Loaded)
    return *From.Loaded;
  CellSet Found;
  for (const CellId Id : From)
    anyAlias(Id, [&](CellId Alias) {
      Found |= Cells[Alias].Contents;
      return false;
    });
  return *(From.Loaded = &intern(Found));
}

SharedSet &CellStore::loadExactly(SharedSet &From) {
  watch(From);
  if (From.LoadedExactly)
    return *From.LoadedExactly;
  CellSet Found;
  for (const CellId Id : From)
    if (Cells[Id].Offset != Expr::AnyOffset)
      Found |= Cells[Id].Contents;
  return *(From.LoadedExactly = &intern(Found));
}

SharedSet &CellStore::loadRange(SharedSet &From, uint64_t Bytes) {
  SharedSet &AtStarts = load(From);
  for (const auto &[Size, Known] : From.LoadedRanges)
    if (Size == Bytes)
      return *Known;
  CellSet Found = AtStarts;
  for (const VariableId Object : objectsOf(From)) {
    SmallVector<int64_t> Starts;
    for (const CellId Id : cellsOf(Object))
      if (From.test(Id))
        Starts.push_back(Cells[Id].Offset);
    for (const CellId Id : cellsOf(Object))
      if (!Cells[Id].Contents.empty() && any_of(Starts, [&](int64_t Start) {
            return uint64_t(Cells[Id].Offset - Start) < Bytes;
          }))
        Found |= Cells[Id].Contents;
  }
  return *From.LoadedRanges.emplace_back(Bytes, &intern(Found)).second;
}

bool CellStore::store(CellId Into, const CellSet &Value) {
  if (!(Cells[Into].Contents |= Value))
    return false;
  SmallVector<unsigned> Woken;
  for (SharedSet *Stale :
       std::exchange(Objects[Cells[Into].Object].Watchers, {})) {
    Stale->IsWatched = false;
    Stale->Loaded = Stale->LoadedExactly = nullptr;
    Stale->LoadedRanges.clear();
    Woken.append(std::exchange(Stale->Readers, {}));
  }
  // In the order of the text, a value mostly goes far in one pass.
  erase_if(Woken, [&](unsigned Reader) { return IsQueued.test(Reader); });
  sort(Woken);
  for (const unsigned Reader : Woken)
    enqueue(Reader);
  return true;
}

void CellStore::enqueue(unsigned Operation) {
  if (IsQueued.test(Operation))
    return;
  IsQueued.set(Operation);
  Worklist.push_back(Operation);
}

void CellStore::drain(function_ref<void(unsigned)> Apply) {
  for (; !Worklist.empty(); Worklist.pop_front()) {
    const SaveAndRestore Current(Running, Worklist.front());
    IsQueued.reset(Running);
    Apply(Running);
  }
}

} // namespace memshift
