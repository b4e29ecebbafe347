//===- RangeText.cpp - A kernel's range as source text --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Ranges/RangeText.h"
#include "Transform/Common/RuntimeText.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"
#include <algorithm>
#include <cmath>
#include <numeric>

using namespace llvm;

namespace memshift::to_explicit {

/// See Evaluator::quote.
static bool isQuoted(const Expr *E) {
  return E->K == Expr::Load && !E->Text.empty();
}

RangeText::RangeText(Analysis &Facts, FunctionId In, Location At,
                     Intervals &Limits)
    : Prog(Facts.Prog), In(Prog.Functions[In]), Names(Facts, In, At),
      Limits(Limits) {
  Names.allowDivision();
}

std::optional<std::string> RangeText::factor(const Expr *E) {
  // What looks like a name or a call may be a macro with no parentheses.
  if (isQuoted(E))
    return "(long long)(" + E->Text + ')';
  return Names.integer(*Polynomial::of(E));
}

bool RangeText::canSpell(const Polynomial &P) {
  return !P.anyFactor([&](const Expr *E) { return !factor(E); });
}

/// Whether all of P's factors, products and partial sums are an `int`'s.
bool RangeText::fitsInt(const Polynomial &P) {
  double Sum = 0;
  for (const auto &[Factors, Coefficient] : P.terms()) {
    double Product = std::abs(double(Coefficient));
    for (const ExprKey Factor : Factors) {
      const Interval Values = Limits.of(*Polynomial::of(Factor.Node));
      if (Factor.Node->has(Expr::IsUnsigned) || Factor.Node->Size > 4)
        return false;
      Product *= std::max({-Values.Low, Values.High, 1.0});
    }
    Sum += Product;
  }
  return Sum <= INT32_MAX;
}

/// Without KeepsSign, a negative result may come out as a large `size_t`.
std::string RangeText::sum(const Polynomial &P, bool KeepsSign) {
  SmallVector<Polynomial::Term> Terms(P.terms());
  std::ranges::stable_sort(Terms, {}, [](const Polynomial::Term &Each) {
    return std::pair(Each.first.empty(), Each.second < 0);
  });
  const bool IsOneFactor =
      Terms.size() == 1 && Terms[0].second == 1 && Terms[0].first.size() == 1;
  const bool IsWidened = !IsOneFactor && !fitsInt(P);
  std::string Sum;
  for (auto &[Factors, Coefficient] : Terms) {
    std::ranges::stable_sort(Factors, std::greater(),
                             [](ExprKey Key) { return Key.Node->Size; });
    const bool IsScaled = Factors.empty() || std::abs(Coefficient) != 1;
    const bool StartsNarrow = IsWidened && !Factors.empty() &&
                              Factors[0].Node->Size < 8 &&
                              (Sum.empty() || IsScaled || Factors.size() > 1);
    SmallVector<std::string, 3> Parts;
    if (IsScaled)
      Parts.push_back(std::to_string(std::abs(Coefficient)) +
                      (StartsNarrow ? "LL" : ""));
    for (const ExprKey Factor : Factors) {
      const bool IsCast =
          (Parts.empty() && StartsNarrow) ||
          (KeepsSign && !isQuoted(Factor.Node) &&
           (Factor.Node->Size == 8 ||
            (IsOneFactor && Factor.Node->has(Expr::IsUnsigned))));
      const std::string Text = *factor(Factor.Node);
      Parts.push_back(
          (IsCast ? "(long long)" : "") +
          (isQuoted(Factor.Node) || (IsOneFactor && !IsCast && !KeepsSign)
               ? Text
               : asOperand(Text)));
    }
    if (!Sum.empty())
      Sum += Coefficient < 0 ? " - " : " + ";
    else if (Coefficient < 0)
      Sum += '-';
    Sum += join(Parts, " * ");
  }
  return Sum.empty() ? "0" : Sum;
}

std::string RangeText::condition(const Polynomial &NotNegative) {
  const int64_t Literal = NotNegative.literalPart();
  const Polynomial Rest = NotNegative - Literal;
  if (seemsNotNegative(Rest * -1))
    return sum(Rest * -1, true) + " <= " + std::to_string(Literal);
  return sum(Rest, true) + " >= " + std::to_string(-Literal);
}

/// `4 * n - 3` is not negative just where `n - 1` is not.
static Polynomial inLowestTerms(const Polynomial &NotNegative) {
  const Polynomial Rest = NotNegative - NotNegative.literalPart();
  int64_t Divisor = 0;
  for (const int64_t Coefficient : make_second_range(Rest.terms()))
    Divisor = std::gcd(Divisor, Coefficient);
  return Divisor == 0
             ? NotNegative
             : *Rest.divide(Divisor) +
                   divideFloorSigned(NotNegative.literalPart(), Divisor);
}

std::string RangeText::range(const Polynomial &First,
                             ArrayRef<Polynomial> Counts, Conditions If) {
  for (Polynomial &Each : If)
    Each = inLowestTerms(Each);
  // The range is used only if each count is positive.
  Conditions Positive{0};
  for (const Polynomial &Count : Counts)
    Positive.push_back(Count - 1);
  for (size_t Index = If.size(); Index-- > 0;) {
    const Polynomial Tested = If[Index];
    If[Index] = 0;
    const bool Follows = any_of(If, [&](const Polynomial &Other) {
      return any_of(Positive, [&](const Polynomial &Count) {
        return Limits.of(Tested - Other - Count).Low >= 0;
      });
    });
    if (Follows)
      If.erase(If.begin() + ptrdiff_t(Index));
    else
      If[Index] = Tested;
  }

  std::string Count = sum(Counts.front(), false);
  for (const Polynomial &Other : drop_begin(Counts))
    Count = runtimeName(Prog, In, "least") + '(' + Count + ", " +
            sum(Other, false) + ')';
  SmallVector<std::string> Tests;
  for (const Polynomial &Each : If)
    Tests.push_back(condition(Each));
  if (!Tests.empty())
    Count = runtimeName(Prog, In, "provided") + '(' + join(Tests, " && ") +
            ", " + Count + ')';
  return sum(First, false) + ", " + Count;
}

} // namespace memshift::to_explicit
