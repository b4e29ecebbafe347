// System memory from C.
//
// RUN: %sim -I %runtime_include %s %runtime_src -o %t
// RUN: env MEMSHIFT_SIM_PAGEABLE=1 %t
// RUN: not %t 2>&1 | FileCheck %s
// CHECK: has no pageable memory access

#include <memshift/system.h>

int main(void) {
  char *Made = NULL;
  memshiftRequireSystemMemory();
  if (memshiftMallocSystem((void **)&Made, 8) || cudaMemset(Made, 7, 8) ||
      Made[7] != 7)
    return 1;
  return memshiftFreeSystem(Made) != cudaSuccess;
}
