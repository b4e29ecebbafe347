// The hints from C, which shares its records with CUDA.
//
// RUN: %sim -I %runtime_include %s %S/Inputs/managed-kernels.cu %runtime_src -o %t
// RUN: env MEMSHIFT_SIM_STATS=%t.json %t && FileCheck %s < %t.json

// CHECK:      "pages_faulted_to_device": 0,
// CHECK-NEXT: "pages_faulted_to_host": 0,
// CHECK-NEXT: "prefetches": 6,
// CHECK-NEXT: "bytes_prefetched": 98304,

#include <memshift/prefetch.h>

enum { Page = 4096, Bytes = 4 * Page };

/// Prefetches all of To, and no part of From.
void copyOnDevice(char *To, const char *From, int Count);

int main(void) {
  char *To = NULL;
  char *From = NULL;
  if (!memshiftCanPrefetch() ||
      memshiftMallocManaged((void **)&To, Bytes, cudaMemAttachGlobal) ||
      memshiftMallocManaged((void **)&From, Bytes, cudaMemAttachGlobal))
    return 1;
  From[Page] = 7;
  memshiftAdviseReadMostly(From, Bytes);
  memshiftAdvisePreferDevice(To, Bytes);
  memshiftAdviseAccessedByHost(To, Bytes);

  memshiftPrefetch(From, Bytes, NULL);
  copyOnDevice(To, From, Bytes);
  memshiftPrefetchToHost(To, Bytes);
  if (To[Page] != From[Page])
    return 2;

  From[Page] = 8;
  memshiftPrefetchAll(From + 1, NULL);
  copyOnDevice(To, From, Bytes);
  memshiftPrefetchAllToHost(To + Bytes - 1);
  return To[Page] != 8;
}
