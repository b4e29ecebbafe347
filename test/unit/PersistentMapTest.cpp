//===- PersistentMapTest.cpp - Tests of the map of flow states ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Dataflow/PersistentMap.h"
#include "gtest/gtest.h"

namespace memshift {
namespace {

TEST(PersistentMap, CopiesChangeApart) {
  PersistentMap<int> First;
  for (const unsigned Key : {0U, 1U, 6U, ~0U})
    First[Key] = 1;
  PersistentMap<int> Second = First;
  Second[6] = 2;
  EXPECT_EQ(First.lookup(6), 1);
  EXPECT_EQ(Second.lookup(6), 2);
  EXPECT_EQ(Second.lookup(~0U), 1);
  EXPECT_EQ(Second.lookup(14), 0);
  EXPECT_FALSE(First == Second);
  Second[6] = 1;
  Second[1000] = 0;
  EXPECT_TRUE(First == Second);
}

TEST(PersistentMap, JoinsOnlyWhatDiffers) {
  PersistentMap<int> Ours;
  for (unsigned Key = 0; Key < 100; ++Key)
    Ours[Key] = 1;
  PersistentMap<int> Theirs = Ours;
  Ours[200] = 2;
  Theirs[5] = Theirs[300] = 4;
  int Joins = 0;
  Ours.join(Theirs, [&](int &Into, int From) {
    Into |= From;
    ++Joins;
  });
  EXPECT_EQ(Joins, 3);
  EXPECT_EQ(Ours.lookup(5), 5);
  EXPECT_EQ(Ours.lookup(200), 2);
  EXPECT_EQ(Ours.lookup(300), 4);
  EXPECT_EQ(Theirs.lookup(5), 4);
}

} // namespace
} // namespace memshift
