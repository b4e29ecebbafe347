//===- Verifier.cpp - Asserts that a program is well formed ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/Fields.h"
#include "llvm/ADT/STLExtras.h"
#include <cassert>

#ifndef NDEBUG

using namespace llvm;

namespace memshift {
namespace {

/// Checks every id, place and expression, wherever the model holds one.
struct FieldChecker {
  template <typename T> void operator()(const IdOf<T> &Id) const {
    assert((Id == NoId || Id < count(Id)) && "an id is out of range");
  }
  void operator()(const Location &Loc) const {
    (*this)(Span{Loc.File, Loc.Offset, Loc.Offset});
  }
  void operator()(const Span &Text) const;
  void operator()(const Expr &E) const;

  size_t count(FileId) const { return Prog.Files.size(); }
  size_t count(VariableId) const { return Prog.Variables.size(); }
  size_t count(SymbolId) const { return Prog.Symbols.size(); }
  size_t count(FunctionId) const { return Prog.Functions.size(); }
  size_t count(TypeId) const { return Prog.Types.size(); }
  size_t count(EntityId) const { return Prog.Names.Entities.size(); }

  const Program &Prog;
};

} // namespace

void FieldChecker::operator()(const Span &Text) const {
  (*this)(Text.File);
  // The scope of a global has no end.
  assert(
      (!Text || Text.End == ~0U ||
       std::max(Text.Begin, Text.End) <= Prog.Files[Text.File].Text.size()) &&
      "a place is outside its file");
}

static bool hasItsOperands(const Expr &E) {
  const size_t Count = E.Operands.size();
  switch (E.K) {
  case Expr::Unknown:
  case Expr::Null:
  case Expr::Outside:
  case Expr::Literal:
  case Expr::Address:
  case Expr::Function:
  case Expr::Thread:
  case Expr::Status:
    return Count == 0;
  case Expr::Named:
  case Expr::Load:
  case Expr::Field:
  case Expr::Cast:
  case Expr::Not:
    return Count == 1;
  case Expr::Opaque:
    return Count == 1 || Count == 2;
  case Expr::Select:
    return true;
  default:
    return Count == 2;
  }
}

void FieldChecker::operator()(const Expr &E) const {
  assert(hasItsOperands(E) && !is_contained(E.Operands, nullptr));
  assert((E.K != Expr::Function && E.K != Expr::Address) || E.Id != NoId);
  assert(E.Stamped == Stamp::None && "only ValueNumbering stamps a load");
  if (E.K == Expr::Function)
    (*this)(SymbolId(E.Id));
  else
    (*this)(VariableId(E.Id));
  (*this)(E.Where.Range);
}

static bool hasItsChildren(const Stmt &S) {
  const size_t Count = S.Children.size();
  switch (S.K) {
  case Stmt::Block:
    return true;
  case Stmt::If:
    return Count == 1 || Count == 2;
  case Stmt::PPConditional:
  case Stmt::Try:
    return Count > 0;
  case Stmt::Loop:
    return Count == Stmt::Step + 1;
  case Stmt::Switch:
    return Count == 1;
  default:
    return Count == 0;
  }
}

static void check(const Program &Prog, const Op &O) {
  assert(O.OnlyFor.value_or(Prog.Tracks) == Prog.Tracks && "not filtered");
  assert(!O.call() ||
         (O.call()->Callee && !is_contained(O.call()->Arguments, nullptr)));
  if (const auto *Made = O.as<Allocate>()) {
    const Variable &Object = Prog.Variables[Made->Object];
    assert(Made->Target && Object.Kind == Variable::Allocated &&
           Object.Space == Made->Kind);
  }
  for (const Expr *Pointer : O.pointers())
    assert(!anyPart(Pointer, [](const Expr *Part) {
      return Part->K >= Expr::Not;
    }) && "a comparison is outside a condition");
}

void assertWellFormed(const Program &Prog) {
  forEachField(Prog, FieldChecker{Prog});
  for (const auto [Id, F] : enumerate(Prog.Functions)) {
    assert(is_contained(Prog.Symbols[F.Symbol].Bodies, Id));
    for (const VariableId Parameter : F.Parameters)
      assert(Prog.Variables[Parameter].Kind == Variable::Parameter &&
             Prog.Variables[Parameter].Owner == Id);
    forEachStmt(F.Body, [&](const Stmt &S) {
      assert(hasItsChildren(S));
      assert(S.Condition ||
             !is_contained({Stmt::If, Stmt::Switch, Stmt::Case}, S.K));
      assert((S.K == Stmt::Goto || S.K == Stmt::Label) == (S.LabelId != NoId));
      assert(!S.Counter || S.K == Stmt::Loop);
      for (const Op &O : S.Ops)
        check(Prog, O);
    });
  }
}

} // namespace memshift

#endif // NDEBUG
