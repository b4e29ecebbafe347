//===- StreamApi.cpp - Calls on streams and events ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Memory.h"
#include "Streams.h"

#include <algorithm>
#include <chrono>

namespace memshift::sim {

using Clock = std::chrono::steady_clock;

namespace {
struct Event {
  int Device = 0;
  unsigned Flags = 0;
  TaskRef Recorded;
  Clock::time_point Time;
  /// Set instead of `Recorded` by a stream that is being captured.
  std::shared_ptr<Capture> Captured;
  std::vector<const Node *> Frontier;
};
} // namespace

constexpr unsigned DisableTimingFlag = 2;

static Event &getEvent(void *Handle) {
  return Handles<Event>::get(Handle, "event");
}

void resetDeviceStreams(int Device) {
  auto OnDevice = [&](const auto *Object) { return Object->Device == Device; };
  std::erase_if(Handles<Stream>::live(), OnDevice);
  std::erase_if(Handles<Event>::live(), OnDevice);
}

SIM_API(StreamCreateWithPriority, (void **Handle, unsigned Flags, int Priority),
        (Handle, Flags, Priority)) {
  if (!Handle || Flags > NonBlockingFlag)
    return InvalidValue;
  *Handle = &(Handles<Stream>::create() = {currentDevice(), Flags, Priority});
  return Success;
}

SIM_API(StreamCreateWithFlags, (void **Handle, unsigned Flags),
        (Handle, Flags)) {
  return doStreamCreateWithPriority(Handle, Flags, 0);
}

SIM_API(StreamCreate, (void **Handle), (Handle)) {
  return doStreamCreateWithFlags(Handle, 0);
}

SIM_API(StreamDestroy, (void *Handle), (Handle)) {
  if (&getStream(Handle) != Handle)
    return InvalidResourceHandle;
  Handles<Stream>::live().erase(static_cast<Stream *>(Handle));
  return Success;
}

SIM_STREAM_API(StreamGetFlags, (void *Handle, unsigned *Flags),
               (Handle, Flags)) {
  *Flags = getStream(Handle).Flags;
  return Success;
}

SIM_STREAM_API(StreamGetPriority, (void *Handle, int *Priority),
               (Handle, Priority)) {
  *Priority = getStream(Handle).Priority;
  return Success;
}

SIM_STREAM_API(StreamGetDevice, (void *Handle, int *Device), (Handle, Device)) {
  *Device = getStream(Handle).Device;
  return Success;
}

extern "C" int hipGetStreamDeviceId(void *Handle) {
  Call Entered("hipGetStreamDeviceId", DefaultStream::Legacy);
  return getStream(Handle).Device;
}

SIM_STREAM_API(StreamGetId, (void *Handle, unsigned long long *Id),
               (Handle, Id)) {
  *Id = reinterpret_cast<std::uintptr_t>(&getStream(Handle));
  return Success;
}

SIM_STREAM_API(StreamSynchronize, (void *Handle), (Handle)) {
  if (Status Error = checkNoStrictCapture())
    return Error;
  return synchronize(getStream(Handle));
}

SIM_STREAM_API(StreamQuery, (void *Handle), (Handle)) {
  Stream &S = getStream(Handle);
  if (S.Capturing)
    return synchronize(S);
  if (Status Error = checkNoStrictCapture())
    return Error;
  return query(S.Last);
}

SIM_STREAM_API(LaunchHostFunc,
               (void *Handle, void (*Function)(void *), void *Data),
               (Handle, Function, Data)) {
  return submit(getStream(Handle), hostCallback([=] { Function(Data); }));
}

SIM_STREAM_API(StreamAddCallback,
               (void *Handle, void (*Function)(void *, int, void *), void *Data,
                unsigned Flags),
               (Handle, Function, Data, Flags)) {
  if (Flags)
    return InvalidValue;
  Stream &S = getStream(Handle);
  if (S.Capturing)
    return synchronize(S);
  return submit(S, hostCallback([=] { Function(Handle, Success, Data); }));
}

SIM_STREAM_API(StreamAttachMemAsync,
               (void *Handle, void *Pointer, std::size_t Bytes, unsigned Flags),
               (Handle, Pointer, Bytes, Flags)) {
  constexpr unsigned AttachGlobal = 1;
  Region *R = findRegion(Pointer);
  if (!R || R->Kind != RegionKind::Managed || (Bytes && Bytes != R->Size))
    return InvalidValue;
  R->Attached = Flags != AttachGlobal;
  return submit(getStream(Handle), {});
}

SIM_API(EventCreateWithFlags, (void **Handle, unsigned Flags),
        (Handle, Flags)) {
  if (!Handle)
    return InvalidValue;
  *Handle = &(Handles<Event>::create() = {currentDevice(), Flags});
  return Success;
}

SIM_API(EventCreate, (void **Handle), (Handle)) {
  return doEventCreateWithFlags(Handle, 0);
}

SIM_API(EventDestroy, (void *Handle), (Handle)) {
  if (!Handle)
    return InvalidResourceHandle;
  Handles<Event>::live().erase(&getEvent(Handle));
  return Success;
}

SIM_STREAM_API(EventRecord, (void *Handle, void *StreamHandle),
               (Handle, StreamHandle)) {
  Event &E = getEvent(Handle);
  Stream &S = getStream(StreamHandle);
  if (E.Device != S.Device)
    return InvalidResourceHandle;
  E.Captured = S.Capturing;
  E.Frontier = S.Frontier;
  if (S.Capturing)
    return checkUsable(S);
  if (Status Error = submit(S, {[&E] { E.Time = Clock::now(); }}))
    return Error;
  E.Recorded = S.Last;
  return Success;
}

SIM_STREAM_API(EventRecordWithFlags,
               (void *Handle, void *StreamHandle, unsigned Flags),
               (Handle, StreamHandle, Flags)) {
  if (Flags)
    fatal("the simulator lacks external event nodes");
  return doEventRecord(Handle, StreamHandle);
}

SIM_STREAM_API(StreamWaitEvent, (void *Handle, void *EventHandle),
               (Handle, EventHandle)) {
  Stream &S = getStream(Handle);
  Event &E = getEvent(EventHandle);
  if (!E.Captured) {
    if (S.Capturing && E.Recorded) {
      S.Capturing->Spoiled = true;
      return StreamCaptureIsolation;
    }
    return submit(S, {}, {E.Recorded});
  }
  if (E.Captured->Ended)
    return InvalidValue;
  if (S.IsLegacy || (S.Capturing && S.Capturing != E.Captured)) {
    E.Captured->Spoiled = true;
    return S.IsLegacy ? StreamCaptureImplicit : StreamCaptureMerge;
  }
  if (!S.Capturing) {
    S.Capturing = E.Captured;
    S.Capturing->Members.push_back(&S);
  }
  S.Frontier.insert(S.Frontier.end(), E.Frontier.begin(), E.Frontier.end());
  return Success;
}

static Status checkNotCaptured(const Event &E) {
  if (!E.Captured)
    return checkNoStrictCapture();
  E.Captured->Spoiled = true;
  return CapturedEvent;
}

SIM_API(EventSynchronize, (void *Handle), (Handle)) {
  Event &E = getEvent(Handle);
  if (Status Error = checkNotCaptured(E))
    return Error;
  complete(E.Recorded);
  return Success;
}

SIM_API(EventQuery, (void *Handle), (Handle)) {
  Event &E = getEvent(Handle);
  if (Status Error = checkNotCaptured(E))
    return Error;
  return query(E.Recorded);
}

SIM_API(EventElapsedTime, (float *Milliseconds, void *Start, void *Stop),
        (Milliseconds, Start, Stop)) {
  const Event &From = getEvent(Start);
  const Event &To = getEvent(Stop);
  if (!From.Recorded || !To.Recorded ||
      ((From.Flags | To.Flags) & DisableTimingFlag))
    return InvalidResourceHandle;
  if (!To.Recorded->Done)
    return NotReady;
  complete(From.Recorded);
  std::chrono::duration<float, std::milli> Elapsed = To.Time - From.Time;
  // Programs divide by it.
  *Milliseconds = std::max(Elapsed.count(), 0.001F);
  return Success;
}
// NOLINTNEXTLINE(readability-identifier-naming): the name in CUDA 12.
SIM_ENTRY(cudaEventElapsedTime_v2, "cudaEventElapsedTime", Legacy,
          doEventElapsedTime, (float *Milliseconds, void *Start, void *Stop),
          (Milliseconds, Start, Stop))

} // namespace memshift::sim
