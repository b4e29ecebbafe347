//===- Polynomial.h - Integers in a form that can be compared ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_SYMBOLIC_POLYNOMIAL_H
#define MEMSHIFT_ANALYSIS_SYMBOLIC_POLYNOMIAL_H

#include "Model/Expr.h"

namespace memshift {

/// A sum of products. Its factors are the expressions that cannot be taken
/// apart: loads, named constants, and operators other than +, - and *.
class Polynomial {
public:
  /// Sorted factors.
  using Product = llvm::SmallVector<ExprKey, 2>;
  /// A product and its coefficient, which is not 0.
  using Term = std::pair<Product, int64_t>;

  Polynomial(int64_t Constant = 0) { addTerm({}, Constant); }
  /// Fails if a part of E is unknown.
  static std::optional<Polynomial> of(const Expr *E);

  Polynomial operator+(const Polynomial &Other) const;
  Polynomial operator-(const Polynomial &Other) const {
    return *this + Other * -1;
  }
  Polynomial operator*(const Polynomial &Other) const;
  bool operator==(const Polynomial &Other) const {
    return Terms == Other.Terms;
  }

  /// With each factor replaced by what Replace makes of it.
  std::optional<Polynomial>
  rewrite(llvm::function_ref<const Expr *(const Expr *)> Replace) const;
  /// A and B, where this is A * Factor + B and B has no such factor.
  std::pair<Polynomial, Polynomial> split(ExprKey Factor) const;
  /// Fails unless Divisor divides every coefficient.
  std::optional<Polynomial> divide(int64_t Divisor) const;

  /// The term that has no factors.
  int64_t literalPart() const { return coefficientOf({}); }
  /// The value, if it does not depend on a name.
  std::optional<int64_t> literal() const;
  /// The value, if it depends on constants alone.
  std::optional<int64_t> constant() const;
  bool mayBeNegative() const;
  bool anyFactor(llvm::function_ref<bool(const Expr *)> Predicate) const;
  /// The most factors that a term has.
  size_t degree() const;

  /// Sorted by their products.
  llvm::ArrayRef<Term> terms() const { return Terms; }
  int64_t coefficientOf(const Product &Factors) const;
  /// Of some of its factors.
  Polynomial product(const Product &Factors) const {
    Polynomial Part;
    Part.addTerm(Factors, 1);
    Part.inherit(*this);
    return Part;
  }
  /// Whether the source worked in 64 bits, other than to scale by a size.
  bool isWide() const { return IsWide; }
  /// Whether the source added variables in 32 bits with no sign. One of them
  /// may stand for a negative number, so the sum is right in that type alone.
  bool mayWrap() const { return MayWrap; }

private:
  void addTerm(Product Factors, int64_t Coefficient);
  /// Takes over how From was computed.
  void inherit(const Polynomial &From) {
    IsWide |= From.IsWide;
    MayWrap |= From.MayWrap;
  }

  llvm::SmallVector<Term, 1> Terms;
  bool IsWide = false;
  bool MayWrap = false;
};

/// Count bytes, starting First bytes from a pointer.
struct Range {
  Polynomial First;
  Polynomial Count;

  bool operator==(const Range &) const = default;
  /// The least range that holds both, if their ends are known distances apart.
  std::optional<Range> hull(const Range &Other) const;
  /// The elements of that size that this touches.
  std::optional<Range> inElements(int64_t Size) const;
};

/// A pointer, taken apart.
struct BaseAndOffset {
  const Expr *Base = nullptr;
  /// In bytes.
  std::optional<Polynomial> Offset;
};
BaseAndOffset displacementOf(const Expr *Pointer);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_SYMBOLIC_POLYNOMIAL_H
