//===- Clauses.cpp - Code that runs, and is part of no expression ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The bounds in a type, and the clauses of an OpenMP directive, may read a
// buffer. No walk over statements and their expressions comes by either.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SaveAndRestore.h"

using llvm::SmallVector;
using llvm::StringRef;

namespace memshift::lowering {

void FunctionLowering::evaluateBounds(clang::QualType T) {
  // Such a name got its bounds where it was declared.
  while (!T.isNull() && T->isVariablyModifiedType() &&
         !isa<clang::TypedefType, clang::TypeOfExprType, clang::DecltypeType,
              clang::DeducedType>(T)) {
    if (const auto *Sized = dyn_cast<clang::VariableArrayType>(T);
        Sized && Sized->getSizeExpr())
      evaluate(Sized->getSizeExpr());
    if (const auto *Array = dyn_cast<clang::ArrayType>(T))
      T = Array->getElementType();
    else if (const clang::QualType Bare = T.getSingleStepDesugaredType(Ctx);
             Bare != T)
      T = Bare;
    else
      T = T->getPointeeType();
  }
}

/// The arguments of the clauses that are expressions, and no lists of names.
static SmallVector<StringRef> evaluatedClauses(StringRef Text) {
  static const llvm::Regex Clause(
      "[ ,)\t](if|num_threads|schedule|num_tasks|grainsize|final|priority|"
      "num_teams|thread_limit|filter) *\\(");
  SmallVector<StringRef> Found;
  for (SmallVector<StringRef> Match; Clause.match(Text, &Match);) {
    Text = Text.drop_front(Match[0].end() - Text.begin());
    int Depth = 1;
    Found.push_back(Text.take_while([&](char C) {
      Depth += int(C == '(') - int(C == ')');
      return Depth > 0;
    }));
  }
  return Found;
}

void FunctionLowering::exposeClauses(Span Pragmas) {
  // A name, with the stars before it and the members and subscripts after it.
  static const llvm::Regex Path(
      "((^|[-+*/(,<>=&|!:]) *(\\*+) *)?([A-Za-z_][A-Za-z_0-9]*)"
      "(((\\.|->)[A-Za-z_][A-Za-z_0-9]*|\\[[^]]*\\])*)");
  const llvm::SaveAndRestore Place(Here, Pragmas.begin());
  auto Expose = [&](const Expr *Object, size_t Loads) {
    for (size_t Level = 0; Level <= Loads; ++Level) {
      emit(Escape{Object, "may be read by a clause of an OpenMP directive",
                  /*IsShallow=*/true});
      Object = Pool.loadPointer(slot(Object, Expr::AnyOffset));
    }
  };
  for (StringRef Text : evaluatedClauses(Unit.Facts.text(Pragmas)))
    for (SmallVector<StringRef> Match; Path.match(Text, &Match);) {
      const StringRef Name = Match[4];
      const size_t Loads =
          Match[3].size() + Match[5].count('[') + Match[5].count("->");
      // A subscript has names of its own.
      Text = Text.drop_front(
          Match[5].take_until([](char C) { return C == '['; }).size() +
          (Name.end() - Text.begin()));
      bool IsVariable = false;
      for (const auto [Id, V] : llvm::enumerate(Unit.Facts.Variables)) {
        if ((V.Name != Name &&
             !StringRef(V.Name).ends_with("::" + Name.str())) ||
            (V.isAutomatic() && !V.Scope.contains(Pragmas.begin())))
          continue;
        IsVariable = true;
        const bool IsReference = V.PointeeType && V.Declarator.empty();
        Expose(Pool.address(Id), Loads + IsReference);
      }
      if (!IsVariable && This &&
          !llvm::is_contained(
              {"static", "dynamic", "guided", "auto", "runtime"}, Name))
        Expose(This, Loads);
    }
}

} // namespace memshift::lowering
