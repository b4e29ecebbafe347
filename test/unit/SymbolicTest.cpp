//===- SymbolicTest.cpp - Tests of keys, polynomials and the prover -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Symbolic/Prover.h"
#include "gtest/gtest.h"

namespace memshift {
namespace {

class Symbolic : public testing::Test {
protected:
  /// A new node each time, so that no test can pass by comparing addresses.
  const Expr *load(VariableId Var) {
    return Pool.make({.K = Expr::Load, .Operands = {Pool.address(Var)}});
  }
  Polynomial variable(VariableId Var) { return *Polynomial::of(load(Var)); }

  ExprPool Pool;
  const Polynomial X = variable(0);
  const Polynomial Y = variable(1);
  const Polynomial Width = variable(2);
  const Polynomial Height = variable(3);
};

TEST_F(Symbolic, KeysCompareByStructure) {
  EXPECT_EQ(keyOf(load(9)), keyOf(load(9)));
  EXPECT_LT(keyOf(load(9)), keyOf(load(10)));
  EXPECT_NE(keyOf(Pool.field(load(0), 4)), keyOf(Pool.field(load(0), 8)));
  EXPECT_EQ(keyOf(Pool.loadPointer(Pool.address(0))), keyOf(load(0)));
  EXPECT_EQ(keyOf(nullptr), keyOf(nullptr));
  EXPECT_LT(keyOf(nullptr), keyOf(Pool.unknown()));
}

TEST_F(Symbolic, RewriteSharesWhatStays) {
  const Expr *Sum = Pool.make({.K = Expr::Add, .Operands = {load(0), load(1)}});
  auto Replacing = [&](VariableId Var) {
    return Pool.rewrite(Sum, [&](const Expr *Part) {
      return Part->loadedVariable() == Var ? Pool.literal(5) : nullptr;
    });
  };
  EXPECT_EQ(Replacing(7), Sum);
  EXPECT_EQ(Replacing(1)->Operands[0], Sum->Operands[0]);
  EXPECT_EQ(Polynomial::of(Replacing(1)), X + 5);
}

TEST_F(Symbolic, PolynomialsHaveOneForm) {
  EXPECT_EQ((X + Y) * (X - Y), (variable(0) * X) - (Y * Y));
  EXPECT_EQ(((X * Y) - (Y * X) + 3).literal(), 3);
  EXPECT_EQ((X + 3).literal(), std::nullopt);
  EXPECT_EQ(((X * X * Y) + X).degree(), 3U);
  EXPECT_EQ(((X * 8) + 4).divide(4), (X * 2) + 1);
  EXPECT_EQ(((X * 8) + 2).divide(4), std::nullopt);
}

TEST_F(Symbolic, SplitFindsAStride) {
  const auto [Stride, Rest] = ((Y * Width) + X + 1).split(keyOf(load(1)));
  EXPECT_EQ(Stride, Width);
  EXPECT_EQ(Rest, X + 1);
}

TEST_F(Symbolic, HullNeedsKnownDistances) {
  const Range First{X, 4};
  EXPECT_EQ(First.hull({X + 8, 4}), (Range{X, 12}));
  EXPECT_EQ(First.hull({Y, 4}), std::nullopt);
}

TEST_F(Symbolic, ProverBoundsAnIndexOfRows) {
  Prover Known;
  for (const Polynomial &Fact : {X, Y, Width, Width - X - 1})
    Known.assume(Fact);
  const Polynomial Index = (Y * Width) + X;
  EXPECT_FALSE(Known.isBelow(Index, Width * Height));
  Known.assume(Height - Y - 1);
  EXPECT_TRUE(Known.isBelow(Index, Width * Height));
  EXPECT_FALSE(Known.isBelow(Index + 1, Width * Height));
  EXPECT_FALSE(Known.isNotNegative(X - 1));
}

} // namespace
} // namespace memshift
