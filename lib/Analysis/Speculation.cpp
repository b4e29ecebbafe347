//===- Speculation.cpp - Loads that may be moved before a statement -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Speculation.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

/// The whole object that Address is a member of.
static const Expr *objectAt(const Expr *Address) {
  while (Address->K == Expr::Field)
    Address = Address->base();
  return Address;
}

void Speculation::anticipate(const Expr *E) {
  if (!E || E->K == Expr::Select || E->K == Expr::Named)
    return;
  auto Note = [&](const Expr *Address) {
    Anticipated->insert(keyOf(objectAt(
        Facts.Uses.inlineDefinitions(Address, Facts.Changed.in(Before)))));
  };
  if (E->K == Expr::Load)
    Note(E->base());
  if (E->has(Expr::IsReference))
    Note(E);
  for (const Expr *Operand : E->Operands)
    anticipate(Operand);
}

void Speculation::anticipate(const Stmt &S) {
  for (const Op &O : S.Ops)
    if (!O.IsConditional) {
      for (const Expr *Pointer : O.pointers())
        anticipate(Pointer);
      if (const Call *Called = O.call())
        for (const Expr *Argument : Called->Arguments)
          anticipate(Argument);
    }
  if (S.K != Stmt::Loop)
    return;
  anticipate(S.Children[Stmt::Init]);
  if (S.Repeats == Stmt::TestFirst)
    anticipate(S.Children[Stmt::Test]);
  if (S.Counter) {
    anticipate(S.Counter->First);
    anticipate(S.Counter->Limit);
  }
}

/// Whether what the variable Pointer points to may have been freed by now.
bool Speculation::mayDangle(const Expr *Pointer) const {
  const Stmt &Body = Facts.Prog.Functions[In].Body;
  const Stmt *Outermost = &Before;
  for (const Stmt *Outer : reverse(pathTo(Before, Body)))
    if (Outer->isLoop() && Outer->Text)
      Outermost = Outer;
  SparseBitVector<> Objects;
  for (const CellId Cell : Facts.Pointers.targets(Pointer))
    if (Facts.Pointers.variableOf(Cell))
      Objects.set(Facts.Pointers.objectOf(Cell));
  const Variable &V = Facts.Prog.Variables[Pointer->loadedVariable()];
  const bool RunsOnce = V.isAutomatic() || Facts.Prog.Functions[In].IsMain;
  return any_of(Facts.Index.sitesOn(Objects), [&](const Site &At) {
    const bool IsLater = RunsOnce && At.In == In && !mayEnter(Body) &&
                         Outermost->Text.Range.end() <= At.Operation->Loc;
    return At.Operation->as<Free>() && !IsLater;
  });
}

bool Speculation::spells(const Expr *Address) const {
  const std::string Key = keyOf(Address);
  auto Has = [&](const Expr *Pointer) {
    return anyPart(Pointer, [&](const Expr *Part) {
      return Part->K == Address->K && keyOf(Part) == Key;
    });
  };
  return anyStmt(Before, [&](const Stmt &S) {
    return any_of(S.Ops,
                  [&](const Op &O) { return any_of(O.pointers(), Has); });
  });
}

bool Speculation::isDereferenceable(const Expr *Address) {
  Address = objectAt(Address);
  if (Address->K == Expr::Address)
    return true;
  if (Address->K == Expr::Index) {
    const Expr *Base = Address->base();
    const int64_t Index = constantValue(Address->Operands[1]).value_or(-1);
    const bool IsArray = Base->K == Expr::Address || Base->has(Expr::IsArray);
    // A constant that a caller passes may be a sentinel.
    const bool IsInBounds =
        Index == 0 || (Index > 0 && IsArray && spells(Address));
    if (IsInBounds && isDereferenceable(Base))
      return true;
  } else if (Address->K == Expr::Load && Address->has(Expr::IsReference)) {
    return true;
  } else if (const VariableId Var = Address->loadedVariable(); Var != NoId) {
    // To pass on a pointer that was freed is itself an error.
    const Variable &V = Facts.Prog.Variables[Var];
    const bool IsArgument = V.Kind == Variable::Parameter && !V.IsReassigned;
    if (V.Name == "this" ||
        (Facts.Worth.isAtStart(Address) && (IsArgument || !mayDangle(Address))))
      return true;
  } else if (Address->K == Expr::Load && Address->base()->Text == "this") {
    // A lambda has captured it.
    return true;
  }
  if (!Anticipated) {
    Anticipated.emplace();
    anticipate(Before);
  }
  return Anticipated->contains(keyOf(Address));
}

bool Speculation::isSafe(const Expr *E) {
  return !anyPart(E, [&](const Expr *Part) {
    return Part->K == Expr::Load && !isDereferenceable(Part->base());
  });
}

bool Speculation::isSafe(const Range &Bytes) {
  auto MayTrap = [&](const Expr *Factor) { return !isSafe(Factor); };
  return !Bytes.First.anyFactor(MayTrap) && !Bytes.Count.anyFactor(MayTrap);
}

} // namespace memshift
