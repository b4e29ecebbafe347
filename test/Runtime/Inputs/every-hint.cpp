// Calls all of prefetch.h, with every kind of argument, among a program's
// macros. It is compiled as C++, CUDA and HIP.

#ifdef __HIP__
#include <hip/hip_runtime.h>
#else
#include <cuda_runtime_api.h>
#endif

#define N 100
#define T float
#define Status int
#define Success 0
#define None 0
#define Size 4
#define size 4
#define count 4
#define min(A, B) ((A) < (B) ? (A) : (B))
#define max(A, B) ((A) < (B) ? (B) : (A))
#define prefetch(Address) __builtin_prefetch(Address)

extern "C" {
#include <memshift/prefetch.h>
}

#if !defined(Status) || !defined(prefetch)
#error "the program's macros did not survive"
#endif
#undef prefetch

#ifdef MEMSHIFT_DETAIL_BUFFER_H
#error "the hints depend on the tracked runtime"
#endif
#include <memshift/runtime.h>

struct Opaque;

template <class Pointer> static void hintAt() {
  Pointer Data = nullptr;
  if (memshift::mallocManaged(&Data, 8) != MEMSHIFT_API(Success) ||
      memshift::mallocManaged(&Data, 8, MEMSHIFT_API(MemAttachHost)) !=
          MEMSHIFT_API(Success) ||
      !memshift::canPrefetch())
    return;
  memshift::prefetch(Data, 8);
  memshift::prefetch(Data, 8, 0);
  memshift::prefetchAll(Data);
  memshift::prefetchAll(Data, MEMSHIFT_API(StreamPerThread));
  memshift::prefetchToHost(Data, 8);
  memshift::prefetchAllToHost(Data);
  memshift::adviseReadMostly(Data, 8);
  memshift::advisePreferDevice(Data, 8);
  memshift::adviseAccessedByHost(Data, 8);
}

int main() {
  hintAt<void *>();
  hintAt<const volatile int *>();
  hintAt<Opaque *>();
  hintAt<float (*)[2]>();
}
