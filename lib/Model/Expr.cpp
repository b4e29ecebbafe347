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
  const SmallVector<const Expr *, 2> Operands(map_range(
      E->Operands, [&](const Expr *Part) { return rewrite(Part, Replace); }));
  if (!E->Where && Operands == E->Operands)
    return E;
  Expr Copy = *E;
  Copy.Where = {};
  Copy.Operands = Operands;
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

std::optional<bool> outcomeIfZero(const Expr *Condition,
                                  function_ref<bool(const Expr *)> IsZero) {
  auto Of = [&](unsigned Index) {
    return outcomeIfZero(Condition->Operands[Index], IsZero);
  };
  std::optional<bool> Found;
  switch (Condition->K) {
  case Expr::Not:
    Found = Of(0);
    break;
  case Expr::And:
  case Expr::Or: {
    const bool Decides = Condition->K == Expr::Or;
    const std::optional<bool> Left = Of(0);
    const std::optional<bool> Right = Of(1);
    if (Left == Decides || Right == Decides)
      Found = Decides;
    else if (Left && Right)
      Found = !Decides;
    break;
  }
  case Expr::Equal:
  case Expr::NotEqual:
    for (const unsigned Index : {0, 1})
      if (!Found && constantValue(Condition->Operands[Index]) == 0)
        Found = Of(1 - Index);
    break;
  default:
    if (Condition->K != Expr::Unknown && IsZero(Condition))
      Found = false;
  }
  const bool Negates = Condition->K == Expr::Not || Condition->K == Expr::Equal;
  return Found ? std::optional(*Found != Negates) : std::nullopt;
}

std::strong_ordering ExprKey::operator<=>(const ExprKey &Other) const {
  const Expr *A = Node;
  const Expr *B = Other.Node;
  if (A == B || !A || !B)
    return bool(A) <=> bool(B);
  const auto Order = std::tie(A->K, A->Stamped, A->Id, A->Value, A->Text) <=>
                     std::tie(B->K, B->Stamped, B->Id, B->Value, B->Text);
  if (Order != 0 || A->K == Expr::Named)
    return Order;
  return std::lexicographical_compare_three_way(
      A->Operands.begin(), A->Operands.end(), B->Operands.begin(),
      B->Operands.end(), [](const Expr *Ours, const Expr *Theirs) {
        return keyOf(Ours) <=> keyOf(Theirs);
      });
}

std::string ExprKey::str() const {
  std::string Text(1, char('A' + Node->K));
  if (Node->Stamped != Stamp::None)
    Text += char('a' + int(Node->Stamped));
  if (Node->Id != NoId)
    Text += std::to_string(Node->Id);
  if (Node->Value != 0)
    Text += ':' + std::to_string(Node->Value);
  Text += Node->Text;
  if (Node->K != Expr::Named)
    for (const Expr *Operand : Node->Operands)
      Text += '(' + keyOf(Operand).str() + ')';
  return Text;
}

bool isLargerThan(const Expr *E, size_t Limit) {
  size_t Nodes = 0;
  return anyPart(E, [&](const Expr *) { return ++Nodes > Limit; });
}

} // namespace memshift
