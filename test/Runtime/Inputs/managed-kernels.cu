#include <memshift/prefetch.h>

static __global__ void copyBytes(char *To, const char *From, int Count) {
  for (int I = 0; I < Count; ++I)
    To[I] = From[I];
}

extern "C" void copyOnDevice(char *To, const char *From, int Count) {
  memshift::prefetchAll(To);
  copyBytes<<<1, 1>>>(To, From, Count);
  cudaDeviceSynchronize();
}
