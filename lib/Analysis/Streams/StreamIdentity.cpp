//===- StreamIdentity.cpp - Which streams and events are the same ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/StreamIdentity.h"
#include <cassert>

using namespace llvm;

namespace memshift {

/// Where the operation puts a new handle, if it is the store of a creation.
static const Expr *placeCreatedBy(const Site &At) {
  const auto *Store = At.Operation ? At.Operation->as<Access>() : nullptr;
  if (Store)
    for (const Op &O : At.Statement->Ops)
      if (const auto *E = O.as<Event>();
          E && E->Created && keyOf(E->Created) == keyOf(Store->Pointer))
        return E->Created;
  return nullptr;
}

StreamIdentity::StreamIdentity(Analysis &Facts, ValueNumbering &Values)
    : Facts(Facts), Values(Values) {
  Facts.forEach<Event>([&](const Site &At, const Event &E) {
    if (!E.Created)
      return;
    const CellSet &Cells = Facts.Pointers.targets(E.Created);
    Created |= Cells;
    for (const CellId Cell : Cells)
      if (const Variable *V = Facts.Pointers.variableOf(Cell);
          !V || V->Kind == Variable::Global)
        Nullable.set(Cell);
    if (Facts.Values.constant(E.Value, {At}).value_or(0) == 0)
      Blocking |= Cells;
  });
  if (Created.empty())
    return;
  // Zeroed bytes are the default stream too, as in `vector<cudaStream_t>(n)`.
  Facts.forEach<Allocate>([&](const Site &, const Allocate &A) {
    if (A.IsZeroed)
      Nullable.set(Facts.Pointers.cell(A.Object, Expr::AnyOffset));
  });
  Facts.forEach<Access>([&](const Site &At, const Access &A) {
    if (writes(A.How) && !placeCreatedBy(At))
      Nullable |= Facts.Mods.in(*At.Operation).Indirect;
  });
  // A place that is also assigned to may hold a copy of another handle.
  // A destruction leaves no handle there.
  Facts.forEach<Assign>([&](const Site &At, const Assign &A) {
    const bool IsDestroyed = A.Value && A.Value->K == Expr::Unknown &&
                             At.Operation != &At.Statement->Ops.back() &&
                             destroysStream(At.Operation[1]);
    if (A.Value && A.Value->K != Expr::Null && !IsDestroyed)
      Created.intersectWithComplement(Facts.Pointers.targets(A.Target));
    else if (A.Value)
      Nullable |= Facts.Pointers.targets(A.Target);
  });
}

HandleId StreamIdentity::of(const Expr *Value, const ContextPoint &When) {
  Value = Value ? Values.of(Value, When) : nullptr;
  if (!Value || Value->K == Expr::Null || constantValue(Value) == 0)
    return DefaultStream;
  const auto [Entry, IsNew] = Ids.try_emplace(keyOf(Value), Known.size());
  if (IsNew) {
    Handle &New = Known.emplace_back(Handle{Value});
    if (Value->K == Expr::Load)
      if (CellSet Cells = Facts.Pointers.targets(Value->base());
          Created.contains(Cells))
        New = {Value, std::move(Cells), displacementOf(Value->base())};
  }
  return Entry->second;
}

bool StreamIdentity::isUnique(HandleId Id) const {
  const Expr *Value = valueOf(Id);
  if (!Value || Value->Stamped != Stamp::Store)
    return Id == DefaultStream;
  const auto [Base, Offset] = displacementOf(Value->base());
  return Base->K == Expr::Address && Offset && Offset->literal();
}

bool StreamIdentity::mayBeSame(HandleId A, HandleId B) const {
  assert(std::max(A, B) < Known.size() && "the id is from another numbering");
  auto IsVague = [&](HandleId Id) {
    return Id != DefaultStream && Known[Id].Cells.empty();
  };
  if (A == B || IsVague(A) || IsVague(B))
    return true;
  if (!Known[A].Cells.intersects(Known[B].Cells))
    return false;
  // They may be two elements of one array.
  const BaseAndOffset &First = Known[A].Place;
  const BaseAndOffset &Second = Known[B].Place;
  return !First.Offset || !Second.Offset ||
         keyOf(First.Base) != keyOf(Second.Base) ||
         (*First.Offset - *Second.Offset).literal().value_or(0) == 0;
}

bool StreamIdentity::mayBeDefault(const Stream &On, const ContextPoint &When) {
  const HandleId Id = On.IsDefault ? DefaultStream : of(On.Value, When);
  if (mayBeSame(Id, DefaultStream))
    return true;
  // The last store that may reach `streams[1]` can be that of `streams[i]`.
  const ContextPoint *Stored = Values.originOf(valueOf(Id));
  const Expr *Place = Stored ? placeCreatedBy(Stored->At) : nullptr;
  const bool IsJustCreated =
      Place && !Stored->At.Operation->IsConditional &&
      keyOf(Values.of(Place, *Stored)) == keyOf(valueOf(Id)->base());
  return !IsJustCreated && any_of(Known[Id].Cells, [&](CellId Cell) {
    return Facts.Pointers.overlaps(Nullable, Cell);
  });
}

bool StreamIdentity::mayBlock(HandleId Stream) const {
  const CellSet &Cells = Known[Stream].Cells;
  return Cells.empty() ||
         (!Facts.Prog.HasPerThreadStreams && Cells.intersects(Blocking));
}

bool destroysStream(const Op &O) {
  return O.as<Event>() &&
         llvm::StringRef(O.as<Event>()->Name).ends_with("StreamDestroy");
}

} // namespace memshift
