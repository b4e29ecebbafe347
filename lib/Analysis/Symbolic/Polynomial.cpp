//===- Polynomial.cpp - Integers in a form that can be compared -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/Polynomial.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace memshift {

/// Beyond these, an expression is no index that anybody would want to read.
static constexpr size_t MaxTerms = 16;
static constexpr size_t MaxDegree = 16;

static bool isReadable(const Polynomial &P) {
  return P.terms().size() <= MaxTerms && P.degree() <= MaxDegree;
}

// These wrap, as a program's 64-bit arithmetic does.
static int64_t plus(int64_t A, int64_t B) {
  return int64_t(uint64_t(A) + uint64_t(B));
}
static int64_t times(int64_t A, int64_t B) {
  return int64_t(uint64_t(A) * uint64_t(B));
}

std::optional<Polynomial> Polynomial::of(const Expr *E) {
  if (E->K == Expr::Literal)
    return Polynomial(E->Value);
  if (E->K == Expr::Load || E->K == Expr::Named || E->K == Expr::Opaque ||
      E->K == Expr::Thread) {
    if (anyPart(E, [](const Expr *Part) { return Part->K == Expr::Unknown; }))
      return std::nullopt;
    Polynomial Factor;
    Factor.addTerm({keyOf(E)}, 1);
    return Factor;
  }
  if (E->K != Expr::Add && E->K != Expr::Subtract && E->K != Expr::Multiply)
    return std::nullopt;
  const std::optional<Polynomial> Left = of(E->Operands[0]);
  const std::optional<Polynomial> Right = of(E->Operands[1]);
  if (!Left || !Right)
    return std::nullopt;
  Polynomial Result = E->K == Expr::Multiply ? *Left * *Right
                      : E->K == Expr::Add    ? *Left + *Right
                                             : *Left - *Right;
  Result.IsWide |=
      E->Size == 8 && none_of(E->Operands, [](const Expr *Operand) {
        return Operand->has(Expr::IsSize);
      });
  // The coordinates of a thread are small.
  auto HasVariable = [](const Polynomial &P) {
    return P.anyFactor(
        [](const Expr *Factor) { return Factor->K == Expr::Load; });
  };
  Result.MayWrap |= E->K != Expr::Multiply && E->Size == 4 &&
                    E->has(Expr::IsUnsigned) && !Left->constant() &&
                    !Right->constant() &&
                    (HasVariable(*Left) || HasVariable(*Right));
  return isReadable(Result) ? std::optional(Result) : std::nullopt;
}

void Polynomial::addTerm(Product Factors, int64_t Coefficient) {
  Term *Place =
      std::ranges::lower_bound(Terms, Factors, std::less<>(), &Term::first);
  if (Place == Terms.end() || Place->first != Factors)
    Place = Terms.insert(Place, {std::move(Factors), 0});
  Place->second = plus(Place->second, Coefficient);
  if (Place->second == 0)
    Terms.erase(Place);
}

Polynomial Polynomial::operator+(const Polynomial &Other) const {
  Polynomial Sum = *this;
  for (const auto &[Factors, Coefficient] : Other.Terms) {
    Sum.addTerm(Factors, Coefficient);
    Sum.inherit(Other);
  }
  return Sum;
}

Polynomial Polynomial::operator*(const Polynomial &Other) const {
  Polynomial Result;
  Result.inherit(*this);
  for (const auto &[Ours, Left] : Terms)
    for (const auto &[Theirs, Right] : Other.Terms) {
      Product Factors;
      std::merge(Ours.begin(), Ours.end(), Theirs.begin(), Theirs.end(),
                 std::back_inserter(Factors));
      Result.addTerm(std::move(Factors), times(Left, Right));
      Result.inherit(Other);
    }
  return Result;
}

std::optional<Polynomial>
Polynomial::rewrite(function_ref<const Expr *(const Expr *)> Replace) const {
  Polynomial Sum;
  for (const auto &[Factors, Coefficient] : Terms) {
    Polynomial Part = Coefficient;
    for (const ExprKey Factor : Factors) {
      const std::optional<Polynomial> Replaced = of(Replace(Factor.Node));
      if (!Replaced)
        return std::nullopt;
      Part = Part * *Replaced;
      if (!isReadable(Part))
        return std::nullopt;
    }
    for (Term &Each : Part.Terms) {
      Sum.addTerm(std::move(Each.first), Each.second);
      Sum.inherit(Part);
    }
  }
  Sum.inherit(*this);
  return isReadable(Sum) ? std::optional(std::move(Sum)) : std::nullopt;
}

std::pair<Polynomial, Polynomial> Polynomial::split(ExprKey Factor) const {
  std::pair<Polynomial, Polynomial> Parts;
  for (const auto &[Factors, Coefficient] : Terms) {
    Product Rest = Factors;
    const ExprKey *Found = find(Rest, Factor);
    Polynomial &Part = Found == Rest.end() ? Parts.second : Parts.first;
    if (Found != Rest.end())
      Rest.erase(Found);
    Part.addTerm(std::move(Rest), Coefficient);
    Part.inherit(*this);
  }
  return Parts;
}

std::optional<Polynomial> Polynomial::divide(int64_t Divisor) const {
  Polynomial Quotient = *this;
  for (int64_t &Coefficient : make_second_range(Quotient.Terms)) {
    if (Coefficient % Divisor != 0)
      return std::nullopt;
    Coefficient /= Divisor;
  }
  return Quotient;
}

int64_t Polynomial::coefficientOf(const Product &Factors) const {
  const Term *Found = std::ranges::find(Terms, Factors, &Term::first);
  return Found == Terms.end() ? 0 : Found->second;
}

size_t Polynomial::degree() const {
  size_t Most = 0;
  for (const Product &Factors : make_first_range(Terms))
    Most = std::max(Most, Factors.size());
  return Most;
}

std::optional<int64_t> Polynomial::literal() const {
  return degree() == 0 ? std::optional(literalPart()) : std::nullopt;
}

std::optional<int64_t> Polynomial::constant() const {
  int64_t Sum = 0;
  for (const auto &[Factors, Coefficient] : Terms) {
    int64_t Part = Coefficient;
    for (const ExprKey Factor : Factors) {
      const std::optional<int64_t> Value = constantValue(Factor.Node);
      if (!Value)
        return std::nullopt;
      Part = times(Part, *Value);
    }
    Sum = plus(Sum, Part);
  }
  return Sum;
}

bool Polynomial::mayBeNegative() const {
  if (const std::optional<int64_t> Value = constant())
    return *Value < 0;
  return any_of(Terms, [](const Term &Each) { return Each.second < 0; }) ||
         anyFactor([](const Expr *E) {
           return !E->has(Expr::IsUnsigned) &&
                  constantValue(E).value_or(-1) < 0;
         });
}

bool Polynomial::anyFactor(function_ref<bool(const Expr *)> Predicate) const {
  return any_of(make_first_range(Terms), [&](const Product &Factors) {
    return any_of(Factors, [&](ExprKey Key) { return Predicate(Key.Node); });
  });
}

std::optional<Range> Range::hull(const Range &Other) const {
  const Polynomial End = First + Count;
  const std::optional<int64_t> Starts = (Other.First - First).literal();
  const std::optional<int64_t> Ends =
      (Other.First + Other.Count - End).literal();
  if (!Starts || !Ends)
    return std::nullopt;
  const Polynomial Least = First + std::min<int64_t>(*Starts, 0);
  return Range{Least, End + std::max<int64_t>(*Ends, 0) - Least};
}

std::optional<Range> Range::inElements(int64_t Size) const {
  if (Size <= 0)
    return std::nullopt;
  const Polynomial End = First + Count;
  const std::optional<Polynomial> From =
      (First - mod(First.literalPart(), Size)).divide(Size);
  const std::optional<Polynomial> To =
      (End + mod(-End.literalPart(), Size)).divide(Size);
  if (!From || !To)
    return std::nullopt;
  return Range{*From, *To - *From};
}

BaseAndOffset displacementOf(const Expr *Pointer) {
  BaseAndOffset Found{Pointer, Polynomial()};
  for (; Found.Base->isDerived(); Found.Base = Found.Base->base()) {
    const Expr *Step = Found.Base;
    std::optional<Polynomial> Bytes = Polynomial();
    if (Step->K == Expr::Field)
      Bytes = Step->Value == Expr::AnyOffset
                  ? std::nullopt
                  : std::optional<Polynomial>(Step->Value);
    else if (Step->K == Expr::Index)
      Bytes = Polynomial::of(Step->Operands[1]);
    if (Bytes && Step->K == Expr::Index)
      Bytes = *Bytes * Step->Value;
    Found.Offset = Found.Offset && Bytes ? std::optional(*Found.Offset + *Bytes)
                                         : std::nullopt;
  }
  return Found;
}

} // namespace memshift
