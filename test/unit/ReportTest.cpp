//===- ReportTest.cpp - Text and JSON -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Report/GitHub.h"
#include "Report/Json.h"
#include "Report/Sarif.h"
#include "Report/Text.h"
#include "llvm/Support/JSON.h"
#include <gtest/gtest.h>

using namespace llvm;

namespace memshift {
namespace {

class ReportTest : public testing::Test {
protected:
  std::vector<SourceFile> Files = {
      {"/p/z.cu", "\xEF\xBB\xBFone\r\n\t\xE9 x\r\n"}, {"/other/a.h", "int y;"}};
  SourceMap Map{Files, "/p"};
  std::string Printed;
  raw_string_ostream OS{Printed};
};

TEST_F(ReportTest, WarningsAreSortedAndShowTheLine) {
  printWarnings({{{0, 11}, "late", "second", {{{0, 3}, "why"}, {{}, "how"}}},
                 {{1, 4}, "early", "first"}},
                Map, OS);
  EXPECT_EQ(Printed, "/other/a.h:1:5: warning: first [early]\n"
                     "    1 | int y;\n"
                     "      |     ^\n"
                     "z.cu:2:4: warning: second [late]\n"
                     "    2 |         <E9> x\n"
                     "      |              ^\n"
                     "z.cu:1:1: note: why\n"
                     "    1 | one\n"
                     "      | ^\n"
                     "memshift: note: how\n");
}

TEST_F(ReportTest, SummaryCountsVerdicts) {
  printSummary({{"a", {}, Verdict::Converted, "plain"},
                {"b", {}, Verdict::Converted, "tracked"},
                {"c", {}, Verdict::Refused}},
               {"convert", "converted"}, OS);
  EXPECT_EQ(Printed,
            "memshift: 2 buffers converted (1 plain, 1 tracked), 1 refused\n");
}

TEST_F(ReportTest, ANoteIsNoWarning) {
  printWarnings({{{}, "small", "skipped", {}, Severity::Note}}, Map, OS);
  EXPECT_EQ(Printed, "memshift: note: skipped [small]\n");
}

TEST_F(ReportTest, AnnotationsAreEscaped) {
  printAnnotations({{{0, 11}, "a:b", "5%, so\r\n::error::", {{{}, "how"}}}},
                   Map, OS);
  EXPECT_EQ(Printed, "::warning file=z.cu,line=2,col=4,title=a%3Ab::5%25, "
                     "so%0D%0A::error::%0Anote: how\n");
}

TEST_F(ReportTest, SarifEscapesBracesAndSurvivesOtherEncodings) {
  printSarif({{{0, 11}, "r", "{0} caf\xE9"}}, {{"r", "s", "h"}}, "1", Map, OS);
  EXPECT_TRUE(StringRef(Printed).contains("\"{{0}} caf\uFFFD\"")) << Printed;
}

TEST_F(ReportTest, FailuresShortenOnlyWholePaths) {
  printFailure("'/p/a.cu' and '/q/p/b.cu'", "/p", OS);
  EXPECT_EQ(Printed, "memshift: error: 'a.cu' and '/q/p/b.cu'\n");
}

TEST_F(ReportTest, JsonSurvivesOtherEncodings) {
  printJson({{"x", {0, 11}, Verdict::Refused, "", "caf\xE9"}}, {},
            Patch{"/p", "\xE9"}, Map, OS);
  Expected<json::Value> Parsed = json::parse(Printed);
  ASSERT_TRUE(static_cast<bool>(Parsed)) << toString(Parsed.takeError());
  json::Value Wanted = cantFail(json::parse(R"({
    "version": 1, "warnings": [],
    "buffers": [{"name": "x", "file": "z.cu", "line": 2, "column": 4,
                 "verdict": "refused", "style": "", "reason": "caf\ufffd"}],
    "diff": "\ufffd", "diff_base64": "6Q==", "diff_root": "/p"})"));
  EXPECT_TRUE(*Parsed == Wanted) << Printed;
}

} // namespace
} // namespace memshift
