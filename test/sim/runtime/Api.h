//===- Api.h - The frame around every runtime call --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// CUDA and HIP agree on most signatures and constants, so most calls are
/// defined once, with no vendor header. The rest are in Glue.cpp, which is
/// compiled with each program: for its sake this file includes next to nothing.
///
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_RUNTIME_API_H
#define MEMSHIFT_SIM_RUNTIME_API_H

#include <cstddef>

namespace memshift::sim {

/// The vendors' error codes.
enum Status : short {
  Success = 0,
  InvalidValue = 1,
  MemoryAllocation = 2,
  InitializationError = 3,
  InvalidConfiguration = 9,
  InvalidPitchValue = 12,
  InvalidSymbol = 13,
  InvalidMemcpyDirection = 21,
  InvalidDeviceFunction = 98,
  InvalidDevice = 101,
  InvalidResourceHandle = 400,
  IllegalState = 401,
  NotReady = 600,
  IllegalAddress = 700,
  PeerAccessAlreadyEnabled = 704,
  PeerAccessNotEnabled = 705,
  HostMemoryAlreadyRegistered = 712,
  HostMemoryNotRegistered = 713,
  CooperativeLaunchTooLarge = 720,
  StreamCaptureUnsupported = 900,
  StreamCaptureInvalidated = 901,
  StreamCaptureMerge = 902,
  StreamCaptureUnmatched = 903,
  StreamCaptureUnjoined = 904,
  StreamCaptureIsolation = 905,
  StreamCaptureImplicit = 906,
  CapturedEvent = 907,
  Unknown = 999
};

struct Dim3 {
  unsigned X, Y, Z;
};

struct Extent {
  /// In bytes.
  std::size_t Width;
  std::size_t Rows;
  std::size_t Slices;
};

struct PitchedPointer {
  void *Pointer;
  std::size_t Pitch;
  std::size_t Width;
  std::size_t Rows;
};

inline constexpr int MaxDevices = 8;
inline constexpr int HostDevice = -1;
inline constexpr int Multiprocessors = 2;
inline constexpr int MaxBlockThreads = 1024;
inline constexpr int MultiprocessorThreads = 2048;
inline constexpr int MultiprocessorBlocks = 32;
inline constexpr int DefaultSharedBytes = 48 << 10;
inline constexpr int MaxSharedBytes = 163 << 10;
inline constexpr int PitchAlignment = 512;
inline constexpr int MaxPitch = 0x7fffffff;

struct Settings {
  int Devices;
  std::size_t DeviceBytes;
  bool ConcurrentManaged;
  bool ManagedWaits;
  bool StrayWrites;
  bool PageableAccess;
};
const Settings &settings();

struct Counters {
  std::size_t BytesCopied;
  std::size_t BytesBetweenDevices;
  std::size_t Copies;
  std::size_t PagesFaultedToDevice;
  std::size_t PagesFaultedToHost;
  std::size_t Prefetches;
  std::size_t BytesPrefetched;
  std::size_t ManagedAllocations;
  std::size_t HostPagesTouchedByKernels;
  std::size_t InjectedFailures;
};
Counters &counters();

/// Ends the program with a message.
[[noreturn, gnu::format(printf, 1, 2)]] void fatal(const char *Format, ...);

/// The error of a kernel that failed. Until a reset, no more work runs and
/// calls give this.
Status stickyError();
void setStickyError(Status Error);
/// Whether MEMSHIFT_SIM_FAIL names this call of Name.
bool isPlannedToFail(const char *Name);

/// The calling thread's device.
int &currentDevice();
inline bool isDevice(int Device) {
  return Device >= 0 && Device < settings().Devices;
}

/// What the null stream means.
enum class DefaultStream : bool { Legacy, PerThread };

/// One call of the API. Calls exclude each other, and stream work runs inside
/// whichever call has to wait for it.
class Call {
public:
  Call(const char *Name, DefaultStream Default);
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;
  ~Call();

  template <typename Body> int run(Body Implementation) {
    Status Result = refusal();
    return record(Result ? Result : Implementation());
  }

  static const Call &current();
  bool isHip() const { return Name[0] == 'h'; }

  const char *const Name;
  const DefaultStream Default;

private:
  /// Why the call fails before it does anything, if it does.
  Status refusal() const;
  int record(Status Result) const;
};

enum class MemoryType : char { Pageable, Host, Device, Managed };
struct PointerInfo {
  MemoryType Type;
  int Device;
};
PointerInfo describePointer(const void *Pointer);
Status prefetch(const void *Pointer, std::size_t Bytes, int Device,
                void *StreamHandle);
Status advise(const void *Pointer, std::size_t Bytes, int Advice, int Device);

struct LaunchShape {
  Dim3 Grid;
  Dim3 Block;
  std::size_t SharedBytes;
};
Status launch(const void *Stub, LaunchShape Shape, void **Arguments,
              void *StreamHandle, bool Cooperative = false);

/// Where a new node goes in a graph.
struct NodePlace {
  void *Handle;
  void *Graph;
  const void *Dependencies;
  std::size_t DependencyCount;
};
Status addKernelNode(NodePlace Place, const void *Stub, LaunchShape Shape,
                     void **Arguments);
Status addFillNode(NodePlace Place, void *Target, std::size_t Pitch,
                   unsigned Value, unsigned ElementBytes, std::size_t Width,
                   std::size_t Rows);

} // namespace memshift::sim

// Parameter and argument lists come with their own parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define SIM_ENTRY(Symbol, Name, Default, Function, Parameters, Arguments)      \
  extern "C" int Symbol Parameters {                                           \
    return Call(Name, DefaultStream::Default).run([&] {                        \
      return Function Arguments;                                               \
    });                                                                        \
  }

/// Begins the definition of `cudaName` and `hipName`.
#define SIM_API(Name, Parameters, Arguments)                                   \
  static Status do##Name Parameters;                                           \
  SIM_ENTRY(cuda##Name, "cuda" #Name, Legacy, do##Name, Parameters, Arguments) \
  SIM_ENTRY(hip##Name, "hip" #Name, Legacy, do##Name, Parameters, Arguments)   \
  static Status do##Name Parameters

/// The same for a call that is renamed under `--default-stream per-thread`.
#define SIM_STREAM_API(Name, Parameters, Arguments)                            \
  static Status do##Name Parameters;                                           \
  SIM_ENTRY(cuda##Name##_ptds, "cuda" #Name, PerThread, do##Name, Parameters,  \
            Arguments)                                                         \
  SIM_ENTRY(cuda##Name##_ptsz, "cuda" #Name, PerThread, do##Name, Parameters,  \
            Arguments)                                                         \
  SIM_ENTRY(hip##Name##_spt, "hip" #Name, PerThread, do##Name, Parameters,     \
            Arguments)                                                         \
  SIM_API(Name, Parameters, Arguments)
// NOLINTEND(bugprone-macro-parentheses)

#endif // MEMSHIFT_SIM_RUNTIME_API_H
