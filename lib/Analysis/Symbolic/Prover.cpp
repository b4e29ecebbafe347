//===- Prover.cpp - Inequalities of indices -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/Prover.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace memshift {

static constexpr unsigned MaxDepth = 6;
static constexpr unsigned MaxSteps = 2000;

void Prover::assume(const Polynomial &NotNegative) {
  if (NotNegative.literal() || is_contained(Known, NotNegative))
    return;
  Known.push_back(NotNegative);
  const Polynomial Named = NotNegative - NotNegative.literalPart();
  if (const auto &[Factors, Coefficient] = *Named.terms().begin();
      Named.terms().size() == 1 && Factors.size() == 1 && Coefficient > 0 &&
      NotNegative.literalPart() <= 0)
    Signs.insert(Factors.front());
}

bool Prover::isPositive(const Polynomial::Product &Factors) const {
  return all_of(Factors, [&](ExprKey Key) {
    const Expr *Factor = Key.Node;
    return Signs.contains(Key) || Factor->K == Expr::Thread ||
           (Factor->K == Expr::Load && Factor->has(Expr::IsUnsigned));
  });
}

void Prover::describe(const Polynomial &Goal) {
  auto IsPositiveQuotient = [&](const Expr *Factor) {
    return Factor->Text == "/" &&
           is_contained(Known, *Polynomial::of(Factor) - 1);
  };
  Goal.anyFactor([&](const Expr *Factor) {
    if (Factor->K != Expr::Opaque || Factor->Operands.size() != 2)
      return false;
    const Polynomial Result = *Polynomial::of(Factor);
    const std::optional<Polynomial> Left = Polynomial::of(Factor->Operands[0]);
    const std::optional<Polynomial> Right = Polynomial::of(Factor->Operands[1]);
    if (!Left || !Right || !isNotNegative(*Right))
      return false;
    const bool Masks = Factor->Text == "&";
    // In `(int)hash % w` the values have lost the cast, which may give a sign.
    const bool GainsSign =
        !Factor->has(Expr::IsUnsigned) &&
        Left->anyFactor([&](const Expr *Part) {
          return Part->K == Expr::Load && Part->has(Expr::IsUnsigned) &&
                 Part->Size >= Factor->Size && !hasSign(Part);
        });
    if (GainsSign && Factor->Text == "%")
      return false;
    if (!Masks && !(Factor->has(Expr::IsUnsigned) && Factor->Text == "%") &&
        !isNotNegative(*Left) && !IsPositiveQuotient(Factor))
      return false;
    if (Masks || Factor->Text == "%" || Factor->Text == "/")
      assume(Result);
    if (Masks || Factor->Text == "%")
      assume(*Right - Result - (Masks ? 0 : 1));
    if (Factor->Text == "/")
      assume(*Left - Result * *Right);
    return false;
  });
}

void Prover::describeFacts() {
  for (const Polynomial &Fact : std::vector(Known))
    describe(Fact);
}

/// Takes away a known polynomial that has the first term that may be negative.
bool Prover::prove(const Polynomial &Goal, unsigned Depth,
                   unsigned &Budget) const {
  const auto *Bad = find_if(Goal.terms(), [&](const auto &Term) {
    return !Term.first.empty() && (Term.second < 0 || !isPositive(Term.first));
  });
  if (Bad == Goal.terms().end() && Goal.literalPart() >= 0)
    return true;
  if (Depth == MaxDepth)
    return false;
  // If only the literal is short, any term may make up for it.
  const auto *End = Bad == Goal.terms().end() ? Bad : std::next(Bad);
  for (const auto &[Factors, Coefficient] :
       make_range(Bad == End ? Goal.terms().begin() : Bad, End))
    for (const Polynomial &Fact : reverse(Known))
      for (const auto &[Own, Times] : Fact.terms()) {
        // Any positive multiple of a fact holds, so one may take too much.
        const int64_t Multiple = Times < 0 || Coefficient % Times == 0
                                     ? divideCeilSigned(Coefficient, Times)
                                     : 0;
        if (Own.empty() || Multiple <= 0 ||
            !std::ranges::includes(Factors, Own))
          continue;
        Polynomial::Product Rest;
        std::ranges::set_difference(Factors, Own, std::back_inserter(Rest));
        if (!isPositive(Rest) || Budget == 0)
          continue;
        --Budget;
        if (prove(Goal - Goal.product(Rest) * Multiple * Fact, Depth + 1,
                  Budget))
          return true;
      }
  return false;
}

bool Prover::isNotNegative(const Polynomial &Goal) const {
  Prover Described = *this;
  Described.describe(Goal);
  unsigned Budget = MaxSteps;
  return Described.prove(Goal, 0, Budget);
}

} // namespace memshift
