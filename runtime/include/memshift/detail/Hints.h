//===- Hints.h - When a hint is safe to give --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_HINTS_H
#define MEMSHIFT_DETAIL_HINTS_H

#include "HintCalls.h"
#include "ManagedRanges.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// The most bytes worth a hint on the device: 0 if it takes no hints.
inline size_t hintCapacity(int Device) {
  // Each holds the answer plus 1, or 0 until it is known.
  constexpr int Remembered = 64;
  static size_t Answers[Remembered];
  if (Device < 0)
    return 0;
  size_t *const Slot = Device < Remembered ? &Answers[Device] : nullptr;
  if (const size_t Known = Slot ? loadAcquire(Slot) : 0)
    return Known - 1;
  size_t Bytes = 0;
  if (queryCapacity(Device, Bytes) && Slot)
    storeRelease(Slot, Bytes + 1);
  return Bytes;
}

/// Both ends are tested, since a stale record can outreach the allocation.
inline bool takesHint(Range Addresses, int Device) {
  return Addresses.bytes() <= hintCapacity(Device) &&
         isManaged(Addresses.Begin) && isManaged(Addresses.End - 1);
}

/// Makes calls whose failure the program must not see. An error that it has
/// yet to read could not be put back, so none are made while there is one.
template <class Function> void quietly(Function Calls) {
  const ErrnoGuard KeptErrno;
  if (isErrorPending())
    return;
  if (const RelaxedCapture Relaxed{})
    Calls();
  (void)MEMSHIFT_API(GetLastError)();
}

inline bool deviceTakesHints() {
  bool Takes = false;
  quietly([&] { Takes = hintCapacity(activeDevice()) != 0; });
  return Takes;
}

inline void hintDeviceUse(Range Addresses, Stream Given, bool IsOnce) {
  if (Addresses.isEmpty())
    return;
  quietly([&] {
    Stream Queue = canonicalStream(Given);
    if (mayBeCaptured(Queue))
      return;
    const int Device = deviceOfStream(Queue);
    if ((!IsOnce || noteSent(Addresses, Device)) &&
        takesHint(Addresses, Device))
      enqueuePrefetch(Addresses, Device, Queue);
  });
}

/// Any stream of the program's could be behind a kernel that waits for the
/// host. One that was kept for the next call would dangle after a device reset.
inline void hintHostUse(Range Addresses) {
  if (Addresses.isEmpty())
    return;
  quietly([&] {
    Stream Own = nullptr;
    if (!takesHint(Addresses, activeDevice()) ||
        MEMSHIFT_API(StreamCreateWithFlags)(
            &Own, MEMSHIFT_API(StreamNonBlocking)) != Succeeded)
      return;
    enqueuePrefetch(Addresses, HostAsDevice, Own);
    (void)waitForStream(Own);
    (void)MEMSHIFT_API(StreamDestroy)(Own);
  });
}

/// AccessedBy is said of the host, and all else of the current device.
inline void hintPolicy(Range Addresses, Advice Kind) {
  if (Addresses.isEmpty())
    return;
  quietly([&] {
    const int Device = activeDevice();
    const bool NamesHost = Kind == MEMSHIFT_NATIVE(MemAdviseSetAccessedBy);
    if (takesHint(Addresses, Device))
      giveAdvice(Addresses, Kind, NamesHost ? HostAsDevice : Device);
  });
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_HINTS_H
