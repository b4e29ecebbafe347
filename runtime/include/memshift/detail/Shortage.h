//===- Shortage.h - When device memory runs out -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_SHORTAGE_H
#define MEMSHIFT_DETAIL_SHORTAGE_H

#include "Globals.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

constexpr Status OutOfMemory = MEMSHIFT_API(ErrorMemoryAllocation);

/// See Eviction.h.
inline bool isMemoryShort() {
  return loadAcquire(&processState().IsMemoryShort) != 0;
}

/// Makes calls on the current device, Device. If they run out of memory, the
/// last error stays as it was.
template <class Function>
Status toleratingShortage(int Device, Function Calls) {
  if (isErrorPending())
    return onHelperThread([&]() -> Status {
      MEMSHIFT_TRY(MEMSHIFT_API(SetDevice)(Device));
      const RelaxedCapture Relaxed;
      return Calls();
    });
  const Status Result = Calls();
  if (Result == OutOfMemory)
    (void)MEMSHIFT_API(GetLastError)();
  return Result;
}

inline Status tryDeviceMalloc(int Device, void *&Memory, size_t Bytes) {
  const Status Result = toleratingShortage(
      Device, [&] { return MEMSHIFT_API(Malloc)(&Memory, Bytes); });
  if (Result == OutOfMemory) {
    storeRelease(&processState().IsMemoryShort, 1);
    invalidateLaunchCaches();
  }
  return Result;
}

/// Plain code cannot do without its device memory, where the original could.
inline Status exitIfFull(Status Result, const char *FileName, int LineNumber) {
  if (Result != OutOfMemory)
    return Result;
  os::printToFile(os::standardError(),
                  "%s:%d: error: out of device memory; for data that may not "
                  "fit, convert with 'memshift to-explicit --style=tracked'\n",
                  FileName, LineNumber);
  os::exitProcess(1);
}

/// Pinned memory that the current device can use in place of its own. Under
/// unified addressing it has one address.
inline Status allocateMapped(void *&Memory, size_t Bytes) {
#ifdef MEMSHIFT_HIP
  return hipHostMalloc(&Memory, Bytes, hipHostMallocMapped);
#else
  return cudaHostAlloc(&Memory, Bytes, cudaHostAllocMapped);
#endif
}

inline Status freeMapped(void *Memory) {
#ifdef MEMSHIFT_HIP
  return hipHostFree(Memory);
#else
  return cudaFreeHost(Memory);
#endif
}

/// Predicts when devices will next use an arena. Its clock counts the device
/// copies that are made. To evict the least recently used copy would miss on
/// every step of a sweep over more than fits.
struct UseHistory {
  enum : uint64_t { Never = ~uint64_t(0) };

  /// Zero before the first use.
  uint64_t LastUse;
  /// The longest of the recent gaps between uses.
  uint64_t Period;
  bool IsNextVictim;

  static uint64_t now() { return loadAcquire(&processState().Admissions) + 1; }

  void note() {
    const uint64_t Time = now();
    if (LastUse != 0 && LastUse != Time)
      Period = greater(Time - LastUse, Period - (Period + 3) / 4);
    LastUse = Time;
    IsNextVictim = false;
  }

  /// The time until the next use. One that is long overdue may never come.
  uint64_t distance() const {
    if (LastUse == 0)
      return Never;
    const uint64_t Age = now() - LastUse;
    return Age > 2 * Period ? Age : Period - lesser(Age, Period);
  }
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_SHORTAGE_H
