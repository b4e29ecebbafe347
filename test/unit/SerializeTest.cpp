//===- SerializeTest.cpp - Tests of facts as bytes ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/Serialize.h"
#include "gtest/gtest.h"

using namespace llvm;

namespace memshift {
namespace {

Program sample() {
  Program Prog{TrackedMemory::Explicit};
  ExprPool &Pool = *Prog.Pools.emplace_back(std::make_unique<ExprPool>());
  Prog.Files = {{"/old/a.cu", "// Kept at /old/a.cu"}, {"/older/b.h", ""}};
  Prog.Symbols = {{.Key = "f at /old/a.cu", .Declarations = {{{0, 1, 2}}}}};
  Prog.Macros = {{"N", true}};
  const Expr *Shared = Pool.field(Pool.address(7), Expr::AnyOffset);
  Pool.literal(1);
  Prog.Functions.emplace_back().Body.Ops = {
      {Free{.Pointer = Shared, .Takes = std::nullopt}},
      {Launch{.Grid = {nullptr, Shared}}, {1, 5}}};
  return Prog;
}

TEST(Serialize, KeepsValuesAndSharing) {
  const std::string Bytes = serialize(sample(), "/old");
  const std::optional<Program> Read = deserialize(Bytes, "/old");
  ASSERT_TRUE(Read);
  EXPECT_EQ(serialize(*Read, "/old"), Bytes);
  EXPECT_EQ(Read->Tracks, TrackedMemory::Explicit);
  EXPECT_TRUE(Read->isRedefined("N"));
  EXPECT_EQ(Read->Symbols[0].Declarations, sample().Symbols[0].Declarations);

  const std::vector<Op> &Ops = Read->Functions[0].Body.Ops;
  const Free &Freed = *Ops[0].as<Free>();
  EXPECT_FALSE(Ops[0].Loc);
  EXPECT_FALSE(Freed.Takes);
  EXPECT_EQ(Freed.Pointer->Value, Expr::AnyOffset);
  EXPECT_EQ(Freed.Pointer->base()->Id, 7U);
  EXPECT_EQ(Ops[1].Loc, (Location{1, 5}));
  EXPECT_EQ(Ops[1].as<Launch>()->Grid[0], nullptr);
  EXPECT_EQ(Ops[1].as<Launch>()->Grid[1], Freed.Pointer);
  EXPECT_EQ(Read->Pools[0]->nodes().size(), 2U);
}

TEST(Serialize, MovesPathsButNotTexts) {
  const std::optional<Program> Read =
      deserialize(serialize(sample(), "/old"), "/new/place");
  ASSERT_TRUE(Read);
  EXPECT_EQ(Read->Files[0].Path, "/new/place/a.cu");
  EXPECT_EQ(Read->Files[0].Text, "// Kept at /old/a.cu");
  EXPECT_EQ(Read->Files[1].Path, "/older/b.h");
  EXPECT_EQ(Read->Symbols[0].Key, "f at /new/place/a.cu");
}

TEST(Serialize, RejectsAnyOtherLength) {
  const std::string Bytes = serialize(sample(), "/old");
  for (size_t Length = 0; Length < Bytes.size(); ++Length)
    EXPECT_FALSE(deserialize(StringRef(Bytes).take_front(Length), "/old"));
  EXPECT_FALSE(deserialize(Bytes + '\0', "/old"));
}

} // namespace
} // namespace memshift
