//===- FixesTest.cpp - Merging findings and planning fixes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Fixes.h"
#include "Frontend/Loader.h"
#include "Lint/ExportFixes.h"
#include "Lint/Findings.h"
#include "Scratch.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace memshift::lint {
namespace {

class FixesTest : public ScratchTest {
protected:
  void SetUp() override {
    ScratchTest::SetUp();
    for (StringRef Name : {"a.cu", "vendor.h"})
      Prog.Files.push_back({write(Name, Text), Text.str()});
  }

  static Span spanOf(StringRef Word, FileId File = 0) {
    unsigned Begin = Text.find(Word);
    return {File, Begin, Begin + unsigned(Word.size())};
  }

  /// Adds a finding at the first of Changes, whose fix makes them all.
  void add(const std::vector<std::pair<Span, std::string>> &Changes) {
    Findings.push_back({{Changes.front().first.begin(), "rule", "message"},
                        [=](EditSet &Edits) {
                          for (const auto &[Old, New] : Changes)
                            Edits.replace(Old, New, {});
                        }});
  }

  /// A program parses unless it holds "bad".
  FixPlan plan() {
    return planFixes(
        Findings, Prog,
        [](StringRef Path) { return Path.ends_with("vendor.h"); },
        [&](ArrayRef<RewrittenFile> Changed, View) -> Expected<Program> {
          ++Parses;
          for (const RewrittenFile &File : Changed)
            if (StringRef(File.Text).contains("bad"))
              return make_error<ParseFailure>(
                  ParseResult{{{Prog.Files[File.File].Path, 0, "it is bad"}}});
          return Program();
        });
  }

  static constexpr StringRef Text = "one(); two();\r\nthree(); four();\r\n";
  Program Prog;
  std::vector<Finding> Findings;
  unsigned Parses = 0;
};

TEST_F(FixesTest, SharedEditsAreMadeOnceAndParsedOnce) {
  add({{spanOf("one"), "first"}});
  add({{spanOf("two"), "second"}, {spanOf("one"), "first"}});
  add({{spanOf("four"), "four"}});
  FixPlan Plan = plan();
  ASSERT_EQ(Plan.Result.Files.size(), 1U);
  EXPECT_EQ(Plan.Result.Files[0].Text,
            "first(); second();\r\nthree(); four();\r\n");
  EXPECT_EQ(Plan.Taken.size(), 2U);
  EXPECT_EQ(Parses, 1U);
  EXPECT_EQ(Plan.Result.moved(spanOf("wo").begin()).Offset, 9U);
  EXPECT_EQ(Plan.Result.moved(spanOf("three").begin()).Offset, 20U);
}

TEST_F(FixesTest, AFixThatFailsIsDroppedWhole) {
  add({{spanOf("one"), "first"}});
  add({{spanOf("two"), "lost"}, {spanOf("one()"), "lost"}});
  add({{spanOf("two"), "lost"}, {spanOf("two", 1), "lost"}});
  add({{spanOf("three"), "bad"}, {spanOf("two"), "lost"}});
  add({{spanOf("four"), "last"}});
  FixPlan Plan = plan();
  ASSERT_EQ(Plan.Result.Files.size(), 1U);
  EXPECT_EQ(Plan.Result.Files[0].Text,
            "first(); two();\r\nthree(); last();\r\n");
  EXPECT_EQ(Plan.Taken.size(), 2U);
  ASSERT_EQ(Plan.Dropped.size(), 3U);
  EXPECT_EQ(Plan.Dropped[0].Message,
            "not fixed: the fix edits an excluded file");
  EXPECT_EQ(Plan.Dropped[1].Message,
            "not fixed: the fix overlaps another edit");
  EXPECT_EQ(Plan.Dropped[2].Message,
            "not fixed: the fix does not compile (it is bad)");
}

TEST_F(FixesTest, RepeatsMergeAndKeepAFixOnlyIfAllHaveOne) {
  add({{spanOf("two"), "second"}});
  Findings.push_back({Findings.back(), nullptr});
  add({{spanOf("one"), "first"}});
  add({{spanOf("one"), "first"}, {spanOf("four"), "last"}});
  sortAndMerge(Findings, Prog.Files);
  EXPECT_EQ(Findings.size(), 2U);
  EXPECT_EQ(plan().Result.Files.at(0).Text,
            "first(); two();\r\nthree(); last();\r\n");
}

TEST_F(FixesTest, ClangAppliesTheExportToTheSameResult) {
  Stmt Third;
  Third.Text.Range = spanOf("three();");
  Third.Lead = Third.Text.Range.Begin;
  add({{spanOf("three"), "third"}});
  for (const char *Call : {"hint(\"a: 'b'\");", "hint(é);"})
    Findings.push_back(
        {{spanOf("three").begin(), "rule", Call}, [&, Call](EditSet &Edits) {
           Edits.include(0, "<hint.h>", {});
           Edits.insertBefore(Third, Call, {});
           Edits.wrap(spanOf("four()"), "check(", ")", {});
         }});
  FixPlan Plan = plan();
  ASSERT_EQ(Plan.Taken.size(), 3U);
  ASSERT_FALSE(
      errorToBool(exportFixes(path("fixes/lint.yaml"), Findings, Plan, Prog)));

  ErrorOr<std::string> Tool =
      sys::findProgramByName("clang-apply-replacements-22");
  ASSERT_TRUE(Tool) << "install clang-tools-22";
  ASSERT_EQ(sys::ExecuteAndWait(*Tool, {*Tool, path("fixes")}), 0);
  EXPECT_EQ(read("a.cu"), Plan.Result.Files.at(0).Text);
}

} // namespace
} // namespace memshift::lint
