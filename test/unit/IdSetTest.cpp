//===- IdSetTest.cpp - Tests of the sparse set ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/IdSet.h"
#include "gtest/gtest.h"
#include <random>

namespace memshift {
namespace {

using Reference = llvm::SparseBitVector<>;

TEST(IdSet, AgreesWithSparseBitVector) {
  std::seed_seq Seed{1};
  std::mt19937 Random(Seed);
  auto Draw = [&] {
    const unsigned Range = 1U << (Random() % 14);
    Reference Members;
    for (unsigned Left = Random() % (1U << (Random() % 9)); Left > 0; --Left)
      Members.set(Random() % Range);
    return Members;
  };
  for (int Round = 0; Round < 2000; ++Round) {
    const Reference A = Draw();
    const Reference B = Round % 4 == 0 ? A & Draw() : Draw();
    const IdSet Ours = A;
    ASSERT_EQ(Ours.count(), A.count());
    ASSERT_EQ(Ours.find_first(), A.find_first());
    ASSERT_EQ(Ours.find_last(), A.find_last());
    ASSERT_EQ(Ours.test(Round), A.test(Round));
    ASSERT_EQ(Ours.intersects(B), A.intersects(B));
    ASSERT_EQ(Ours.contains(B), A.contains(B));
    auto Agree = [&](auto Change) {
      IdSet Got = A;
      Reference Wanted = A;
      return Change(Got) == Change(Wanted) && Got == IdSet(Wanted);
    };
    ASSERT_TRUE(Agree([&](auto &Set) { return Set |= B; }));
    ASSERT_TRUE(Agree([&](auto &Set) { return Set.test_and_set(Round); }));
    ASSERT_TRUE(
        Agree([&](auto &Set) { return Set.intersectWithComplement(B); }));
    IdSet Common = A;
    ASSERT_EQ(Common &= B, !B.contains(A));
    ASSERT_EQ(Common, IdSet(A & B));
  }
}

TEST(IdSet, HoldsTheGreatestId) {
  const IdSet Set = setOf(3) | setOf(~0U);
  EXPECT_EQ(llvm::to_vector(Set), (llvm::SmallVector<unsigned>{3, ~0U}));
}

TEST(IdSet, MayChangeWhileItIsWalked) {
  IdSet Set = setOf(0);
  unsigned Count = 0;
  for (const unsigned Id : Set) {
    Set.reset(Id);
    if (++Count < 50)
      Set.set(Id + 100);
  }
  EXPECT_EQ(Count, 50U);
  EXPECT_TRUE(Set.empty());
}

} // namespace
} // namespace memshift
