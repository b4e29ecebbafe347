//===- Bounds.cpp - Bounds on an index over all threads -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Ranges/Bounds.h"
#include "Analysis/Symbolic/Prover.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::to_explicit {

static constexpr size_t MaxFacts = 64;
static constexpr unsigned MaxEliminations = 128;
/// Larger coefficients could overflow, here or in the rewritten program.
static constexpr int64_t MaxCoefficient = int64_t(1) << 40;

void addConditions(const Conditions &More, Conditions &Into) {
  for (const Polynomial &Each : More)
    if (!is_contained(Into, Each))
      Into.push_back(Each);
}

Polynomial makeSymbol(ExprPool &Pool, unsigned Number, bool IsUniform) {
  return *Polynomial::of(
      Pool.make({.K = Expr::Opaque, .Id = Number, .Value = IsUniform}));
}

/// The order of elimination, from the highest down: a thread's own symbols, its
/// coordinates, and uniform symbols. The host's values have the least rank.
static std::pair<int, int64_t> rankOf(const Expr *Factor) {
  if (Factor && Factor->K == Expr::Opaque && Factor->Operands.empty())
    return {Factor->Value ? 1 : 3, Factor->Id};
  if (Factor && Factor->K == Expr::Thread &&
      Coordinate::decode(Factor->Value).K <= Coordinate::BlockIndex)
    return {2, Factor->Value};
  return {};
}

/// Null if P has no symbols.
static const Expr *leadingSymbol(const Polynomial &P) {
  const Expr *Found = nullptr;
  P.anyFactor([&](const Expr *Factor) {
    if (rankOf(Factor) > rankOf(Found))
      Found = Factor;
    return false;
  });
  return Found;
}

bool hasSymbols(const Polynomial &P) { return leadingSymbol(P) != nullptr; }

bool seemsNotNegative(const Polynomial &P) {
  const size_t Degree = P.degree();
  return all_of(P.terms(), [&](const Polynomial::Term &Each) {
    return Each.second > 0 || Each.first.size() < Degree;
  });
}

/// Fails unless Divisor is one term, which divides each of P's.
static std::optional<Polynomial> quotient(Polynomial P,
                                          const Polynomial &Divisor) {
  if (Divisor.terms().size() != 1)
    return P == Divisor ? std::optional(Polynomial(1)) : std::nullopt;
  const auto &[Factors, Coefficient] = Divisor.terms().front();
  for (const ExprKey Factor : Factors) {
    auto [Times, Rest] = P.split(Factor);
    if (Rest != 0)
      return std::nullopt;
    P = std::move(Times);
  }
  return P.divide(Coefficient);
}

void Bounds::assume(Provided NotNegative) {
  if (Known.size() < MaxFacts)
    Known.push_back(std::move(NotNegative));
}

void Bounds::eliminate(const Provided &Bound, std::vector<Provided> &Found,
                       unsigned &Budget) const {
  if (Budget == 0 || any_of(Bound.P.terms(), [](const Polynomial::Term &Each) {
        return Each.second > MaxCoefficient || Each.second < -MaxCoefficient;
      }))
    return;
  --Budget;
  const Expr *Symbol = leadingSymbol(Bound.P);
  if (!Symbol)
    return Found.push_back(Bound);
  const Polynomial Times = Bound.P.split(keyOf(Symbol)).first;
  if (hasSymbols(Times))
    return;
  // To add a multiple of what is not negative can only raise the bound.
  for (const Provided &Fact : reverse(Known)) {
    if (keyOf(leadingSymbol(Fact.P)) != keyOf(Symbol))
      continue;
    const std::optional<Polynomial> Multiple =
        quotient(Times, Fact.P.split(keyOf(Symbol)).first * -1);
    if (!Multiple || !seemsNotNegative(*Multiple))
      continue;
    Provided Raised{Bound.P + *Multiple * Fact.P, Bound.If};
    addConditions(Fact.If, Raised.If);
    if (requireOfHost(*Multiple, Raised.If))
      eliminate(Raised, Found, Budget);
  }
}

std::vector<Provided> Bounds::above(const Polynomial &P) const {
  std::vector<Provided> All;
  unsigned Budget = MaxEliminations;
  eliminate({P}, All, Budget);
  std::vector<Provided> Least;
  for (Provided &Each : All) {
    const auto Rival = find_if(Least, [&](const Provided &Kept) {
      return (Each.P - Kept.P).literal().has_value();
    });
    if (Rival == Least.end())
      Least.push_back(std::move(Each));
    else if (std::pair(Each.P.literalPart(), Each.If.size()) <
             std::pair(Rival->P.literalPart(), Rival->If.size()))
      *Rival = std::move(Each);
  }
  return Least;
}

bool Bounds::requireOfHost(const Polynomial &NotNegative,
                           Conditions &If) const {
  const Interval Values = Host->of(NotNegative);
  if (Values.Low >= 0 || Values.High < 0)
    return Values.Low >= 0;
  // A thread that has passed `x < width` knows the sign of the width. Prover
  // would take the operands of a division not to wrap.
  auto IsFactor = [&](const Expr *Factor) {
    return NotNegative.split(keyOf(Factor)).first != 0;
  };
  if (seemsNotNegative(NotNegative) &&
      !NotNegative.anyFactor(
          [](const Expr *Factor) { return Factor->K == Expr::Opaque; }) &&
      any_of(Known, [&](const Provided &Fact) {
        return Fact.P.anyFactor(IsFactor);
      })) {
    Prover Proofs;
    for (const Provided &Fact : Known)
      Proofs.assume(Fact.P);
    if (Proofs.isNotNegative(NotNegative)) {
      for (const Provided &Fact : Known)
        addConditions(Fact.If, If);
      return true;
    }
  }
  addConditions({NotNegative}, If);
  return true;
}

bool Bounds::require(const Polynomial &NotNegative, Conditions &If) const {
  std::optional<Conditions> Fewest;
  for (Provided &Bound : above(NotNegative * -1))
    if (requireOfHost(Bound.P * -1, Bound.If) &&
        (!Fewest || Bound.If.size() < Fewest->size()))
      Fewest = std::move(Bound.If);
  if (Fewest)
    addConditions(*Fewest, If);
  return Fewest.has_value();
}

} // namespace memshift::to_explicit
