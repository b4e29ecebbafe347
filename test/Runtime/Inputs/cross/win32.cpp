// What the runtime declares for itself agrees with the headers of Windows, and
// their macros do it no harm.

#ifdef _WIN32

#include <windows.h>

#include <memshift/pitch.h>
#include <memshift/prefetch.h>
#include <memshift/runtime.h>
#include <memshift/system.h>

using namespace memshift::detail::os;

#define SAME_PLACE(Own, Field, Real, RealField)                                \
  static_assert(offsetof(Own, Field) == offsetof(Real, RealField))

static_assert(ZeroedHeap == HEAP_ZERO_MEMORY);
static_assert(ClosedPage == PAGE_NOACCESS);
static_assert(ReadablePage == PAGE_READONLY);
static_assert(WritablePage == PAGE_READWRITE);
static_assert(ReserveAndCommit == (MEM_RESERVE | MEM_COMMIT));
static_assert(ReleaseRegion == MEM_RELEASE);
static_assert(Forever == INFINITE);
static_assert(AccessViolation == EXCEPTION_ACCESS_VIOLATION);
static_assert(PinByAddress == (GET_MODULE_HANDLE_EX_FLAG_PIN |
                               GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS));
static_assert(WritableView == FILE_MAP_WRITE);

static_assert(sizeof(Mutex) == sizeof(SRWLOCK));
static_assert(sizeof(Condition) == sizeof(CONDITION_VARIABLE));
static_assert(sizeof(MemoryStatus) == sizeof(MEMORYSTATUSEX));

SAME_PLACE(MemoryStatus, PhysicalBytes, MEMORYSTATUSEX, ullTotalPhys);
SAME_PLACE(FaultInfo, Address, EXCEPTION_RECORD, ExceptionInformation[1]);

#endif // _WIN32
