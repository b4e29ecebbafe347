// The tests of system memory again, as HIP.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: env MEMSHIFT_SIM_PAGEABLE=1 MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// RUN: not %t 2>&1 | FileCheck %s --check-prefix=LACKS
// CHECK: passed 4
// LACKS: HSA_XNACK=1

#include <hip/hip_runtime.h>

#include "system.cu" // NOLINT(bugprone-suspicious-include)
