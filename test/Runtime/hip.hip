// The CUDA tests again, as HIP and with the library. deep.cu looks inside the
// runtime, so it takes the headers alone.
//
// RUN: %sim -D__HIP_PLATFORM_AMD__ -c %runtime_src -o %t.o
// DEFINE: %{linked} = %sim -I %runtime_include -DMEMSHIFT_HIP_LIBRARY %t.o
// RUN: %{linked} -DTEST='"random.cu"' %s -o %t.random
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.random 301 6 | FileCheck %s --check-prefix=RANDOM
// RUN: %{linked} -DTEST='"ordering.cu"' %s -o %t.ordering
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.ordering | FileCheck %s
// RUN: %{linked} -DTEST='"errors.cu"' %s -o %t.errors
// RUN: %t.errors | FileCheck %s
// RUN: %{linked} -DTEST='"random-structures.cu"' %s -o %t.structures
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.structures 301 4 | FileCheck %s --check-prefix=RANDOM
// RUN: %sim -I %runtime_include -DTEST='"deep.cu"' %s -o %t.deep
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.deep | FileCheck %s
// RUN: %{linked} -DTEST='"arguments.cu"' %s -o %t.arguments
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.arguments | FileCheck %s
// RUN: %{linked} -DTEST='"mirrors.cu"' %s -o %t.mirrors
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.mirrors | FileCheck %s
// RUN: %{linked} -DTEST='"graphs.cu"' %s -o %t.graphs
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.graphs | FileCheck %s
// RUN: %{linked} -DTEST='"pool.cu"' %s -o %t.pool
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t.pool | FileCheck %s
// RANDOM: all seeds agree
// CHECK: passed

#include <hip/hip_runtime.h>

#ifndef TEST
#define TEST "random.cu"
#endif

#include TEST // NOLINT(bugprone-suspicious-include)
