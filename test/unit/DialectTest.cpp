//===- DialectTest.cpp - Repairs keep every offset ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Dialect.h"
#include <gtest/gtest.h>

namespace memshift {
namespace {

std::string joined(std::string Text) {
  joinChevrons(Text);
  return Text;
}

TEST(DialectTest, JoinsChevrons) {
  EXPECT_EQ(joined("k << <g, b >> > (x);"), "k <<< g, b  >>> (x);");
  EXPECT_EQ(joined("k<<<g, b>> >(x);"), "k<<<g, b >>>(x);");
  EXPECT_EQ(joined("k <<\r\n<g, b>>\n>(x);"), "k <<<\r\ng, b\n>>>(x);");
  EXPECT_EQ(joined("k<< <f(v<w<x<y>> >), n<T>> > >(x);"),
            "k<<< f(v<w<x<y>> >), n<T>  >>>(x);");
}

TEST(DialectTest, LeavesWhatIsNoLaunch) {
  for (const char *Text : {"friend S &operator<< <T>(S &, a<b<c<T>> > x);",
                           "puts(\"k << <1, 1 >> > ()\"); // << <1, 1>> >()",
                           "k<<<1, 1>>>(); a<b<c<int>> > v(1);"})
    EXPECT_EQ(joined(Text), Text);
}

TEST(DialectTest, SeparatesTheOperandsOfAsm) {
  std::string Text = R"x(asm("st" :: "r"(a) "l"(b)); f(M(1) "x" (2));)x";
  separateOperands(Text);
  EXPECT_EQ(Text, R"x(asm("st" :: "r"(a),"l"(b)); f(M(1) "x" (2));)x");
}

TEST(DialectTest, ChangesOnlyTheSharedVariableNamed) {
  std::string Text = "__shared__ int a; __shared__ V b; V c;";
  EXPECT_FALSE(makeSharedVariableStatic(Text, Text.find('c')));
  EXPECT_TRUE(makeSharedVariableStatic(Text, Text.find('b')));
  EXPECT_EQ(Text, "__shared__ int a; __static__ V b; V c;");
}

} // namespace
} // namespace memshift
