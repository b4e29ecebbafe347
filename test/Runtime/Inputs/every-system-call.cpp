// Calls all of system.h, with every kind of pointer, among a program's macros.

#ifdef __HIP__
#include <hip/hip_runtime.h>
#else
#include <cuda_runtime_api.h>
#endif

#define N 100
#define T float
#define Status int
#define Success 0
#define Size 4
#define Count 4

extern "C" {
#include <memshift/system.h>
}

#ifndef Status
#error "the program's macros did not survive"
#endif

struct Opaque;

template <class Pointer> static bool cycle() {
  Pointer Data = nullptr;
  return memshift::mallocSystem(&Data, 8) == memshift::freeSystem(Data);
}

int main() {
  memshift::requireSystemMemory();
  return cycle<void *>() + cycle<const volatile int *>() + cycle<Opaque *>() +
         cycle<float (*)[2]>();
}
