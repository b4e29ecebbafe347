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
  return P.terms().size() <= MaxTerms &&
         all_of(make_first_range(P.terms()),
                [](const auto &Key) { return Key.size() <= MaxDegree; });
}

// These wrap, as a program's 64-bit arithmetic does.
static int64_t plus(int64_t A, int64_t B) {
  return int64_t(uint64_t(A) + uint64_t(B));
}
static int64_t times(int64_t A, int64_t B) {
  return int64_t(uint64_t(A) * uint64_t(B));
}

Polynomial::Polynomial(int64_t Constant) {
  if (Constant != 0)
    Terms[{}] = Constant;
}

std::optional<Polynomial> Polynomial::of(const Expr *E) {
  if (E->K == Expr::Literal)
    return Polynomial(E->Value);
  if (E->K == Expr::Load || E->K == Expr::Named || E->K == Expr::Opaque ||
      E->K == Expr::Thread) {
    if (anyPart(E, [](const Expr *Part) { return Part->K == Expr::Unknown; }))
      return std::nullopt;
    Polynomial Factor;
    const std::string Key = keyOf(E);
    Factor.Terms[{Key}] = 1;
    Factor.Factors[Key] = E;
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

void Polynomial::addTerm(const Product &Key, int64_t Coefficient,
                         const Polynomial &From) {
  Terms[Key] = plus(Terms[Key], Coefficient);
  if (Terms[Key] == 0)
    Terms.erase(Key);
  Factors.insert(From.Factors.begin(), From.Factors.end());
  IsWide |= From.IsWide;
  MayWrap |= From.MayWrap;
}

Polynomial Polynomial::operator+(const Polynomial &Other) const {
  Polynomial Sum = *this;
  for (const auto &[Key, Coefficient] : Other.Terms)
    Sum.addTerm(Key, Coefficient, Other);
  return Sum;
}

Polynomial Polynomial::operator*(const Polynomial &Other) const {
  Polynomial Result;
  Result.Factors = Factors;
  Result.IsWide = IsWide;
  Result.MayWrap = MayWrap;
  for (const auto &[LeftKey, Left] : Terms)
    for (const auto &[RightKey, Right] : Other.Terms) {
      Product Key;
      std::ranges::merge(LeftKey, RightKey, std::back_inserter(Key));
      Result.addTerm(Key, times(Left, Right), Other);
    }
  return Result;
}

std::optional<Polynomial>
Polynomial::rewrite(function_ref<const Expr *(const Expr *)> Replace) const {
  Polynomial Sum;
  for (const auto &[Key, Coefficient] : Terms) {
    Polynomial Term = Coefficient;
    for (const std::string &Factor : Key) {
      const std::optional<Polynomial> Replaced = of(Replace(factor(Factor)));
      if (!Replaced)
        return std::nullopt;
      Term = Term * *Replaced;
      if (!isReadable(Term))
        return std::nullopt;
    }
    Sum = Sum + Term;
  }
  Sum.IsWide |= IsWide;
  Sum.MayWrap |= MayWrap;
  return isReadable(Sum) ? std::optional(Sum) : std::nullopt;
}

std::pair<Polynomial, Polynomial>
Polynomial::split(const std::string &Factor) const {
  std::pair<Polynomial, Polynomial> Parts;
  for (const auto &[Key, Coefficient] : Terms) {
    Product Rest = Key;
    const auto Found = find(Rest, Factor);
    Polynomial &Part = Found == Rest.end() ? Parts.second : Parts.first;
    if (Found != Rest.end())
      Rest.erase(Found);
    Part.addTerm(Rest, Coefficient, *this);
  }
  return Parts;
}

std::optional<Polynomial> Polynomial::divide(int64_t Divisor) const {
  Polynomial Quotient = *this;
  for (auto &[Key, Coefficient] : Quotient.Terms) {
    if (Coefficient % Divisor != 0)
      return std::nullopt;
    Coefficient /= Divisor;
  }
  return Quotient;
}

int64_t Polynomial::literalPart() const {
  const auto Found = Terms.find({});
  return Found == Terms.end() ? 0 : Found->second;
}

std::optional<int64_t> Polynomial::literal() const {
  return *this == literalPart() ? std::optional(literalPart()) : std::nullopt;
}

std::optional<int64_t> Polynomial::constant() const {
  int64_t Sum = 0;
  for (const auto &[Key, Coefficient] : Terms) {
    int64_t Term = Coefficient;
    for (const std::string &Factor : Key) {
      const std::optional<int64_t> Value = constantValue(factor(Factor));
      if (!Value)
        return std::nullopt;
      Term = times(Term, *Value);
    }
    Sum = plus(Sum, Term);
  }
  return Sum;
}

bool Polynomial::mayBeNegative() const {
  if (const std::optional<int64_t> Value = constant())
    return *Value < 0;
  return any_of(Terms, [](const auto &Term) { return Term.second < 0; }) ||
         anyFactor([](const Expr *E) {
           return !E->has(Expr::IsUnsigned) &&
                  constantValue(E).value_or(-1) < 0;
         });
}

bool Polynomial::anyFactor(function_ref<bool(const Expr *)> Predicate) const {
  return any_of(Terms, [&](const auto &Term) {
    return any_of(Term.first, [&](const std::string &Key) {
      return Predicate(factor(Key));
    });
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
