//===- Os.h - Calls into the C library and Linux ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A system header would put names such as pause, signal and remove into the
// user's file, which may have its own. So the runtime includes none: it
// declares what it calls under other names, bound to the C library's symbols by
// labels. test/Runtime/os.cpp checks the types and constants against the real
// headers.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_OS_H
#define MEMSHIFT_DETAIL_OS_H

#if !defined(__linux__) ||                                                     \
    !(defined(__x86_64__) || defined(__aarch64__) || defined(__powerpc64__))
#error "memshift's runtime needs Linux on x86-64, AArch64 or POWER"
#endif

namespace memshift {
namespace detail {

using size_t = __SIZE_TYPE__;
using uintptr_t = __UINTPTR_TYPE__;
using int64_t = __INT64_TYPE__;
using uint64_t = __UINT64_TYPE__;

constexpr size_t MaxSize = __SIZE_MAX__;
constexpr uintptr_t MaxAddress = __UINTPTR_MAX__;

namespace os {

//===----------------------------------------------------------------------===//
// The heap, messages and the process.
//===----------------------------------------------------------------------===//

void *allocateHeap(size_t Bytes) noexcept __asm__("malloc");
void *allocateZeroed(size_t Items, size_t Bytes) noexcept __asm__("calloc");
int allocateAligned(void **Result, size_t Alignment, size_t Bytes) noexcept
    __asm__("posix_memalign");
void *resizeHeap(void *Memory, size_t Bytes) noexcept __asm__("realloc");
void freeHeap(void *Memory) noexcept __asm__("free");

void sortItems(void *First, size_t Items, size_t Bytes,
               int (*Compare)(const void *, const void *)) __asm__("qsort");

extern void *StandardOutput __asm__("stdout");
extern void *StandardError __asm__("stderr");

int flushFile(void *File) __asm__("fflush");
int printToFile(void *File, const char *Format, ...) __asm__("fprintf")
    __attribute__((__format__(__printf__, 2, 3)));
int printToText(char *Text, size_t Bytes, const char *Format, ...) noexcept
    __asm__("snprintf") __attribute__((__format__(__printf__, 3, 4)));

int *errorNumber() noexcept __asm__("__errno_location");
char *environmentValue(const char *Name) noexcept __asm__("getenv");
int callAtExit(void (*Function)()) noexcept __asm__("atexit");
[[noreturn]] void exitProcess(int Code) noexcept __asm__("exit");
[[noreturn]] void exitWithoutHandlers(int Code) noexcept __asm__("_Exit");
[[noreturn]] void abortProcess() noexcept __asm__("abort");

//===----------------------------------------------------------------------===//
// Pages.
//===----------------------------------------------------------------------===//

enum : int { PageSizeKey = 30, PhysicalPagesKey = 85 };
enum : int { NoAccess = 0, ReadAccess = 1, ReadWriteAccess = 3 };
enum : int { PrivateAnonymous = 0x22 };
enum : int { UseHugePages = 14, PopulateForWriting = 23 };

long systemValue(int Key) noexcept __asm__("sysconf");
void *mapMemory(void *Place, size_t Bytes, int Rights, int Flags, int File,
                long Offset) noexcept __asm__("mmap");
int unmapMemory(void *Memory, size_t Bytes) noexcept __asm__("munmap");
int protectMemory(void *Memory, size_t Bytes, int Rights) noexcept
    __asm__("mprotect");
int adviseMemory(void *Memory, size_t Bytes, int Advice) noexcept
    __asm__("madvise");

inline size_t pageBytes() {
  return static_cast<size_t>(systemValue(PageSizeKey));
}

inline size_t physicalBytes() {
  const long Pages = systemValue(PhysicalPagesKey);
  return Pages < 0 ? 0 : static_cast<size_t>(Pages) * pageBytes();
}

/// Zeroed pages, or null.
inline void *mapPages(size_t Bytes) {
  void *Memory =
      mapMemory(nullptr, Bytes, ReadWriteAccess, PrivateAnonymous, -1, 0);
  return reinterpret_cast<uintptr_t>(Memory) == MaxAddress ? nullptr : Memory;
}

//===----------------------------------------------------------------------===//
// Threads. A mutex or a condition is ready for use when it is all zero.
//===----------------------------------------------------------------------===//

struct Mutex {
  long Opaque[6];
};
struct Condition {
  long Opaque[6];
};
using Thread = unsigned long;

/// A bit for each of 1,024 signals or cores.
struct BitSet {
  unsigned long Words[16];
};

struct Timestamp {
  long Seconds;
  long Nanoseconds;
};

enum : int { RealTimeClock = 0 };

int lockMutex(Mutex *Taken) noexcept __asm__("pthread_mutex_lock");
int lockBefore(Mutex *Taken, const Timestamp *Deadline) noexcept
    __asm__("pthread_mutex_timedlock");
int unlockMutex(Mutex *Held) noexcept __asm__("pthread_mutex_unlock");
int destroyMutex(Mutex *Unused) noexcept __asm__("pthread_mutex_destroy");
int waitFor(Condition *Awaited, Mutex *Held) __asm__("pthread_cond_wait");
int wakeAll(Condition *Met) noexcept __asm__("pthread_cond_broadcast");
int startThread(Thread *Result, const void *Attributes, void *(*Body)(void *),
                void *Argument) noexcept __asm__("pthread_create");
int joinThread(Thread Joined, void **Result) __asm__("pthread_join");
int readClock(int Clock, Timestamp *Result) noexcept __asm__("clock_gettime");
int readAffinity(int Process, size_t Bytes, BitSet *Result) noexcept
    __asm__("sched_getaffinity");

inline size_t usableCores() {
  BitSet Allowed = {};
  if (readAffinity(0, sizeof(Allowed), &Allowed) != 0)
    return 1;
  size_t Cores = 0;
  for (const unsigned long Word : Allowed.Words)
    Cores += static_cast<size_t>(__builtin_popcountl(Word));
  return Cores;
}

//===----------------------------------------------------------------------===//
// Signals.
//===----------------------------------------------------------------------===//

/// The start of siginfo_t.
struct FaultInfo {
  int Codes[3];
  void *Address;
};

struct SignalAction {
  void (*Handler)(int Signal, FaultInfo *Facts, void *Context);
  BitSet Blocked;
  int Flags;
  void (*Restorer)();
};

enum : int { SegmentationFault = 11 };
enum : int { TakesInfo = 4, OnSignalStack = 1 << 27, MayNest = 1 << 30 };
enum : int { ReplaceMask = 2 };

int setSignalAction(int Signal, const SignalAction *Action,
                    SignalAction *Earlier) noexcept __asm__("sigaction");
int addAllSignals(BitSet *Result) noexcept __asm__("sigfillset");
int setSignalMask(int How, const BitSet *Blocked, BitSet *Earlier) noexcept
    __asm__("pthread_sigmask");

//===----------------------------------------------------------------------===//
// The executable and the shared libraries that are loaded.
//===----------------------------------------------------------------------===//

/// Elf64_Phdr.
struct ProgramHeader {
  unsigned Kind;
  unsigned Flags;
  uint64_t FileOffset;
  uint64_t Address;
  uint64_t PhysicalAddress;
  uint64_t FileBytes;
  uint64_t MemoryBytes;
  uint64_t Alignment;
};

/// Elf64_Nhdr. The owner's name and the contents follow, padded to 4 bytes.
struct NoteHeader {
  unsigned NameBytes;
  unsigned ContentBytes;
  unsigned Kind;
};

/// The start of dl_phdr_info.
struct ModuleInfo {
  uintptr_t LoadBias;
  const char *FileName;
  const ProgramHeader *Headers;
  unsigned short HeaderCount;
};

enum : unsigned { NoteSegment = 4 };

int forEachModule(int (*Visit)(ModuleInfo *Module, size_t Bytes, void *Context),
                  void *Context) __asm__("dl_iterate_phdr");

} // namespace os
} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_OS_H
