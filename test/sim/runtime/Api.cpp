//===- Api.cpp - Settings, counters and errors ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api.h"
#include "Streams.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <string_view>
#include <unistd.h>
#include <utility>
#include <vector>

namespace memshift::sim {

static thread_local Status LastError = Success;
static std::atomic<Status> StickyError = Success;
static thread_local const Call *CurrentCall = nullptr;

void fatal(const char *Format, ...) {
  std::fflush(stdout);
  std::fputs("memshift-sim: error: ", stderr);
  va_list Arguments;
  va_start(Arguments, Format);
  std::vfprintf(stderr, Format, Arguments);
  va_end(Arguments);
  std::fputc('\n', stderr);
  // The status of abort(), without its core file.
  _exit(134);
}

static long numberFromEnvironment(const char *Name, long Default, long Least,
                                  long Most) {
  const char *Text = std::getenv(Name);
  if (!Text || !*Text)
    return Default;
  char *End = nullptr;
  long Value = std::strtol(Text, &End, 10);
  if (*End || Value < Least || Value > Most)
    fatal("%s must be a number from %ld to %ld", Name, Least, Most);
  return Value;
}

const Settings &settings() {
  static const Settings Chosen{
      static_cast<int>(
          numberFromEnvironment("MEMSHIFT_SIM_DEVICES", 1, 1, MaxDevices)),
      static_cast<std::size_t>(numberFromEnvironment(
          "MEMSHIFT_SIM_DEVICE_BYTES", 16L << 30, 1, 128L << 30)),
      numberFromEnvironment("MEMSHIFT_SIM_CONCURRENT_MANAGED", 1, 0, 1) != 0,
      numberFromEnvironment("MEMSHIFT_SIM_MANAGED_WAITS", 1, 0, 1) != 0,
      numberFromEnvironment("MEMSHIFT_SIM_STRAY_WRITES", 0, 0, 1) != 0,
      numberFromEnvironment("MEMSHIFT_SIM_PAGEABLE", 0, 0, 1) != 0};
  return Chosen;
}

Counters &counters() {
  static Counters Counted;
  return Counted;
}

/// Runs after the program's own static destructors, whose calls count too.
[[gnu::destructor(101)]] static void writeCounters() {
  const char *Path = std::getenv("MEMSHIFT_SIM_STATS");
  if (!Path || !*Path)
    return;
  std::FILE *File = std::fopen(Path, "w");
  if (!File)
    fatal("cannot write MEMSHIFT_SIM_STATS to '%s'", Path);
  const Counters &C = counters();
  std::fprintf(File,
               "{\n  \"bytes_copied\": %zu,\n  \"copies\": %zu,\n"
               "  \"pages_faulted_to_device\": %zu,\n"
               "  \"pages_faulted_to_host\": %zu,\n  \"prefetches\": %zu,\n"
               "  \"bytes_prefetched\": %zu,\n"
               "  \"managed_allocations\": %zu,\n"
               "  \"host_pages_touched_by_kernels\": %zu,\n"
               "  \"bytes_between_devices\": %zu,\n"
               "  \"injected_failures\": %zu\n}\n",
               C.BytesCopied, C.Copies, C.PagesFaultedToDevice,
               C.PagesFaultedToHost, C.Prefetches, C.BytesPrefetched,
               C.ManagedAllocations, C.HostPagesTouchedByKernels,
               C.BytesBetweenDevices, C.InjectedFailures);
  std::fclose(File);
}

int &currentDevice() {
  static thread_local int Device = 0;
  return Device;
}

Call::Call(const char *Name, DefaultStream Default)
    : Name(Name), Default(Default) {
  if (isInHostCallback())
    fatal("a host callback called %s", Name);
  lockRuntime();
  CurrentCall = this;
}

Call::~Call() {
  CurrentCall = nullptr;
  unlockRuntime();
}

const Call &Call::current() { return *CurrentCall; }

namespace {
struct PlannedFailure {
  std::string Name;
  /// Which call fails, from 1; every call if 0.
  unsigned long Ordinal = 0;
  unsigned long Seen = 0;
};
} // namespace

static std::vector<PlannedFailure> readPlannedFailures() {
  const char *Text = std::getenv("MEMSHIFT_SIM_FAIL");
  std::istringstream List(Text ? Text : "");
  std::vector<PlannedFailure> Failures;
  for (std::string Item; std::getline(List, Item, ',');) {
    std::size_t Colon = Item.find(':');
    Failures.push_back({Item.substr(0, Colon)});
    if (Colon == std::string::npos)
      continue;
    char *End = nullptr;
    Failures.back().Ordinal = std::strtoul(&Item[Colon + 1], &End, 10);
    if (*End || !Failures.back().Ordinal)
      fatal("MEMSHIFT_SIM_FAIL must look like cudaMalloc or cudaMalloc:2");
  }
  return Failures;
}

bool isPlannedToFail(const char *Name) {
  static auto &Failures = *new auto(readPlannedFailures());
  bool Fails = false;
  for (PlannedFailure &Failure : Failures)
    Fails |= Failure.Name == Name &&
             (!Failure.Ordinal || ++Failure.Seen == Failure.Ordinal);
  counters().InjectedFailures += Fails;
  return Fails;
}

Status stickyError() { return StickyError; }
void setStickyError(Status Error) { StickyError = Error; }

/// Whether the call works after a kernel has failed.
static bool needsNoContext(std::string_view Name) {
  return Name.find("GetDevice") != std::string_view::npos ||
         Name.ends_with("SetDevice") || Name.ends_with("DeviceReset") ||
         Name.ends_with("ThreadExit") || Name.ends_with("DeviceGetAttribute");
}

Status Call::refusal() const {
  // The driver's state does not survive a fork.
  static const pid_t Owner = getpid();
  if (getpid() != Owner)
    return InitializationError;
  if (stickyError() && !needsNoContext(Name))
    return stickyError();
  if (!isPlannedToFail(Name))
    return Success;
  const std::string_view Called = Name;
  bool Allocates = Called.find("lloc") != std::string_view::npos ||
                   Called.ends_with("HostRegister");
  return Allocates ? MemoryAllocation : Unknown;
}

int Call::record(Status Result) const {
  // The kernel may have failed while this call waited for it.
  if (stickyError() && !needsNoContext(Name))
    Result = stickyError();
  // Before HIP 7, a call that succeeds wipes the last error.
  if (Result != NotReady && (Result != Success || isHip()))
    LastError = Result;
  return Result;
}

namespace {
struct ErrorText {
  Status Code;
  const char *CudaName;
  const char *HipName;
  const char *Message;
};
} // namespace

static ErrorText describeError(int Code) {
#define ERROR(Name, Text)                                                      \
  {                                                                            \
    Name, "cudaError" #Name, "hipError" #Name, Text                            \
  }
  static constexpr auto Texts = std::to_array<ErrorText>(
      {{Success, "cudaSuccess", "hipSuccess", "no error"},
       {MemoryAllocation, "cudaErrorMemoryAllocation", "hipErrorOutOfMemory",
        "out of memory"},
       ERROR(InvalidValue, "invalid argument"),
       ERROR(InitializationError, "initialization error"),
       ERROR(IllegalAddress, "an illegal memory access was encountered"),
       ERROR(InvalidConfiguration, "invalid configuration argument"),
       ERROR(InvalidPitchValue, "invalid pitch argument"),
       ERROR(InvalidSymbol, "invalid device symbol"),
       ERROR(InvalidMemcpyDirection, "invalid copy direction for memcpy"),
       ERROR(InvalidDeviceFunction, "invalid device function"),
       ERROR(InvalidDevice, "invalid device ordinal"),
       ERROR(InvalidResourceHandle, "invalid resource handle"),
       ERROR(IllegalState, "the operation is not allowed in this state"),
       ERROR(NotReady, "device not ready"),
       ERROR(PeerAccessAlreadyEnabled, "peer access is already enabled"),
       ERROR(PeerAccessNotEnabled, "peer access has not been enabled"),
       ERROR(HostMemoryAlreadyRegistered, "the memory is already mapped"),
       ERROR(HostMemoryNotRegistered, "the memory is not registered"),
       ERROR(CooperativeLaunchTooLarge,
             "too many blocks in cooperative launch"),
       ERROR(StreamCaptureUnsupported,
             "operation not permitted when stream is capturing"),
       ERROR(StreamCaptureInvalidated, "an earlier error spoiled the capture"),
       ERROR(StreamCaptureMerge, "operation would merge two captures"),
       ERROR(StreamCaptureUnmatched, "the capture began in another stream"),
       ERROR(StreamCaptureUnjoined, "capturing stream has unjoined work"),
       ERROR(StreamCaptureIsolation, "dependency on work that is not captured"),
       ERROR(StreamCaptureImplicit,
             "the legacy stream would depend on a capturing stream"),
       ERROR(CapturedEvent, "the event was recorded in a capturing stream"),
       ERROR(Unknown, "unknown error")});
#undef ERROR
  const auto *Found = std::ranges::find(Texts, Code, &ErrorText::Code);
  const char *Other = "unrecognized error code";
  return Found != Texts.end() ? *Found
                              : ErrorText{Unknown, Other, Other, Other};
}

extern "C" {
int cudaPeekAtLastError() { return stickyError() ? stickyError() : LastError; }
int hipPeekAtLastError() { return cudaPeekAtLastError(); }
int cudaGetLastError() {
  int Last = cudaPeekAtLastError();
  LastError = Success;
  return Last;
}
int hipGetLastError() { return cudaGetLastError(); }
const char *cudaGetErrorName(int Code) { return describeError(Code).CudaName; }
const char *hipGetErrorName(int Code) { return describeError(Code).HipName; }
const char *cudaGetErrorString(int Code) { return describeError(Code).Message; }
const char *hipGetErrorString(int Code) { return describeError(Code).Message; }
}

} // namespace memshift::sim
