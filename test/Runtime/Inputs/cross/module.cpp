// A shared library that uses each header of the runtime. It includes no other,
// so it compiles for a target whose C library is not at hand. Device memory is
// that of Mock.cpp, which the host can touch.

#include "memshift/host.h"

#ifdef _WIN32
#define EXPORTED extern "C" __declspec(dllexport)
#else
#define EXPORTED extern "C" __attribute__((visibility("default")))
#endif

EXPORTED int readOnHost(int *Values) {
  return memshift::hostRead(Values + 2, -1, 1U)[-1];
}

#ifndef HOST_ONLY

#include "memshift/pitch.h"
#include "memshift/prefetch.h"
#include "memshift/runtime.h"
#include "memshift/system.h"

using namespace memshift;

namespace {
struct Holder {
  int *Values;
  MEMSHIFT_POINTERS(Values);
};
} // namespace

EXPORTED int *make() {
  int *Values = nullptr;
  check(allocate(&Values, 1 << 20, "values"));
  hostOverwrite(Values, 2)[1] = 10;
  return Values;
}

EXPORTED void addOnDevice(int *Values) {
  int *OnDevice = deepInout(Holder{Values}).Values;
  OnDevice[1] += OnDevice != Values;
}

EXPORTED void dispose(int *Values) { check(release(Values)); }

EXPORTED int useTheRest() {
  int *Managed = nullptr;
  check(mallocManaged(&Managed, 64));
  prefetchAll(Managed);
  prefetchToHost(Managed, 64);
  adviseReadMostly(Managed, 64);
  requireSystemMemory();

  int *Dense = nullptr;
  int *Rows = nullptr;
  size_t Pitch = 0;
  check(mallocHost(&Dense, 20 << 20));
  Dense[203] = 7;
  check(mallocPitched(&Rows, &Pitch, 400, 4000));
  check(copyRows(Rows, Pitch, Dense, 400, 400, 4000,
                 MEMSHIFT_API(MemcpyHostToDevice)));
  freeHost(Dense);
  return canPrefetch() && row(Rows, RowPitch(Pitch), 2)[3] == 7 &&
         at(Rows, Pitch, RowWidth(100), 203) == 7 &&
         at(Rows, Pitch, 100, 3LL, -97L) == 7;
}

#endif // HOST_ONLY
