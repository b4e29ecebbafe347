// The tests of pitched rows again, as HIP.
//
// RUN: %sim -I %runtime_include %s -o %t && %t | FileCheck %s
// RUN: %hipcc -std=c++14 -O0 -Wall -Wextra -Werror -I %runtime_include %s -o %t.amd
// CHECK: passed 7

#include <hip/hip_runtime.h>

#include "pitch.cu" // NOLINT(bugprone-suspicious-include)
