//===- OutputsTest.cpp - What verify takes for the same -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Verify/Outputs.h"
#include <gtest/gtest.h>

using namespace llvm;
using namespace memshift;

/// A word for each line that does not match exactly.
static std::string judge(StringRef Original, StringRef Rewritten,
                         std::optional<StringRef> Repeated = std::nullopt,
                         const Leeway &Allowed = {}) {
  Verification Found;
  compareOutputs("stdout", {Original, Rewritten, {Repeated.value_or(Original)}},
                 Allowed, Found);
  std::string Kinds;
  for (const Difference &One : Found.Differences)
    Kinds += One.IsNoise ? "noise;" : "differs;";
  for (size_t Left = Found.Timings.size(); Left; --Left)
    Kinds += "timing;";
  for (size_t Left = Found.Tolerated.size(); Left; --Left)
    Kinds += "tolerated;";
  return Kinds;
}

TEST(Outputs, MasksTimingsThatVary) {
  EXPECT_EQ(judge("in  9.5 ms", "in 12.25 ms", "in  9.6 ms"), "timing;");
  EXPECT_EQ(judge("3s", "1s", "4s"), "timing;");
  EXPECT_EQ(judge("Time (s): 1.5", "Time (s): 2", "Time (s): 1.6"), "timing;");
  EXPECT_EQ(judge("81 GB/s", "90 GB/s", "82 GB/s"), "timing;");
  auto Varying = [](const std::string &Before, const std::string &After = "") {
    return judge(Before + "0.25" + After, Before + "0.5" + After,
                 Before + "0.75" + After);
  };
  EXPECT_EQ(Varying("Time for 10 steps = "), "timing;");
  EXPECT_EQ(Varying("kernelTime="), "timing;");
  EXPECT_EQ(Varying("GPU Time in seconds:\n"), "timing;");
  EXPECT_EQ(Varying("", " Mcells/s"), "timing;");
  EXPECT_EQ(Varying("name,ms,error\nfft,", ",1"), "timing;");
  EXPECT_EQ(Varying("name,ms,error\nfft,1,"), "noise;");
  EXPECT_EQ(Varying("Sums:\n"), "noise;");
  EXPECT_EQ(judge("at 09:15:02", "at 09:15:07", "at 09:15:09"), "timing;");
}

TEST(Outputs, MasksNoResult) {
  EXPECT_EQ(judge("time 0.5 s", "time 0.6 s"), "differs;");
  EXPECT_EQ(judge("Elapsed: 0 ms", "Elapsed: 1 ms"), "differs;");
  EXPECT_EQ(judge("Bandwidth: 8 GB/s", "Bandwidth: 9 GB/s"), "differs;");
  EXPECT_EQ(judge("wall hit after 1 ms", "wall hit after 2 ms"), "differs;");
  EXPECT_EQ(judge("Elapsed cell age: 1 ms", "Elapsed cell age: 2 ms"),
            "differs;");
  EXPECT_EQ(judge("spike at 12 ms", "spike at 13 ms"), "differs;");
  EXPECT_EQ(judge("simulated run time 2 ms", "simulated run time 3 ms"),
            "differs;");
  EXPECT_EQ(judge("sum 7 in 1 ms", "sum 8 in 2 ms", "sum 7 in 3 ms"),
            "differs;");
  EXPECT_EQ(judge("3.1 m/s", "9.9 m/s", "3.2 m/s"), "noise;");
  EXPECT_EQ(judge("31 steps", "99 steps", "32 steps"), "noise;");
  EXPECT_EQ(judge("time 1: error 0.1", "time 1: error 5", "time 1: error 0.2"),
            "noise;");
  EXPECT_EQ(judge("1 ms PASS", "2 ms FAIL", "3 ms PASS"), "differs;");
  EXPECT_EQ(judge("1 2", "1  2"), "differs;");
}

TEST(Outputs, ToleratesFloatsAlone) {
  const Leeway Close{.Tolerance = 1e-5};
  auto Near = [&](StringRef A, StringRef B) { return judge(A, B, A, Close); };
  EXPECT_EQ(judge("1.000001", "1.000002"), "differs;");
  EXPECT_EQ(Near("x=1.000001,", "x=1.000002,"), "tolerated;");
  EXPECT_EQ(Near("-1", "-9.99999e-01"), "tolerated;");
  EXPECT_EQ(Near("1.0001", "1.0002"), "differs;");
  EXPECT_EQ(Near("-1.0", "1.0"), "differs;");
  EXPECT_EQ(Near("1000001", "1000002"), "differs;");
  EXPECT_EQ(Near("0x1000001e1", "0x1000002e1"), "differs;");
  EXPECT_EQ(Near("1e999", "1.0"), "differs;");
  EXPECT_EQ(Near("1.0", "nan"), "differs;");
}

TEST(Outputs, IgnoresTheMatchAlone) {
  Leeway Allowed;
  Allowed.Ignored.emplace_back("0x[0-9a-f]+");
  EXPECT_EQ(judge("at 0x1f: 4", "at 0xa0: 4", {}, Allowed), "");
  EXPECT_EQ(judge("at 0x1f: 4", "at 0xa0: 5", {}, Allowed), "differs;");
}

TEST(Outputs, SeesWhatIsMissing) {
  EXPECT_EQ(judge("a\nb\nc\n", "a\n"), "differs;");
  EXPECT_EQ(judge("", "a\n"), "differs;");
  EXPECT_EQ(judge("a", "a\n"), "differs;");
  EXPECT_EQ(judge("a\n", "a\n\n"), "differs;");
  EXPECT_EQ(judge({"a\0b", 3}, {"a\0c", 3}), "differs;");
}

TEST(Outputs, FindsComplaints) {
  Leeway Allowed;
  EXPECT_EQ(findComplaint("no error\nmemory usage: 3\n", Allowed), "");
  EXPECT_EQ(findComplaint("n = 4\nCannot open in.txt\n", Allowed),
            "Cannot open in.txt");
  EXPECT_EQ(findComplaint("no CUDA-capable device is detected", Allowed),
            "no CUDA-capable device is detected");
  EXPECT_EQ(findComplaint("usage: 4 KiB\nout of memory events: 0", Allowed),
            "");
  Allowed.Ignored.emplace_back("^Cannot");
  EXPECT_EQ(findComplaint("Cannot open in.txt", Allowed), "");
}
