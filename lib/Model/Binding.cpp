//===- Binding.cpp - What each name in the source means -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/Binding.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace memshift {

void Bindings::append(Bindings Unit) {
  for (LexicalScope &Scope : Unit.Scopes)
    Scope.Table += Tables.size();
  for (NameTable &Table : Unit.Tables)
    for (unsigned &Other : Table.Inherited)
      Other += Tables.size();
  std::ranges::move(Unit.Entities, std::back_inserter(Entities));
  std::ranges::move(Unit.Tables, std::back_inserter(Tables));
  append_range(References, Unit.References);
  append_range(Scopes, Unit.Scopes);
  HiddenFields.merge(Unit.HiddenFields);
  for (auto &[Field, Classes] : Unit.PrivateFields)
    PrivateFields[Field].merge(Classes);
  LayoutUses.merge(Unit.LayoutUses);
  for (const auto &[Loc, Arities] : Unit.OverloadArities)
    OverloadArities[Loc] |= Arities;
}

void Bindings::finish() {
  // Each unit that includes a header brings its entities and references.
  std::vector<Entity> All = std::exchange(Entities, {});
  auto Order = to_vector(seq<unsigned>(All.size()));
  sort(Order, [&](EntityId A, EntityId B) { return All[A] < All[B]; });
  std::vector<EntityId> NewIds(All.size());
  for (const EntityId Id : Order) {
    if (Entities.empty() || Entities.back() != All[Id])
      Entities.push_back(std::move(All[Id]));
    NewIds[Id] = Entities.size() - 1;
  }
  for (Reference &Use : References)
    Use.Target = NewIds[Use.Target];
  for (NameTable &Table : Tables)
    for (EntityId &Id : make_second_range(Table.Names))
      Id = NewIds[Id];
  sort(References);
  References.erase(llvm::unique(References), References.end());

  sort(Scopes, [](const LexicalScope &A, const LexicalScope &B) {
    return std::tuple(A.Text.begin(), B.Text.End, A.Depth, A.Table) <
           std::tuple(B.Text.begin(), A.Text.End, B.Depth, B.Table);
  });
  unsigned Open = NoId;
  for (const auto [Id, Scope] : enumerate(Scopes)) {
    while (Open != NoId && !Scopes[Open].Text.contains(Scope.Text.begin()))
      Open = Scopes[Open].Parent;
    Scope.Parent = std::exchange(Open, Id);
  }
}

ArrayRef<Entity> Bindings::entitiesNamed(StringRef Name) const {
  const auto Found = std::ranges::equal_range(
      Entities, Name, {}, [](const Entity &E) { return StringRef(E.Name); });
  return ArrayRef(Entities).slice(Found.begin() - Entities.begin(),
                                  Found.size());
}

ArrayRef<Reference> Bindings::referencesIn(Span Text) const {
  const auto First =
      std::ranges::lower_bound(References, Text.begin(), {}, &Reference::Loc);
  return ArrayRef(References)
      .drop_front(First - References.begin())
      .take_while([&](const Reference &Use) { return Text.contains(Use.Loc); });
}

SmallVector<const Entity *, 2> Bindings::lookUp(StringRef Name,
                                                Location At) const {
  SmallVector<const LexicalScope *, 16> Around;
  const auto Later = partition_point(Scopes, [&](const LexicalScope &Scope) {
    return Scope.Text.begin() <= At;
  });
  for (unsigned Id = Later == Scopes.begin() ? NoId
                                             : Later - Scopes.begin() - 1;
       Id != NoId; Id = Scopes[Id].Parent)
    if (Scopes[Id].Text.contains(At))
      Around.push_back(&Scopes[Id]);
  stable_sort(Around, [](const LexicalScope *A, const LexicalScope *B) {
    return A->Depth > B->Depth;
  });

  SmallVector<const Entity *, 2> Found;
  SmallDenseSet<unsigned, 16> Seen;
  auto Search = [&](auto &Self, unsigned Id) -> void {
    if (!Seen.insert(Id).second)
      return;
    const NameTable &Table = Tables[Id];
    const size_t Outer = Found.size();
    for (const EntityId Known :
         make_second_range(make_range(Table.Names.equal_range(Name)))) {
      const Entity &Declared = Entities[Known];
      const bool IsLater = !Table.IsUnordered && Declared.Loc.File == At.File &&
                           At < Declared.Loc;
      if (!IsLater && none_of(Found, [&](const Entity *Other) {
            return Other->isSameName(Declared);
          }))
        Found.push_back(&Declared);
    }
    // In `struct grid grid;` the variable hides the type.
    std::stable_partition(Found.begin() + Outer, Found.end(),
                          [](const Entity *E) { return E->K != Entity::Type; });
    for (const unsigned Other : Table.Inherited)
      Self(Self, Other);
  };
  for (const LexicalScope *Scope : Around)
    Search(Search, Scope->Table);
  return Found;
}

} // namespace memshift
