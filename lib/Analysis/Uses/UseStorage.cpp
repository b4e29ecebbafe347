//===- UseStorage.cpp - The uses of new objects and of containers ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// No statement can go between `operator new` and the constructor, or between a
// container's call of its allocator and its stores. So the user's function that
// supplies the storage claims it: its return counts as a write by the host, and
// gets a need like any other. A store is excused only if that is proved to
// cover it. Suppliers are found in the call graph, whatever they are called.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Uses/UseList.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

void UseAnalysis::findSuppliers() {
  if (Prog.Tracks != TrackedMemory::Managed)
    return;
  auto Supply = [&](FunctionId Id) {
    const Function &F = Prog.Functions[Id];
    if (!F.takesHostAcquires() || F.Result == NoId)
      return false;
    if (Suppliers.test_and_set(Id))
      forEachOp(F.Body, [&](const Op &O) {
        if (const auto *A = O.as<Assign>(); A && A->Value &&
                                            A->Target->K == Expr::Address &&
                                            A->Target->Id == F.Result)
          SupplierReturns.insert(&O);
      });
    return true;
  };

  SmallVector<FunctionId> Work;
  forEachSite(Prog, [&](const Site &At) {
    const auto *Called = At.Operation->as<Call>();
    if (!Called)
      return;
    const ArrayRef<FunctionId> Callees = Pointers.callees(*At.Operation);
    // The standard has every other container call its allocator by this name.
    if (!Called->Storage.empty() ||
        (!Prog.Functions[At.In].Text && Callees.size() == 1 &&
         Prog.nameOf(Prog.Functions[Callees.front()]) == "allocate"))
      append_range(Work, Callees);
    if (Called->Result != NoId && Prog.Variables[Called->Result].IsFresh &&
        !Callees.empty() && all_of(Callees, Supply))
      Constructions[Called->Result] = {At.Operation + 1,
                                       At.Statement->Ops.data() +
                                           At.Statement->Ops.size()};
  });
  // The first of the user's functions that a container's own code leads to.
  for (IdSet Seen; !Work.empty();) {
    const FunctionId Id = Work.pop_back_val();
    if (!Seen.test_and_set(Id))
      continue;
    if (Prog.Functions[Id].Text)
      Supply(Id);
    else
      forEachOp(Prog.Functions[Id].Body,
                [&](const Op &O) { append_range(Work, Pointers.callees(O)); });
  }
}

/// Whether U, a use by O, is of a new object that its supplier has claimed, and
/// that the device has not been given since, as in `new (pool)
/// T(launch(pool))`.
bool UseAnalysis::isClaimed(const BufferUse &U, const Op &O) {
  const VariableId Object = U.Root ? U.Root->loadedVariable() : NoId;
  if (Object == NoId)
    return false;
  Barrier Since;
  for (const Op &Earlier : Constructions.lookup(Object)) {
    // In an array, one element's constructor runs after another's body.
    if (&Earlier != &O || !U.Part)
      Since.add(of(Earlier));
    if (&Earlier == &O)
      return !Since.Used.intersects(U.Buffers);
  }
  return false;
}

BufferSet UseAnalysis::suppliedTo(FunctionId Library) const {
  BufferSet Supplied;
  for (const FunctionId Id : Pointers.closure(Library) & Suppliers)
    Supplied |= Pointers.buffersIn(
        Pointers.contents(setOf(Pointers.cell(Prog.Functions[Id].Result))));
  return Supplied;
}

/// Whether the library's own code under Callee may load a pointer to one of
/// Buffers from memory that Cells lead to.
static bool libraryLoads(const Program &Prog, const PointsTo &Pointers,
                         FunctionId Callee, const CellSet &Cells,
                         const BufferSet &Buffers) {
  const CellSet Reached = Pointers.widen(Pointers.reachable(Cells));
  auto IsSuchLoad = [&](const Expr *E) {
    return E->K == Expr::Load && E->loadedVariable() == NoId &&
           Pointers.buffers(E).intersects(Buffers) &&
           Pointers.targets(E->base()).intersects(Reached);
  };
  bool Found = false;
  for (const FunctionId Id : Pointers.closure(Callee))
    if (!Prog.Functions[Id].Text)
      forEachOp(Prog.Functions[Id].Body, [&](const Op &O) {
        Found = Found || any_of(O.pointers(), [&](const Expr *Pointer) {
                  return anyPart(Pointer, IsSuchLoad);
                });
      });
  return Found;
}

/// If a library has the buffer only from the vectors among its arguments and
/// from suppliers, U is a use of those vectors' elements.
bool UseAnalysis::addAtStorage(BufferUse U, const Op &O, FunctionId Callee,
                               UseList &Into) const {
  const Call &C = *O.call();
  const BufferSet Supplied = suppliedTo(Callee);
  BufferSet Known = Supplied;
  U.Root = nullptr;
  U.IsSparse = false;
  forgetPart(U);
  UseList Found;
  for (const auto [Index, Argument] : enumerate(C.Arguments)) {
    const auto Stored = find_if(
        C.Storage, [&](const auto &Entry) { return Entry.first == Index; });
    const Operand Given = Stored == C.Storage.end()
                              ? Operand{Argument, Mode::Write}
                              : Stored->second;
    const CellSet &Cells = Pointers.targets(Given.Pointer);
    // An allocator holds its pool, but only the user's code looks at that.
    if (Pointers.heldIn(Cells).intersects(U.Buffers) &&
        (Stored != C.Storage.end() ||
         libraryLoads(Prog, Pointers, Callee, Cells, U.Buffers)))
      return false;
    // A library's allocator may carve new elements from a block that it holds.
    if (Stored != C.Storage.end() && !Supplied.contains(U.Buffers) &&
        Given.Pointer->K == Expr::Load &&
        Pointers
            .heldIn(
                Pointers.contents(Pointers.widen(Pointers.targets(Argument))))
            .intersects(U.Buffers) &&
        Mods.in(O).Indirect.intersects(Pointers.targets(Given.Pointer->base())))
      return false;
    Known |= Pointers.buffers(Given.Pointer);
    BufferUse Own = U;
    Own.How = std::min(U.How, Given.How);
    if (Own.How != Mode::None)
      addAt(Own, Given.Pointer, Found);
  }
  if (!Known.contains(U.Buffers))
    return false;
  append_range(Into, Found);
  return true;
}

} // namespace memshift
