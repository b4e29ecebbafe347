//===- DiffTest.cpp - Diffs, held to git and patch ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/Diff.h"
#include "Scratch.h"
#include "llvm/Support/Program.h"
#include <random>

using namespace llvm;

namespace memshift {
namespace {

class DiffTest : public ScratchTest {
protected:
  void expectApplies(StringRef Name, StringRef Before, StringRef After) const {
    std::string Diff = write("change.diff", unifiedDiff(Name, Before, After));
    std::vector<std::vector<StringRef>> Commands = {
        {"git", "-C", Root, "-c", "core.autocrlf=false", "apply",
         "--whitespace=nowarn", Diff},
        {"patch", "-s", "-f", "-F0", "-p1", "-d", Root, "-i", Diff}};
    for (const std::vector<StringRef> &Command : Commands) {
      SCOPED_TRACE(Command.front().str() + " on\n" + read("change.diff"));
      ErrorOr<std::string> Program = sys::findProgramByName(Command.front());
      ASSERT_TRUE(Program);
      write(Name, Before);
      EXPECT_EQ(sys::ExecuteAndWait(*Program, Command), 0);
      EXPECT_EQ(read(Name), After);
    }
  }
};

TEST_F(DiffTest, IsEmptyForEqualTexts) {
  EXPECT_EQ(unifiedDiff("a.cu", "x\n", "x\n"), "");
}

TEST_F(DiffTest, HasThreeLinesOfContext) {
  EXPECT_EQ(unifiedDiff("a.cu", "1\n2\n3\n4\n5\n6\n7\n8\n9\na\nb\nc\nd\n",
                        "1\n2\n3\n4\nx\ny\n6\n7\n8\n9\na\nb\nc\n"),
            "--- a/a.cu\n+++ b/a.cu\n"
            "@@ -2,7 +2,8 @@\n 2\n 3\n 4\n-5\n+x\n+y\n 6\n 7\n 8\n"
            "@@ -10,4 +11,3 @@\n a\n b\n c\n-d\n");
}

TEST_F(DiffTest, KeepsCarriageReturns) {
  expectApplies("a.cu", "a\r\nb\r\nc\r\n", "a\r\nx\r\ny\r\nc\r\n");
  expectApplies("a.cu", "a\nb\r\nc\n", "a\nb\r\nx\r\nc\n");
}

TEST_F(DiffTest, KeepsAByteOrderMarkAndOtherEncodings) {
  expectApplies("a.cu", "\xEF\xBB\xBFx\n// \xE9\n",
                "\xEF\xBB\xBF#include <y>\nx\n// \xE9\n");
}

TEST_F(DiffTest, KeepsTheLackOfAFinalNewline) {
  expectApplies("a.cu", "a\nb", "x\na\nb");
  expectApplies("a.cu", "a\nb", "a\nc");
  expectApplies("a.cu", "a\nb", "a\nb\n");
  expectApplies("a.cu", "a\r\nb", "a\r\nb\r\nc");
}

TEST_F(DiffTest, SpellsOddNames) {
  for (StringRef Name : {"my src/a b.cu", "caf\xC3\xA9.cu", "a\"b\\c\td.cu"})
    expectApplies(Name, "a\n", "b\n");
}

TEST_F(DiffTest, AppliesForRandomEdits) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 Random(1);
  auto Line = [&] { return std::to_string(Random() % 4) + "\n"; };
  for (int Round = 0; Round < 50; ++Round) {
    std::string Before;
    std::string After = Line();
    for (unsigned Lines = 1 + (Random() % 60); Lines > 0; --Lines) {
      std::string Kept = Line();
      Before += Kept;
      After += Random() % 12 ? Kept : "";
      After += Random() % 12 ? "" : Line();
    }
    if (Before != After)
      expectApplies("a.cu", Before, After);
  }
}

TEST_F(DiffTest, AppliesForMoreEditsThanOneSearchTakes) {
  std::string Before;
  std::string After;
  for (int Line = 0; Line < 4000; ++Line) {
    Before += std::to_string(Line) + "\n";
    After += std::to_string(Line % 3 ? Line : -Line) + "\n";
  }
  expectApplies("a.cu", Before, After);
  expectApplies("a.cu", Before, "x\n");
  expectApplies("a.cu", "x\n", After);
}

TEST(PatchTest, StartsWhereItHoldsEveryChange) {
  std::vector<SourceFile> Files = {{"/p/src/a.cu", "a\n"}, {"/p/b.h", "b\n"}};
  Patch Near = makePatch(Files, {{0, "x\n"}}, "/p/src");
  EXPECT_EQ(Near.Root, "/p/src");
  EXPECT_EQ(Near.Text, unifiedDiff("a.cu", "a\n", "x\n"));
  Patch Far = makePatch(Files, {{0, "x\n"}, {1, "y\n"}}, "/p/src");
  EXPECT_EQ(Far.Root, "/p");
  EXPECT_EQ(Far.Text, unifiedDiff("b.h", "b\n", "y\n") +
                          unifiedDiff("src/a.cu", "a\n", "x\n"));
  EXPECT_EQ(makePatch(Files, {{1, "y\n"}}, "/pq").Root, "/");
}

} // namespace
} // namespace memshift
