// The CUDA tests again, as HIP.
//
// RUN: %sim -I %runtime_include -DTEST='"random.cu"' %s -o %t.random
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.random 301 6 | FileCheck %s --check-prefix=RANDOM
// RUN: %sim -I %runtime_include -DTEST='"ordering.cu"' %s -o %t.ordering
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.ordering | FileCheck %s
// RUN: %sim -I %runtime_include -DTEST='"errors.cu"' %s -o %t.errors
// RUN: %t.errors | FileCheck %s
// RANDOM: all seeds agree
// CHECK: passed

#include <hip/hip_runtime.h>

#ifndef TEST
#define TEST "random.cu"
#endif

#include TEST // NOLINT(bugprone-suspicious-include)
