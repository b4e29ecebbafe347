//===- LineDirectivesTest.cpp - Copies name the old lines -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/LineDirectives.h"
#include <gtest/gtest.h>

using namespace llvm;

namespace memshift {

/// The result, less the directive that starts every file.
static std::string mark(StringRef Old, StringRef New) {
  std::string Text = withLineDirectives({"/a.cu", Old.str()}, New);
  StringRef Rest = Text;
  EXPECT_TRUE(Rest.consume_front("#line 1 \"/a.cu\"\n"));
  return Rest.str();
}

TEST(LineDirectivesTest, NamesTheFileAfterAByteOrderMark) {
  const std::string Text = "\xEF\xBB\xBFx;\r\ny;";
  EXPECT_EQ(withLineDirectives({"/a \"b\\.cu", Text}, Text),
            "\xEF\xBB\xBF#line 1 \"/a \\\"b\\\\.cu\"\r\nx;\r\ny;");
  EXPECT_EQ(mark("", ""), "");
}

TEST(LineDirectivesTest, FollowsAddedAndRemovedLines) {
  EXPECT_EQ(mark("a;\nb;\n", "a;\nnew;\nb;\n"), "a;\nnew;\n#line 2\nb;\n");
  EXPECT_EQ(mark("a;\nb;\nc;\n", "a;\nc;\n"), "a;\n#line 3\nc;\n");
}

TEST(LineDirectivesTest, AChangedLineKeepsItsNumber) {
  EXPECT_EQ(
      mark("make(x);\nmake(y);\n",
           "host(x);\ndevice(d_x);\nhost(y);\ndevice(d_y);\n"),
      "host(x);\n#line 1\ndevice(d_x);\nhost(y);\n#line 2\ndevice(d_y);\n");
  EXPECT_EQ(mark("run(x);\nrun(x);\n", "copy(d_x, x);\nrun(d_x);\nrun(d_x);\n"),
            "copy(d_x, x);\n#line 1\nrun(d_x);\nrun(d_x);\n");
}

TEST(LineDirectivesTest, StaysOutOfMacrosCommentsAndStrings) {
  EXPECT_EQ(mark("#define A \\\n b\nc;\n", "#define A \\\n new \\\n b\nc;\n"),
            "#define A \\\n new \\\n b\n#line 3\nc;\n");
  EXPECT_EQ(mark("a; /*\nb */\nc;\n", "a; /*\nnew\nb */\nc;\n"),
            "a; /*\nnew\nb */\n#line 3\nc;\n");
  EXPECT_EQ(mark("R\"(\nb)\";\nc;\n", "R\"(\nnew\nb)\";\nc;\n"),
            "R\"(\nnew\nb)\";\n#line 3\nc;\n");
}

TEST(LineDirectivesTest, HoldsWhicheverBranchIsTaken) {
  EXPECT_EQ(
      mark("#if A\na;\n#else\nb;\n#endif\nc;\n",
           "#if A\nnew;\na;\n#else\nb;\n#endif\nc;\n"),
      "#if A\nnew;\n#line 2\na;\n#else\n#line 4\nb;\n#endif\n#line 6\nc;\n");
}

TEST(LineDirectivesTest, CountsOnFromTheFilesOwnDirective) {
  EXPECT_EQ(
      mark("#line 50 \"a.y\"\na;\nb;\n", "#line 50 \"a.y\"\na;\nnew;\nb;\n"),
      "#line 50 \"a.y\"\na;\nnew;\n#line 51\nb;\n");
}

} // namespace memshift
