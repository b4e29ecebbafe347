//===- ProgressTest.cpp - Tests of the progress line ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Progress.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace std::chrono_literals;

namespace memshift {
namespace {

class Screen : public raw_ostream {
public:
  Screen() { SetUnbuffered(); }

  std::string text() {
    const std::scoped_lock Guard(Lock);
    return Text;
  }

  bool shows(StringRef Wanted) {
    std::unique_lock Guard(Lock);
    return Written.wait_for(Guard, 60s,
                            [&] { return StringRef(Text).contains(Wanted); });
  }

private:
  void write_impl(const char *Bytes, size_t Size) override {
    const std::scoped_lock Guard(Lock);
    Text.append(Bytes, Size);
    Written.notify_all();
  }
  uint64_t current_pos() const override { return 0; }

  std::mutex Lock;
  std::condition_variable Written;
  std::string Text;
};

TEST(Progress, AShortRunShowsNothing) {
  Screen Terminal;
  {
    Progress Shown(&Terminal, 1h);
    Shown.begin("Parsing", 2);
    Shown.step();
  }
  EXPECT_EQ(Terminal.text(), "");
}

TEST(Progress, ShowsThePhaseAndErasesItAtTheEnd) {
  Screen Terminal;
  {
    Progress Shown(&Terminal, 0ms);
    Shown.begin("Parsing", 3);
    Shown.step();
    EXPECT_TRUE(Terminal.shows("\r\x1b[KParsing 1/3 ("));
    Shown.begin("Analysing");
    EXPECT_TRUE(Terminal.shows("\r\x1b[KAnalysing ("));
  }
  EXPECT_TRUE(Terminal.text().ends_with(" s)\r\x1b[K"));
}

TEST(Progress, StaysAwayFromMessages) {
  Screen Terminal;
  {
    Progress Shown(&Terminal, 0ms);
    Shown.begin("Parsing");
    EXPECT_TRUE(Terminal.shows("Parsing"));
    Shown.erase();
    Terminal << "warning\n";
    std::this_thread::sleep_for(250ms);
  }
  EXPECT_TRUE(Terminal.text().ends_with("\r\x1b[Kwarning\n"));
}

} // namespace
} // namespace memshift
