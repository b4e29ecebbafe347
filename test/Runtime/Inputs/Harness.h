// What the runtime's tests share. They check themselves, so they also run on a
// GPU, and they build as CUDA or as HIP.

#ifndef MEMSHIFT_TEST_RUNTIME_HARNESS_H
#define MEMSHIFT_TEST_RUNTIME_HARNESS_H

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(Name) hip##Name
#else
#define GPU(Name) cuda##Name
#endif

#include <memshift/runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

using Stream = GPU(Stream_t);

inline void expect(bool Holds, const char *Text, const char *File, int Line) {
  if (Holds)
    return;
  std::printf("%s:%d: not true: %s\n", File, Line, Text);
  std::exit(1);
}

#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define OK(...) memshift::check((__VA_ARGS__))

/// To[I] += Amount, with any grid.
static __global__ void add(int *To, int Count, int Amount) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count;
       I += gridDim.x * blockDim.x)
    To[I] += Amount;
}

/// To[I] += From[I], with any grid.
static __global__ void addFrom(int *To, const int *From, int Count) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Count;
       I += gridDim.x * blockDim.x)
    To[I] += From[I];
}

inline int *tracked(int Count) {
  int *Made = nullptr;
  OK(memshift::allocate(&Made, Count * sizeof(int)));
  return Made;
}

/// A buffer of Value that only the device holds.
inline int *computed(int Count, int Value) {
  int *Made = tracked(Count);
  add<<<2, 32>>>(memshift::inout(Made), Count, Value);
  return Made;
}

/// A buffer of Value that only the host holds.
inline int *written(int Count, int Value) {
  int *Made = memshift::hostWrite(tracked(Count));
  for (int I = 0; I < Count; ++I)
    Made[I] = Value;
  return Made;
}

inline void accumulate(int *To, const int *From, int Count,
                       Stream Queue = nullptr) {
  addFrom<<<2, 32, 0, Queue>>>(memshift::inout(To, Queue),
                               memshift::in(From, Queue), Count);
}

/// Reads the elements on the host.
inline bool allAre(const int *Values, int Count, int Wanted) {
  memshift::hostRead(Values, Count);
  for (int I = 0; I < Count; ++I)
    if (Values[I] != Wanted)
      return false;
  return true;
}

inline Stream nonBlockingStream() {
  Stream Made = nullptr;
  OK(GPU(StreamCreateWithFlags)(&Made, GPU(StreamNonBlocking)));
  return Made;
}

inline int deviceCount() {
  int Count = 0;
  OK(GPU(GetDeviceCount)(&Count));
  return Count;
}

inline int *pinned(int Count) {
  void *Made = nullptr;
#ifdef __HIP__
  OK(hipHostMalloc(&Made, Count * sizeof(int), hipHostMallocPortable));
#else
  OK(cudaHostAlloc(&Made, Count * sizeof(int), cudaHostAllocPortable));
#endif
  return static_cast<int *>(Made);
}

struct Scenario {
  const char *Name;
  void (*Run)();
};

#define SCENARIO(Function)                                                     \
  Scenario { #Function, Function }

/// Runs the scenario that the first argument names, or all of them.
inline int runScenarios(int Argc, char **Argv,
                        std::initializer_list<Scenario> All) {
  int Ran = 0;
  for (const Scenario &Each : All) {
    if (Argc > 1 && std::strcmp(Argv[1], Each.Name) != 0)
      continue;
    Each.Run();
    OK(GPU(GetLastError)());
    ++Ran;
  }
  std::printf("passed %d\n", Ran);
  return Ran == 0;
}

#endif // MEMSHIFT_TEST_RUNTIME_HARNESS_H
