// The tests of the hints again, as HIP.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// RUN: env MEMSHIFT_SIM_CONCURRENT_MANAGED=0 %t exclusive | FileCheck %s
// RUN: env MEMSHIFT_SIM_FAIL=hipMemPrefetchAsync,hipMemAdvise %t failing | FileCheck %s
// CHECK: passed

#include <hip/hip_runtime.h>

#include "prefetch.cu" // NOLINT(bugprone-suspicious-include)
