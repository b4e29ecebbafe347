//===- Vendor.h - Calls into CUDA or HIP ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Nothing below the public functions depends on what stream 0 means in the
// including file: the legacy and the per-thread stream are always named.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_VENDOR_H
#define MEMSHIFT_DETAIL_VENDOR_H

#include "Strided.h"
#include "VendorTypes.h"

/// Returns the status of a call that failed.
#define MEMSHIFT_TRY(Call)                                                     \
  do {                                                                         \
    const MemshiftStatus Outcome = (Call);                                     \
    if (Outcome != MEMSHIFT_API(Success))                                      \
      return Outcome;                                                          \
  } while (false)

// HIP before 6.2 has no name for the legacy stream but 0, so the calls that
// take a stream must be the ones that have not been renamed.
#ifdef __HIP_STREAM_PER_THREAD
#pragma push_macro("__HIP_API_SPT")
#undef __HIP_API_SPT
#define __HIP_API_SPT(Name) Name
extern "C" {
hipError_t hipMemcpyAsync(void *, const void *, size_t, hipMemcpyKind,
                          hipStream_t);
hipError_t hipMemsetAsync(void *, int, size_t, hipStream_t);
hipError_t hipMemcpy2DAsync(void *, size_t, const void *, size_t, size_t,
                            size_t, hipMemcpyKind, hipStream_t);
hipError_t hipMemset2DAsync(void *, size_t, int, size_t, size_t, hipStream_t);
hipError_t hipEventRecord(hipEvent_t, hipStream_t);
hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus *);
hipError_t hipStreamSynchronize(hipStream_t);
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned);
}
#endif

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline Stream legacyStream() {
#ifdef MEMSHIFT_AMD
  return nullptr;
#else
  return cudaStreamLegacy;
#endif
}

/// Gives the legacy stream one spelling. Both vendors call it 0 or 1.
inline Stream canonicalStream(Stream Queue) {
  return addressOf(Queue) <= 1 ? legacyStream() : Queue;
}

inline Status enqueueCopy(void *To, const void *From, size_t Bytes,
                          Stream Queue) {
  return MEMSHIFT_API(MemcpyAsync)(To, From, Bytes, MEMSHIFT_API(MemcpyDefault),
                                   Queue);
}

inline Status enqueueFill(void *To, int Byte, size_t Bytes, Stream Queue) {
  return MEMSHIFT_API(MemsetAsync)(To, Byte, Bytes, Queue);
}

/// To and From are the first bytes of rows that lie as those of Shape do.
inline Status enqueueRowCopy(void *To, const void *From, const Strided &Shape,
                             Stream Queue) {
  if (Shape.RowCount == 1)
    return enqueueCopy(To, From, Shape.bytes(), Queue);
  const auto Distance = static_cast<size_t>(Shape.RowPitch);
  return MEMSHIFT_API(Memcpy2DAsync)(
      To, Distance, From, Distance, static_cast<size_t>(Shape.RowBytes),
      static_cast<size_t>(Shape.RowCount), MEMSHIFT_API(MemcpyDefault), Queue);
}

inline Status enqueueRowFill(void *To, int Byte, const Strided &Shape,
                             Stream Queue) {
  return MEMSHIFT_API(Memset2DAsync)(To, static_cast<size_t>(Shape.RowPitch),
                                     Byte, static_cast<size_t>(Shape.RowBytes),
                                     static_cast<size_t>(Shape.RowCount),
                                     Queue);
}

inline Status enqueueWait(Event Marker, Stream Queue) {
  return MEMSHIFT_API(StreamWaitEvent)(Queue, Marker, 0);
}

/// Creates the event on its first use.
inline Status enqueueEvent(Event &Marker, Stream Queue) {
  if (!Marker)
    MEMSHIFT_TRY(MEMSHIFT_API(EventCreateWithFlags)(
        &Marker, MEMSHIFT_API(EventDisableTiming)));
  return MEMSHIFT_API(EventRecord)(Marker, Queue);
}

inline Status waitForStream(Stream Queue) {
  return MEMSHIFT_API(StreamSynchronize)(Queue);
}

/// Also true of the legacy stream while a blocking stream is being captured:
/// the query then fails, and sets the last error, but spoils nothing.
inline bool mayBeCaptured(Stream Queue) {
  auto Capture = MEMSHIFT_NATIVE(StreamCaptureStatusNone);
  return MEMSHIFT_NATIVE(StreamIsCapturing)(Queue, &Capture) !=
             MEMSHIFT_NATIVE(Success) ||
         Capture != MEMSHIFT_NATIVE(StreamCaptureStatusNone);
}

inline void require(Status Result, const char *Action) {
  if (Result != Succeeded)
    abortWith(Action, MEMSHIFT_API(GetErrorString)(Result));
}

inline void exitOnFailure(Status Result, const char *FileName, int LineNumber) {
  if (Result == Succeeded)
    return;
  os::printToFile(os::standardError(), "%s:%d: error: %s\n", FileName,
                  LineNumber, MEMSHIFT_API(GetErrorString)(Result));
  os::exitProcess(1);
}

inline bool isErrorPending() {
  return MEMSHIFT_API(PeekAtLastError)() != Succeeded;
}

/// Makes calls that the runtime can do without, and says whether they worked.
/// An error that the user has yet to read could not be put back after a
/// failure, so nothing is tried while there is one.
template <class Function> bool attempt(Function Calls) {
  if (isErrorPending())
    return false;
  if (Calls() == Succeeded)
    return true;
  (void)MEMSHIFT_API(GetLastError)();
  return false;
}

/// The last error belongs to a thread, so calls on another leave it as it is.
/// Without a thread to be had, this one makes them.
template <class Function> Status onHelperThread(Function Calls) {
  struct HelperTask {
    Function &Body;
    Status Result;
    static void *perform(void *Self) {
      static_cast<HelperTask *>(Self)->Result =
          static_cast<HelperTask *>(Self)->Body();
      return nullptr;
    }
  } Task = {Calls, Succeeded};
  os::Thread Helper;
  if (!os::startThread(Helper, HelperTask::perform, &Task))
    return Calls();
  os::joinThread(Helper);
  return Task.Result;
}

/// Makes calls at a place where the original program made none. Before HIP 7 a
/// call that succeeds also replaces the last error.
template <class Function> Status keepingLastError(Function Calls) {
#if defined(MEMSHIFT_AMD) && HIP_VERSION_MAJOR < 7
  if (isErrorPending())
    return onHelperThread(Calls);
#endif
  return Calls();
}

// Only a failing call sets the last error, so these two make one.

inline Status raiseInvalidValue() { return MEMSHIFT_API(Malloc)(nullptr, 1); }

inline Status raiseOutOfMemory() {
  void *Never = nullptr;
  return MEMSHIFT_API(Malloc)(&Never, MaxSize / 2);
}

/// Whether memory that the runtime does not track is pageable or pinned.
inline bool isHostMemory(const void *Pointer) {
#ifdef MEMSHIFT_AMD
  // Before HIP 6, pageable memory is an error.
  const bool WasPending = isErrorPending();
  hipPointerAttribute_t Facts;
  if (hipPointerGetAttributes(&Facts, Pointer) != Succeeded) {
    if (!WasPending)
      (void)hipGetLastError();
    return true;
  }
#if HIP_VERSION_MAJOR < 6
  return Facts.memoryType == hipMemoryTypeHost;
#else
  return Facts.type == hipMemoryTypeHost ||
         Facts.type == hipMemoryTypeUnregistered;
#endif
#else
  cudaPointerAttributes Facts;
  return cudaPointerGetAttributes(&Facts, Pointer) == cudaSuccess &&
         (Facts.type == cudaMemoryTypeHost ||
          Facts.type == cudaMemoryTypeUnregistered);
#endif
}

/// A device reset undoes a registration without telling the runtime.
inline Status unregisterIfRegistered(void *Pointer) {
#ifndef MEMSHIFT_AMD
  cudaPointerAttributes Facts;
  if (cudaPointerGetAttributes(&Facts, Pointer) == cudaSuccess &&
      Facts.type == cudaMemoryTypeUnregistered)
    return Succeeded;
#endif
  return MEMSHIFT_API(HostUnregister)(Pointer);
}

/// The capture that a stream is part of. Recorded is null if there is none.
struct Capture {
  Graph Recorded;
  unsigned long long Serial;
};

inline Capture captureOf(Stream Queue) {
  Capture Found = {nullptr, 0};
  if (Queue == legacyStream() || Queue == unknownStream())
    return Found;
  auto State = MEMSHIFT_NATIVE(StreamCaptureStatusNone);
  // If the stream is unusable, the program's own call fails in the same way.
  if (MEMSHIFT_NATIVE(StreamIsCapturing)(Queue, &State) !=
          MEMSHIFT_NATIVE(Success) ||
      State == MEMSHIFT_NATIVE(StreamCaptureStatusNone))
    return Found;
#ifdef MEMSHIFT_AMD
  (void)hipStreamGetCaptureInfo_v2(Queue, &State, &Found.Serial,
                                   &Found.Recorded);
#elif CUDART_VERSION < 12000
  (void)cudaStreamGetCaptureInfo_v2(Queue, &State, &Found.Serial,
                                    &Found.Recorded);
#else
  (void)cudaStreamGetCaptureInfo(Queue, &State, &Found.Serial, &Found.Recorded);
#endif
  // A capture that has been spoiled has no graph, and will never run.
  if (!Found.Recorded)
    Found.Recorded = reinterpret_cast<Graph>(MaxAddress);
  return Found;
}

/// In the default mode, a capture in any thread is spoiled by calls that have
/// nothing to do with its streams. Until the end of the scope, it is not.
class RelaxedCapture {
public:
  RelaxedCapture() : Exchanged(exchangeMode()) {}
  ~RelaxedCapture() {
    if (Exchanged)
      exchangeMode();
  }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;

  explicit operator bool() const { return Exchanged; }

private:
  bool exchangeMode() {
    return MEMSHIFT_NATIVE(ThreadExchangeStreamCaptureMode)(&Other) ==
           MEMSHIFT_NATIVE(Success);
  }

  CaptureMode Other = MEMSHIFT_NATIVE(StreamCaptureModeRelaxed);
  bool Exchanged;
};

/// Makes calls that disturb neither the last error nor a capture.
template <class Function> Status preservingErrorAndCapture(Function Calls) {
  return keepingLastError([&]() -> Status {
    const RelaxedCapture Relaxed;
    return Calls();
  });
}

/// Makes a device current until the end of the scope. If that fails, so do the
/// calls in the scope, which report it.
class DeviceScope {
public:
  explicit DeviceScope(int Device) {
    Switched = MEMSHIFT_API(GetDevice)(&Previous) == Succeeded &&
               Previous != Device &&
               MEMSHIFT_API(SetDevice)(Device) == Succeeded;
  }
  ~DeviceScope() {
    if (Switched)
      (void)MEMSHIFT_API(SetDevice)(Previous);
  }
  DeviceScope(const DeviceScope &) = delete;
  DeviceScope &operator=(const DeviceScope &) = delete;

private:
  int Previous = 0;
  bool Switched;
};

/// Whether any thread is capturing a blocking stream of the current device. Any
/// use of the legacy stream would spoil that capture.
inline bool isLegacyStreamBarred() {
  auto Answer = MEMSHIFT_NATIVE(Success);
  const auto Ask = [&]() -> Status {
    auto State = MEMSHIFT_NATIVE(StreamCaptureStatusNone);
    Answer = MEMSHIFT_NATIVE(StreamIsCapturing)(legacyStream(), &State);
    return MEMSHIFT_STATUS(Answer);
  };
  int Device = 0;
  if (!isErrorPending())
    attempt(Ask);
  else if (MEMSHIFT_API(GetDevice)(&Device) == Succeeded)
    (void)onHelperThread([&]() -> Status {
      MEMSHIFT_TRY(MEMSHIFT_API(SetDevice)(Device));
      return Ask();
    });
  return Answer == MEMSHIFT_NATIVE(ErrorStreamCaptureImplicit);
}

/// Waits for the current device as cudaFree does, which a capture allows.
inline Status waitByFreeing() {
  const RelaxedCapture Relaxed;
  void *Memory = nullptr;
  MEMSHIFT_TRY(MEMSHIFT_API(Malloc)(&Memory, 1));
  return MEMSHIFT_API(Free)(Memory);
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#ifdef __HIP_STREAM_PER_THREAD
#pragma pop_macro("__HIP_API_SPT")
#endif

#endif // MEMSHIFT_DETAIL_VENDOR_H
