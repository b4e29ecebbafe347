//===- SettingsTest.cpp - Reading .memshift.yaml --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Settings/Settings.h"
#include "Scratch.h"
#include "Settings/Size.h"

using namespace llvm;

namespace memshift {
namespace {

constexpr StringRef Names[] = {"slow-launch", "slow-loop", "wrong-free"};

class SettingsTest : public ScratchTest {
protected:
  Expected<Settings> parse(StringRef Text) const {
    return readSettings(write("s.yaml", Text), Names);
  }
  bool covers(StringRef Pattern, StringRef File) const {
    return cantFail(PathPattern::create(Pattern, Root))
        .covers(realPath(path(File)));
  }
};

TEST(SizeTest, ReadsUnitsAndRefusesTheRest) {
  for (StringRef Text : {"65536", "64K", "64kb", "64KiB", "64 KiB"})
    EXPECT_EQ(expectedToOptional(parseSize(Text)), 65536) << Text.str();
  EXPECT_EQ(expectedToOptional(parseSize("3G")), int64_t(3) << 30);
  for (StringRef Text : {"", "K", "-1", "1.5M", "1,024", "0x10", "8589934592G"})
    EXPECT_TRUE(failsWith(parseSize(Text).takeError(), "is not a size"));
}

TEST_F(SettingsTest, ReadsEveryKey) {
  Settings Read = cantFail(parse("version: 1\n"
                                 "rules:\n"
                                 "  slow-*: off\n"
                                 "  slow-loop: true\n"
                                 "min-bytes: 1MiB # ours\n"
                                 "pedantic: yes\n"
                                 "exclude: [vendor, '*.hip']"));
  EXPECT_FALSE(Read.Rules.isOn("slow-launch"));
  EXPECT_TRUE(Read.Rules.isOn("slow-loop"));
  EXPECT_TRUE(Read.Rules.isOn("wrong-free"));
  EXPECT_EQ(Read.MinBytes, 1 << 20);
  EXPECT_TRUE(Read.Pedantic);
  EXPECT_TRUE(Read.excludes(path("a/b.hip")));
  EXPECT_FALSE(Read.excludes(path("a/b.cu")));
}

TEST_F(SettingsTest, NothingMeansTheDefaults) {
  for (StringRef Text :
       {"", "\xEF\xBB\xBF", "# none\r\n", "---\n...\n", "rules:\nexclude:\n"})
    EXPECT_EQ(cantFail(parse(Text)).MinBytes, 65536);
}

TEST_F(SettingsTest, ReadsUtf16) {
  std::string Text = "\xFF\xFE";
  for (char Letter : StringRef("min-bytes: 7\r\n"))
    Text += {Letter, '\0'};
  EXPECT_EQ(cantFail(parse(Text)).MinBytes, 7);
}

TEST_F(SettingsTest, ErrorsHaveALine) {
  const std::pair<StringRef, StringRef> Cases[] = {
      {"future: 1\nversion: 2", ":2: the file has version 2"},
      {"version: one", ":1: 'version' takes a whole number"},
      {"rules:\n  slow-lop: off",
       ":2: unknown rule 'slow-lop'; did you mean 'slow-loop'?"},
      {"rules:\n  slow-loop: error", ":2: 'slow-loop' takes true or false"},
      {"rules: [slow-loop]", ":1: 'rules' takes indented lines"},
      {"rules:\nslow-loop: off", ":2: 'slow-loop' is a rule; indent it"},
      {"\r\n\r\npedantic:", ":3: 'pedantic' takes true or false"},
      {"min-bytes: -4", ":1: '-4' is not a size"},
      {"pedantic: on\npedantic: off", ":2: 'pedantic' is set twice"},
      {"exclude:\n  - a\n  - *.cu", ":3: put quotes around"},
      {"exclude:\n  - a\n  - '[x'", ":3: '[x' is not a pattern"},
      {"exclude:\n  - a\\b", ":2: 'a\\b' is not a pattern"},
      {"exclude:\n  a: b", ":1: 'exclude' takes a list"},
      {"pedantic: on\nexclude: [a", ":2: this is not YAML"},
      {"pedantic: on\n---\nmin-bytes: 1", ":3: a second document"},
      {"?\n%", "this is not YAML"},
      {"pedantic=on", ":1: expected settings"},
      {"colour: on", "the settings are version, rules"}};
  for (const auto &[Text, Message] : Cases)
    EXPECT_TRUE(failsWith(parse(Text).takeError(), Message)) << Text.str();
}

TEST_F(SettingsTest, PatternsFollowGitignore) {
  EXPECT_TRUE(covers("vendor/", "src/vendor/a.cu"));
  EXPECT_FALSE(covers("vendor", "vendored/a.cu"));
  EXPECT_FALSE(covers("/vendor", "src/vendor/a.cu"));
  EXPECT_TRUE(covers("./src/*.{cu,hip}", "src/a.hip"));
  EXPECT_FALSE(covers("src/*.cu", "src/deep/a.cu"));
  EXPECT_TRUE(covers("src/**/*.cu", "src/a.cu"));
  EXPECT_TRUE(covers("src/**/*.cu", "src/x/y/a.cu"));
  EXPECT_FALSE(covers("*.cu", "../a.cu"));
  write("real/a.cu", "");
  link("vendor", "real");
  EXPECT_TRUE(covers("vendor", "vendor/a.cu"));
}

TEST(RuleChoiceTest, AListStartsAfreshUnlessItSubtracts) {
  auto RulesOn = [](const std::vector<std::string> &List) {
    RuleChoice File;
    RuleChoice Flag;
    cantFail(File.set("slow-loop", false, Names));
    cantFail(Flag.set(List, Names));
    File.overrideWith(Flag);
    std::string On;
    for (StringRef Name : Names)
      On += File.isOn(Name) ? '1' : '0';
    return On;
  };
  EXPECT_EQ(RulesOn({}), "101");
  EXPECT_EQ(RulesOn({"-wrong-free"}), "100");
  EXPECT_EQ(RulesOn({"slow-*", "-slow-launch"}), "010");
}

} // namespace
} // namespace memshift
