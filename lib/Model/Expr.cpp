//===- Expr.cpp - Pointer and integer values ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/Expr.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace llvm;

namespace memshift {

const Expr *
ExprPool::rewrite(const Expr *E,
                  function_ref<const Expr *(const Expr *)> Replace) {
  if (const Expr *Replacement = Replace(E))
    return Replacement;
  if (E->K == Expr::Named || E->Operands.empty())
    return E;
  Expr Copy = *E;
  Copy.Where = {};
  for (const Expr *&Operand : Copy.Operands)
    Operand = rewrite(Operand, Replace);
  return make(std::move(Copy));
}

bool anyPart(const Expr *E, function_ref<bool(const Expr *)> Predicate) {
  return Predicate(E) ||
         (E->K != Expr::Named && any_of(E->Operands, [&](const Expr *Operand) {
            return anyPart(Operand, Predicate);
          }));
}

SmallVector<const Expr *, 2> basesOf(const Expr *Pointer) {
  while (Pointer->isDerived())
    Pointer = Pointer->base();
  if (Pointer->K != Expr::Select)
    return {Pointer};
  SmallVector<const Expr *, 2> Bases;
  for (const Expr *Choice : Pointer->Operands)
    Bases.append(basesOf(Choice));
  return Bases;
}

std::optional<int64_t> constantValue(const Expr *E) {
  if (E->K == Expr::Literal || E->K == Expr::Named)
    return E->Value;
  if (E->K != Expr::Add && E->K != Expr::Subtract && E->K != Expr::Multiply)
    return std::nullopt;
  const std::optional<int64_t> Left = constantValue(E->Operands[0]);
  const std::optional<int64_t> Right = constantValue(E->Operands[1]);
  if (!Left || !Right)
    return std::nullopt;
  if (E->K == Expr::Multiply)
    return checkedMul(*Left, *Right);
  return E->K == Expr::Add ? checkedAdd(*Left, *Right)
                           : checkedSub(*Left, *Right);
}

std::string keyOf(const Expr *E) {
  std::string Key(1, char('A' + E->K));
  if (E->Id != NoId)
    Key += std::to_string(E->Id);
  if (E->Value != 0)
    Key += ':' + std::to_string(E->Value);
  Key += E->Text;
  if (E->K != Expr::Named)
    for (const Expr *Operand : E->Operands)
      Key += '(' + keyOf(Operand) + ')';
  return Key;
}

} // namespace memshift
