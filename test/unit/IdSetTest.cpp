//===- IdSetTest.cpp - Tests of the sparse set ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/IdSet.h"
#include "llvm/ADT/SparseBitVector.h"
#include "gtest/gtest.h"
#include <random>

namespace memshift {
namespace {

using Reference = llvm::SparseBitVector<>;

IdSet toIdSet(const Reference &Members) {
  IdSet Set;
  for (const unsigned Id : Members)
    Set.set(Id);
  return Set;
}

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
    const IdSet Left = toIdSet(A);
    const IdSet Right = toIdSet(B);
    ASSERT_EQ(Left.count(), A.count());
    ASSERT_EQ(Left.find_first(), A.find_first());
    ASSERT_EQ(Left.find_last(), A.find_last());
    ASSERT_EQ(Left.test(Round), A.test(Round));
    ASSERT_EQ(Left.intersects(Right), A.intersects(B));
    ASSERT_EQ(Left.contains(Right), A.contains(B));
    auto Agree = [&](auto Change) {
      IdSet Got = Left;
      Reference Wanted = A;
      return Change(Got, Right) == Change(Wanted, B) && Got == toIdSet(Wanted);
    };
    ASSERT_TRUE(Agree([](auto &Set, auto &Other) { return Set |= Other; }));
    ASSERT_TRUE(
        Agree([&](auto &Set, auto &) { return Set.test_and_set(Round); }));
    ASSERT_TRUE(Agree([](auto &Set, auto &Other) {
      return Set.intersectWithComplement(Other);
    }));
    IdSet Common = Left;
    ASSERT_EQ(Common &= Right, !B.contains(A));
    ASSERT_EQ(Common, toIdSet(A & B));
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
