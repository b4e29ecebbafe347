//===- SoundValueNumbering.cpp - Value numbers that a rewrite may rely on -===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/ValueNumbering.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

void ValueNumbering::makeSound(bool ModelsWrapping) {
  KeepsWidths = ModelsWrapping;
  Level = Precision::Sound;
  for (const auto [Id, F] : enumerate(Prog.Functions)) {
    std::map<unsigned, const Stmt *> Labels;
    forEachStmt(F.Body, [&](const Stmt &S) {
      if (S.K == Stmt::Goto && Labels.contains(S.LabelId))
        BackEdges.insert_range(std::array{&S, Labels.at(S.LabelId)});
      if (S.K != Stmt::Label)
        return;
      Labels[S.LabelId] = &S;
      for (const Stmt *Outer = &S; Outer; Outer = parentOf(*Outer))
        HasLabel.insert(Outer);
    });
    if (F.Runs == Function::Kernel || !Pointers.outsideCallOf(Id))
      continue;
    // Each activation has its own locals.
    const ModSet &Made = Mods.in(F.Body);
    for (const CellId Cell : Made.Indirect)
      if (const Variable *V = Pointers.variableOf(Cell); V && !V->isAutomatic())
        ByOthers.Indirect.set(Cell);
    for (const VariableId Var : make_first_range(Made.Direct))
      if (!Prog.Variables[Var].isAutomatic())
        ByOthers.Direct[Var];
  }
}

/// A constant is its definition, unless another build may define it otherwise.
/// The model lacks the definition of an enumerator.
const Expr *ValueNumbering::namedConstant(const Expr *Named,
                                          const ContextPoint &When) {
  const bool IsFixed =
      (Named->Id != NoId || Prog.Macros.contains(Named->Text)) &&
      !Prog.isConfigurable(
          StringRef(Named->Text).substr(Named->Text.rfind(':') + 1));
  if (const Expr *Value = IsFixed ? of(Named->base(), When) : nullptr;
      Value && Polynomial::of(Value))
    return Value;
  return Pool.make({.K = Expr::Opaque,
                    .Id = Named->Id,
                    .Value = Named->Value,
                    .Text = Named->Text});
}

/// Result is a cast to 32 bits, or unsigned arithmetic of that width. A
/// Polynomial must not take it apart.
const Expr *ValueNumbering::keepingWidth(Expr Result) {
  const bool IsCast = Result.K == Expr::Opaque;
  const int64_t Exact =
      constantValue(IsCast ? Result.base() : &Result).value_or(-1);
  if (Exact >= 0 &&
      Exact <= (Result.has(Expr::IsUnsigned) ? UINT32_MAX : INT32_MAX))
    return Pool.literal(Exact);
  if (IsCast)
    return Pool.make(std::move(Result));
  Result.Text = Result.K == Expr::Add        ? "+"
                : Result.K == Expr::Multiply ? "*"
                                             : "-";
  if (Result.K != Expr::Subtract &&
      keyOf(Result.Operands[1]) < keyOf(Result.Operands[0]))
    std::swap(Result.Operands[0], Result.Operands[1]);
  Result.K = Expr::Opaque;
  return Pool.make(std::move(Result));
}

const Stmt *ValueNumbering::regionRestartedBy(const Stmt &S) const {
  const Stmt *Outer = parentOf(S);
  if (S.K == Stmt::Goto && BackEdges.contains(&S)) {
    while (parentOf(*Outer))
      Outer = parentOf(*Outer);
    return Outer;
  }
  const bool StartsTurn =
      Outer && Outer->isLoop() &&
      &S == &Outer->Children[Outer->Repeats == Stmt::TestLast ? Stmt::Body
                                                              : Stmt::Test];
  return StartsTurn ? Outer : nullptr;
}

bool ValueNumbering::isUnder(const ContextPoint *When,
                             function_ref<bool(const Stmt &)> Predicate) const {
  for (; When; When = When->Caller)
    for (const Stmt *S = When->At.Statement; S; S = parentOf(*S))
      if (Predicate(*S))
        return true;
  return false;
}

bool ValueNumbering::isMadeIn(const Expr *Value, const Stmt &Region) const {
  return anyPart(Value, [&](const Expr *Part) {
    return isUnder(originOf(Part),
                   [&](const Stmt &S) { return &S == &Region; });
  });
}

} // namespace memshift
