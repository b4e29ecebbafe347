//===- Speculation.cpp - Loads that may be moved before a statement -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/Speculation.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

/// The whole object that Address is a member of.
static const Expr *objectAt(const Expr *Address) {
  while (Address->K == Expr::Field)
    Address = Address->base();
  return Address;
}

bool isCompiledTwice(const Analysis &Facts, FunctionId F) {
  const Function &Own = Facts.Prog.Functions[F];
  return Own.SharesText && Own.Text &&
         any_of(Facts.Index.functionsAt(Own.Text.begin()), [&](FunctionId Id) {
           const Function &Other = Facts.Prog.Functions[Id];
           return Other.Text == Own.Text && Other.Unit.Index != Own.Unit.Index;
         });
}

void Speculation::anticipate(const Expr *E) {
  if (!E || E->K == Expr::Select || E->K == Expr::Named)
    return;
  auto Note = [&](const Expr *Address) {
    Anticipated->insert(keyOf(objectAt(
        Facts.Uses.inlineDefinitions(Address, Facts.Mods.in(Before)))));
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

/// Whether Earlier, in the same call of its function, may run before S.
static bool mayPrecede(const Analysis &Facts, const Site &Earlier,
                       const Stmt &S) {
  const Stmt &Body = Facts.Prog.Functions[Earlier.In].Body;
  const Stmt *Outermost = &S;
  const auto Path = pathTo(S, Body);
  for (const Stmt *Outer : reverse(Path))
    if (Outer->isLoop() && Outer->Text)
      Outermost = Outer;
  // A destructor may have no place in the text.
  if (Earlier.Statement->IsCleanup)
    if (const Stmt *Scope = Facts.Values.parentOf(*Earlier.Statement);
        Scope && !pathTo(*Outermost, *Scope).empty())
      return false;
  return mayEnter(Body) || !Outermost->Text ||
         !(Outermost->Text.Range.end() <= Earlier.Operation->Loc);
}

bool Speculation::mayFollow(ArrayRef<Site> Frees) const {
  if (Frees.empty())
    return false;
  // The frees, and the calls that lead to them.
  std::map<FunctionId, SmallVector<Site, 1>> Freeing;
  for (SmallVector<Site> Work(Frees); !Work.empty();) {
    const Site At = Work.pop_back_val();
    if (!Freeing.contains(At.In))
      append_range(Work, Facts.Pointers.callers(At.In));
    Freeing[At.In].push_back(At);
  }
  FunctionSet Seen;
  for (SmallVector<Site> Work{{In, &Before}}; !Work.empty();) {
    const Site Here = Work.pop_back_val();
    if (any_of(Freeing[Here.In], [&](const Site &At) {
          // What that call frees before it gets here is found inside it.
          return (At.Operation != Here.Operation ||
                  any_of(
                      pathTo(*At.Statement, Facts.Prog.Functions[At.In].Body),
                      [](const Stmt *S) { return S->isLoop(); })) &&
                 mayPrecede(Facts, At, *Here.Statement);
        }))
      return true;
    if (Seen.test_and_set(Here.In))
      append_range(Work, Facts.Pointers.callers(Here.In));
  }
  return false;
}

/// Whether what the variable Pointer points to may have been freed by now.
bool Speculation::mayDangle(const Expr *Pointer) const {
  IdSet Objects;
  for (const CellId Cell : Facts.Pointers.targets(Pointer))
    if (Facts.Pointers.variableOf(Cell))
      Objects.set(Facts.Pointers.objectOf(Cell));
  SmallVector<Site> Frees;
  for (const Site &At : Facts.Index.sitesOn(Objects))
    if (At.Operation->as<Free>())
      Frees.push_back(At);
  // Unseen callers may call a library's functions in any order.
  const Variable &V = Facts.Prog.Variables[Pointer->loadedVariable()];
  if (!V.isAutomatic() && !Facts.Prog.Functions[In].isMain())
    return !Frees.empty();
  return mayFollow(Frees);
}

bool Speculation::spells(const Expr *Address) const {
  const ExprKey Key = keyOf(Address);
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
    const Variable &V = Facts.Prog.Variables[Var];
    if (V.Name == "this" ||
        (Facts.Values.isAtStart(Address) && !mayDangle(Address) &&
         !isCompiledTwice(Facts, In)))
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
