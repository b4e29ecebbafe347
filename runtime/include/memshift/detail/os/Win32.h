//===- Win32.h - The C library and Windows ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The functions of Linux.h, for MSVC, clang-cl and MinGW. A DLL may have a C
// library of its own, so all that modules share comes from the system.
// test/Runtime/Inputs/cross/win32.cpp checks the types and constants against
// the real headers.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_OS_WIN32_H
#define MEMSHIFT_DETAIL_OS_WIN32_H

// Declares memshift_Name, which the linker binds to Name. So it agrees with
// <windows.h> whatever its types.
#ifdef _MSC_VER
#define MEMSHIFT_IMPORT(Result, Name, Parameters)                              \
  __pragma(comment(linker,                                                     \
                   "/alternatename:memshift_" #Name                            \
                   "=" #Name)) extern "C" Result memshift_##Name Parameters
// This library has the symbols of fprintf and _snprintf.
#pragma comment(lib, "legacy_stdio_definitions.lib")
#else
#define MEMSHIFT_IMPORT(Result, Name, Parameters)                              \
  Result memshift_##Name Parameters __asm__(#Name)
#endif

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {
namespace os {

//===----------------------------------------------------------------------===//
// The heap, messages and the process.
//===----------------------------------------------------------------------===//

MEMSHIFT_IMPORT(void *, GetProcessHeap, ());
MEMSHIFT_IMPORT(void *, HeapAlloc, (void *, unsigned, size_t));
MEMSHIFT_IMPORT(void *, HeapReAlloc, (void *, unsigned, void *, size_t));
MEMSHIFT_IMPORT(int, HeapFree, (void *, unsigned, void *));
MEMSHIFT_IMPORT(void, free, (void *));

enum : unsigned { ZeroedHeap = 8 };

inline void *allocateHeap(size_t Bytes) {
  return memshift_HeapAlloc(memshift_GetProcessHeap(), 0, Bytes);
}
inline void *allocateZeroed(size_t Items, size_t Bytes) {
  return memshift_HeapAlloc(memshift_GetProcessHeap(), ZeroedHeap,
                            Items * Bytes);
}
inline void *resizeHeap(void *Memory, size_t Bytes) {
  return Memory
             ? memshift_HeapReAlloc(memshift_GetProcessHeap(), 0, Memory, Bytes)
             : allocateHeap(Bytes);
}
inline void freeHeap(void *Memory) {
  if (Memory)
    memshift_HeapFree(memshift_GetProcessHeap(), 0, Memory);
}

/// Always fails, as free() takes no aligned memory here. Only system memory
/// needs it, and no driver for Windows offers that.
inline int allocateForProgram(void **, size_t, size_t) { return -1; }
inline void freeForProgram(void *Memory) { memshift_free(Memory); }

MEMSHIFT_IMPORT(void *, memmove, (void *, const void *, size_t));
MEMSHIFT_IMPORT(void *, memset, (void *, int, size_t));
MEMSHIFT_IMPORT(int, strcmp, (const char *, const char *));
MEMSHIFT_IMPORT(void, qsort,
                (void *, size_t, size_t, int (*)(const void *, const void *)));

inline void copyBytes(void *To, const void *From, size_t Bytes) {
  memshift_memmove(To, From, Bytes);
}
inline void moveBytes(void *To, const void *From, size_t Bytes) {
  memshift_memmove(To, From, Bytes);
}
inline void fillBytes(void *To, int Byte, size_t Bytes) {
  memshift_memset(To, Byte, Bytes);
}
inline int compareText(const char *Left, const char *Right) {
  return memshift_strcmp(Left, Right);
}
inline void sortItems(void *First, size_t Items, size_t Bytes,
                      int (*Compare)(const void *, const void *)) {
  memshift_qsort(First, Items, Bytes, Compare);
}

MEMSHIFT_IMPORT(void *, __acrt_iob_func, (unsigned));
MEMSHIFT_IMPORT(int, fflush, (void *));
MEMSHIFT_IMPORT(int, _snprintf, (char *, size_t, const char *, ...));
#ifdef _MSC_VER
MEMSHIFT_IMPORT(int, fprintf, (void *, const char *, ...));
#else
// The fprintf of msvcrt.dll lacks %zu.
int memshift_fprintf(void *, const char *, ...) __asm__("__mingw_fprintf");
#endif

inline void *standardOutput() { return memshift___acrt_iob_func(1); }
inline void *standardError() { return memshift___acrt_iob_func(2); }
inline void flushFile(void *File) { memshift_fflush(File); }

/// Flushes, because a redirected stderr has a buffer that abort() discards.
template <class... Argument>
void printToFile(void *File, const char *Format, Argument... Values) {
  memshift_fprintf(File, Format, Values...);
  flushFile(File);
}

template <class... Argument>
void printToText(char *Text, size_t Bytes, const char *Format,
                 Argument... Values) {
  memshift__snprintf(Text, Bytes, Format, Values...);
  Text[Bytes - 1] = '\0';
}

MEMSHIFT_IMPORT(int *, _errno, ());
MEMSHIFT_IMPORT(unsigned, GetLastError, ());
MEMSHIFT_IMPORT(void, SetLastError, (unsigned));

struct ErrorState {
  unsigned OfSystem;
  int OfLibrary;
};

inline ErrorState saveErrors() {
  return {memshift_GetLastError(), *memshift__errno()};
}
inline void restoreErrors(ErrorState Saved) {
  *memshift__errno() = Saved.OfLibrary;
  memshift_SetLastError(Saved.OfSystem);
}

MEMSHIFT_IMPORT(char *, getenv, (const char *));
MEMSHIFT_IMPORT(int, atexit, (void (*)()));
MEMSHIFT_IMPORT(void, exit, (int));
MEMSHIFT_IMPORT(void, _exit, (int));
MEMSHIFT_IMPORT(void, abort, ());

inline char *environmentValue(const char *Name) {
  return memshift_getenv(Name);
}
inline void callAtExit(void (*Function)()) { memshift_atexit(Function); }

// The loops tell the compiler that the calls do not return.

[[noreturn]] inline void exitProcess(int Code) {
  for (;;)
    memshift_exit(Code);
}
[[noreturn]] inline void exitWithoutHandlers(int Code) {
  for (;;)
    memshift__exit(Code);
}
[[noreturn]] inline void abortProcess() {
  for (;;)
    memshift_abort();
}

//===----------------------------------------------------------------------===//
// Pages.
//===----------------------------------------------------------------------===//

/// MEMORYSTATUSEX.
struct MemoryStatus {
  unsigned OwnBytes;
  unsigned Load;
  uint64_t PhysicalBytes;
  uint64_t OtherFigures[6];
};

enum : int { NoAccess = 0, ReadAccess = 1, ReadWriteAccess = 3 };
enum : unsigned { ClosedPage = 1, ReadablePage = 2, WritablePage = 4 };
enum : unsigned { ReserveAndCommit = 0x3000, ReleaseRegion = 0x8000 };

MEMSHIFT_IMPORT(int, GlobalMemoryStatusEx, (MemoryStatus *));
MEMSHIFT_IMPORT(void *, VirtualAlloc, (void *, size_t, unsigned, unsigned));
MEMSHIFT_IMPORT(int, VirtualFree, (void *, size_t, unsigned));
MEMSHIFT_IMPORT(int, VirtualProtect, (void *, size_t, unsigned, unsigned *));

inline size_t pageBytes() { return 4096; }

inline size_t physicalBytes() {
  MemoryStatus Facts = {sizeof(MemoryStatus), 0, 0, {}};
  memshift_GlobalMemoryStatusEx(&Facts);
  return Facts.PhysicalBytes;
}

inline void *mapPages(size_t Bytes) {
  return memshift_VirtualAlloc(nullptr, Bytes, ReserveAndCommit, WritablePage);
}

inline void unmapMemory(void *Memory, size_t /*Bytes*/) {
  memshift_VirtualFree(Memory, 0, ReleaseRegion);
}

inline int protectMemory(void *Memory, size_t Bytes, int Rights) {
  const unsigned Wanted = Rights == ReadWriteAccess ? WritablePage
                          : Rights == ReadAccess    ? ReadablePage
                                                    : ClosedPage;
  unsigned Earlier = 0;
  return Bytes == 0 || memshift_VirtualProtect(Memory, Bytes, Wanted, &Earlier)
             ? 0
             : -1;
}

// Large pages take a privilege, and no call faults pages in.
inline void preferHugePages(void *, size_t) {}
inline void populatePages(char *, size_t) {}

//===----------------------------------------------------------------------===//
// Threads. A mutex or a condition is ready for use when it is all zero.
//===----------------------------------------------------------------------===//

/// SRWLOCK.
struct Mutex {
  void *Opaque;
};
/// CONDITION_VARIABLE.
struct Condition {
  void *Opaque;
};
using Thread = void *;

enum : unsigned { Forever = ~0U };

MEMSHIFT_IMPORT(void, AcquireSRWLockExclusive, (Mutex *));
MEMSHIFT_IMPORT(unsigned char, TryAcquireSRWLockExclusive, (Mutex *));
MEMSHIFT_IMPORT(void, ReleaseSRWLockExclusive, (Mutex *));
MEMSHIFT_IMPORT(int, SleepConditionVariableSRW,
                (Condition *, Mutex *, unsigned, unsigned));
MEMSHIFT_IMPORT(void, WakeAllConditionVariable, (Condition *));
MEMSHIFT_IMPORT(void, Sleep, (unsigned));
MEMSHIFT_IMPORT(void *, CreateThread,
                (void *, size_t, void *(*)(void *), void *, unsigned, void *));
MEMSHIFT_IMPORT(unsigned, WaitForSingleObject, (void *, unsigned));
MEMSHIFT_IMPORT(int, CloseHandle, (void *));
MEMSHIFT_IMPORT(unsigned, GetCurrentThreadId, ());

inline void lockMutex(Mutex *Taken) { memshift_AcquireSRWLockExclusive(Taken); }
inline void unlockMutex(Mutex *Held) { memshift_ReleaseSRWLockExclusive(Held); }
inline void destroyMutex(Mutex *) {}

inline bool tryMutex(Mutex *Taken) {
  return memshift_TryAcquireSRWLockExclusive(Taken) != 0;
}

inline bool lockWithinSecond(Mutex *Taken) {
  for (int Tries = 0; Tries < 50; ++Tries) {
    if (tryMutex(Taken))
      return true;
    memshift_Sleep(20);
  }
  return false;
}

inline void waitFor(Condition *Awaited, Mutex *Held) {
  memshift_SleepConditionVariableSRW(Awaited, Held, Forever, 0);
}
inline void wakeAll(Condition *Met) { memshift_WakeAllConditionVariable(Met); }

inline bool startThread(Thread &Result, void *(*Body)(void *), void *Argument) {
  Result = memshift_CreateThread(nullptr, 0, Body, Argument, 0, nullptr);
  return Result != nullptr;
}

inline void joinThread(Thread Joined) {
  memshift_WaitForSingleObject(Joined, Forever);
  memshift_CloseHandle(Joined);
}

inline uintptr_t threadIdentity() { return memshift_GetCurrentThreadId(); }

/// One, since to wait for a thread while a DLL is being loaded would hang.
inline size_t usableCores() { return 1; }

//===----------------------------------------------------------------------===//
// Faults.
//===----------------------------------------------------------------------===//

/// The start of EXCEPTION_RECORD.
struct FaultInfo {
  unsigned Code;
  unsigned Flags;
  void *Others[3];
  uintptr_t AccessKind;
  uintptr_t Address;
};

enum : unsigned { AccessViolation = 0xC0000005 };

MEMSHIFT_IMPORT(void *, AddVectoredExceptionHandler,
                (unsigned, int (*)(FaultInfo **)));
MEMSHIFT_IMPORT(int, GetModuleHandleExA, (unsigned, const void *, void **));

enum : unsigned { PinByAddress = 5 };

/// Keeps this module loaded, since the process holds a pointer into it.
inline void pinModule() {
  static char Inside;
  void *Module = nullptr;
  memshift_GetModuleHandleExA(PinByAddress, &Inside, &Module);
}

template <void (*Report)(uintptr_t)> void catchFaults() {
  pinModule();
  memshift_AddVectoredExceptionHandler(1, [](FaultInfo **Facts) -> int {
    if ((*Facts)->Code == AccessViolation)
      Report((*Facts)->Address);
    return 0;
  });
}

//===----------------------------------------------------------------------===//
// Modules. They share one slot, in a mapping that is named for the process.
//===----------------------------------------------------------------------===//

struct SharedSlot {
  unsigned Format;
  ModuleSlot Slot;
};

enum : unsigned { WritableView = 2 };

MEMSHIFT_IMPORT(unsigned, GetCurrentProcessId, ());
MEMSHIFT_IMPORT(void *, CreateFileMappingA,
                (uintptr_t, void *, unsigned, unsigned, unsigned,
                 const char *));
MEMSHIFT_IMPORT(void *, MapViewOfFile,
                (void *, unsigned, unsigned, unsigned, size_t));

/// Null on failure. The mapping is never closed, so it outlives any DLL.
inline SharedSlot *sharedSlot() {
  static void *const View = []() -> void * {
    const ErrorState Saved = saveErrors();
    char Name[32];
    printToText(Name, sizeof(Name), "Local\\memshift-%u",
                memshift_GetCurrentProcessId());
    void *Mapping = memshift_CreateFileMappingA(
        MaxAddress, nullptr, WritablePage, 0, sizeof(SharedSlot), Name);
    void *Mapped = memshift_MapViewOfFile(Mapping, WritableView, 0, 0, 0);
    restoreErrors(Saved);
    return Mapped;
  }();
  return static_cast<SharedSlot *>(View);
}

constexpr const char *NoSlotCause = "the system refused a named mapping";

inline ModuleSlot &ownSlot() {
  static ModuleSlot Own;
  return Own;
}

template <unsigned Format> void announceSlot() {
  unsigned None = 0;
  if (SharedSlot *Shared = sharedSlot())
    compareExchange(&Shared->Format, None, Format);
}

inline void publishServices(const HostServices *Table) {
  const HostServices *None = nullptr;
  if (compareExchange(&sharedSlot()->Slot.Services, None, Table))
    pinModule();
}

template <class Visitor> void forEachSlot(Visitor &Visit) {
  SharedSlot *Shared = sharedSlot();
  if (const unsigned Format = Shared ? loadAcquire(&Shared->Format) : 0)
    Visit(Format, Shared->Slot);
}

} // namespace os
} // namespace detail
MEMSHIFT_END_NAMESPACE

#undef MEMSHIFT_IMPORT

#endif // MEMSHIFT_DETAIL_OS_WIN32_H
