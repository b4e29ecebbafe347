//===- WriterTest.cpp - All files are written or none ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/Writer.h"
#include "Scratch.h"
#include <sys/resource.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace memshift {
namespace {

class WriterTest : public ScratchTest {
protected:
  void SetUp() override {
    ScratchTest::SetUp();
    Files = {{write("p/src/a.cu", "a"), "a"},
             {write("p/src/b.cu", "b"), "b"},
             {write("p/inc/c.h", "c"), "c"}};
    Original = listing();
  }

  void expectUntouched() const {
    EXPECT_EQ(read("p/src/a.cu"), "a");
    EXPECT_EQ(listing(), Original);
  }

  std::vector<SourceFile> Files;
  std::vector<RewrittenFile> Changed = {{0, "A"}, {1, "B"}};
  std::set<std::string> Original;
};

TEST_F(WriterTest, ReplacesOnlyWhatChanged) {
  EXPECT_EQ(toString(writeInPlace(Files, Changed)), "");
  EXPECT_EQ(read("p/src/a.cu") + read("p/src/b.cu") + read("p/inc/c.h"), "ABc");
  EXPECT_EQ(listing(), Original);
}

TEST_F(WriterTest, KeepsPermissionsAndLinks) {
  fs::perms Mode = fs::owner_all | fs::group_read | fs::group_write;
  ASSERT_FALSE(fs::setPermissions(Files[0].Path, Mode));
  ASSERT_FALSE(fs::create_hard_link(Files[1].Path, path("hard.cu")));
  link("soft.cu", "p/src/a.cu");
  EXPECT_EQ(toString(writeInPlace(Files, Changed)), "");
  EXPECT_EQ(*fs::getPermissions(Files[0].Path), Mode);
  EXPECT_TRUE(fs::is_symlink_file(path("soft.cu")));
  EXPECT_EQ(read("soft.cu") + read("hard.cu"), "AB");
}

TEST_F(WriterTest, RefusesAReadOnlyFile) {
  ASSERT_FALSE(fs::setPermissions(Files[1].Path, fs::all_read));
  EXPECT_TRUE(failsWith(writeInPlace(Files, Changed), "b.cu' is read-only"));
  expectUntouched();
}

TEST_F(WriterTest, RefusesAFileEditedSinceTheParse) {
  write("p/src/b.cu", "x");
  EXPECT_TRUE(failsWith(writeInPlace(Files, Changed), "b.cu' changed after"));
  EXPECT_EQ(read("p/src/b.cu"), "x");
  expectUntouched();
}

TEST_F(WriterTest, RefusesWhenAFileThatStaysWasEdited) {
  write("p/inc/c.h", "x");
  EXPECT_TRUE(failsWith(writeInPlace(Files, Changed), "c.h' changed after"));
  expectUntouched();
}

TEST_F(WriterTest, RefusesToBuildOnAnInterruptedRun) {
  write("p/memshift-undo.sh", "");
  Original = listing();
  EXPECT_TRUE(failsWith(writeInPlace(Files, Changed), "p/memshift-undo.sh"));
  expectUntouched();
}

TEST_F(WriterTest, LosesNothingWhenThereIsNoRoom) {
  ASSERT_FALSE(fs::create_hard_link(Files[1].Path, path("hard.cu")));
  Original = listing();
  Changed[1].Text.assign(8192, 'B');
  rlimit Usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &Usual), 0);
  const rlimit Tight{4096, Usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &Tight), 0);
  Error Result = writeInPlace(Files, Changed);
  setrlimit(RLIMIT_FSIZE, &Usual);
  EXPECT_TRUE(failsWith(std::move(Result), "no file was changed"));
  EXPECT_EQ(read("hard.cu"), "b");
  expectUntouched();
}

TEST_F(WriterTest, TreeHoldsUnchangedFilesToo) {
  EXPECT_EQ(toString(writeTree(Files, Changed, {}, path("out/new"))), "");
  EXPECT_EQ(read("out/new/src/a.cu") + read("out/new/inc/c.h"), "Ac");
  EXPECT_EQ(read("p/src/a.cu"), "a");
}

TEST_F(WriterTest, TreeLinksToItsOwnFiles) {
  std::string Alias = link("p/src/c.h", path("p/inc/c.h"));
  Changed.push_back({2, "C"});
  for (int Run = 0; Run < 2; ++Run) {
    EXPECT_EQ(toString(writeTree(Files, Changed, {Alias}, path("out"))), "");
    EXPECT_EQ(realPath(path("out/src/c.h")), path("out/inc/c.h"));
    EXPECT_EQ(read("out/src/c.h"), "C");
  }
}

TEST_F(WriterTest, TreeNeverReplacesAnInput) {
  EXPECT_TRUE(failsWith(writeTree(Files, Changed, {}, path("p/src/..")),
                        "would replace the input"));
  write("out/note", "");
  link("out/src", "../p/src");
  Original = listing();
  EXPECT_TRUE(failsWith(writeTree(Files, Changed, {}, path("out")),
                        "would replace the input"));
  expectUntouched();
}

TEST_F(WriterTest, TreeDoesNotWriteThroughALinkToAnInput) {
  write("out/src/note", "");
  link("out/src/a.cu", Files[0].Path);
  EXPECT_EQ(toString(writeTree(Files, Changed, {}, path("out"))), "");
  EXPECT_EQ(read("out/src/a.cu") + read("p/src/a.cu"), "Aa");
}

TEST_F(WriterTest, UndoesEarlierWritesWhenOneFails) {
  write("out/src/a.cu", "old");
  write("out/src/b.cu/in-the-way", "");
  Original = listing();
  EXPECT_TRUE(failsWith(writeTree(Files, Changed, {}, path("out")),
                        "no file was changed"));
  EXPECT_EQ(read("out/src/a.cu"), "old");
  expectUntouched();
}

} // namespace
} // namespace memshift
