// The CUDA tests again, as HIP.
//
// RUN: %sim -I %runtime_include -DTEST='"random.cu"' %s -o %t.random
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.random 301 6 | FileCheck %s --check-prefix=RANDOM
// RUN: %sim -I %runtime_include -DTEST='"ordering.cu"' %s -o %t.ordering
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.ordering | FileCheck %s
// RUN: %sim -I %runtime_include -DTEST='"errors.cu"' %s -o %t.errors
// RUN: %t.errors | FileCheck %s
// RUN: %sim -I %runtime_include -DTEST='"random-structures.cu"' %s -o %t.structures
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.structures 301 4 | FileCheck %s --check-prefix=RANDOM
// RUN: %sim -I %runtime_include -DTEST='"deep.cu"' %s -o %t.deep
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.deep | FileCheck %s
// RUN: %sim -I %runtime_include -DTEST='"arguments.cu"' %s -o %t.arguments
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.arguments | FileCheck %s
// RUN: %sim -I %runtime_include -DTEST='"mirrors.cu"' %s -o %t.mirrors
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.mirrors | FileCheck %s
// RUN: %sim -I %runtime_include -DTEST='"graphs.cu"' %s -o %t.graphs
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.graphs | FileCheck %s
// RUN: %sim -I %runtime_include -DTEST='"pool.cu"' %s -o %t.pool
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.pool | FileCheck %s
// RANDOM: all seeds agree
// CHECK: passed

#include <hip/hip_runtime.h>

#ifndef TEST
#define TEST "random.cu"
#endif

#include TEST // NOLINT(bugprone-suspicious-include)
