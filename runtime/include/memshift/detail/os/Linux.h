//===- Linux.h - The C library and Linux ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The declarations are bound to the C library's symbols by labels.
// test/Runtime/os.cpp checks the types and constants against the real headers.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_OS_LINUX_H
#define MEMSHIFT_DETAIL_OS_LINUX_H

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {
namespace os {

//===----------------------------------------------------------------------===//
// The heap, messages and the process.
//===----------------------------------------------------------------------===//

void *allocateHeap(size_t Bytes) noexcept __asm__("malloc");
void *allocateZeroed(size_t Items, size_t Bytes) noexcept __asm__("calloc");
void *resizeHeap(void *Memory, size_t Bytes) noexcept __asm__("realloc");
void freeHeap(void *Memory) noexcept __asm__("free");

// Memory that the program may allocate or free in its turn.
int allocateForProgram(void **Result, size_t Alignment, size_t Bytes) noexcept
    __asm__("posix_memalign");
inline void freeForProgram(void *Memory) { freeHeap(Memory); }

inline void copyBytes(void *To, const void *From, size_t Bytes) {
  __builtin_memcpy(To, From, Bytes);
}
inline void moveBytes(void *To, const void *From, size_t Bytes) {
  __builtin_memmove(To, From, Bytes);
}
inline void fillBytes(void *To, int Byte, size_t Bytes) {
  __builtin_memset(To, Byte, Bytes);
}
inline int compareText(const char *Left, const char *Right) {
  return __builtin_strcmp(Left, Right);
}

void sortItems(void *First, size_t Items, size_t Bytes,
               int (*Compare)(const void *, const void *)) __asm__("qsort");

extern void *StandardOutput __asm__("stdout");
extern void *StandardError __asm__("stderr");
inline void *standardOutput() { return StandardOutput; }
inline void *standardError() { return StandardError; }

int flushFile(void *File) __asm__("fflush");
int printToFile(void *File, const char *Format, ...) __asm__("fprintf")
    __attribute__((__format__(__printf__, 2, 3)));
int printToText(char *Text, size_t Bytes, const char *Format, ...) noexcept
    __asm__("snprintf") __attribute__((__format__(__printf__, 3, 4)));

int *errorNumber() noexcept __asm__("__errno_location");

/// What the C library and the system tell this thread of their last failures.
using ErrorState = int;
inline ErrorState saveErrors() { return *errorNumber(); }
inline void restoreErrors(ErrorState Saved) { *errorNumber() = Saved; }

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
#ifdef __powerpc64__
enum : int { NoReserve = 0x40 };
#else
enum : int { NoReserve = 0x4000 };
#endif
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

/// Zeroed pages, or null. As with managed memory, they may be more than the
/// machine has.
inline void *mapPages(size_t Bytes) {
  void *Memory = mapMemory(nullptr, Bytes, ReadWriteAccess,
                           int{PrivateAnonymous} | NoReserve, -1, 0);
  return reinterpret_cast<uintptr_t>(Memory) == MaxAddress ? nullptr : Memory;
}

inline void preferHugePages(void *Memory, size_t Bytes) {
  adviseMemory(Memory, Bytes, UseHugePages);
}

/// Before Linux 5.14 this fails, and the faults come.
inline void populatePages(char *Memory, size_t Bytes) {
  adviseMemory(Memory, Bytes, PopulateForWriting);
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
enum : int { ReplaceMask = 2 };

int lockMutex(Mutex *Taken) noexcept __asm__("pthread_mutex_lock");
int lockBefore(Mutex *Taken, const Timestamp *Deadline) noexcept
    __asm__("pthread_mutex_timedlock");
int lockIfFree(Mutex *Taken) noexcept __asm__("pthread_mutex_trylock");
int unlockMutex(Mutex *Held) noexcept __asm__("pthread_mutex_unlock");
int destroyMutex(Mutex *Unused) noexcept __asm__("pthread_mutex_destroy");
int waitFor(Condition *Awaited, Mutex *Held) __asm__("pthread_cond_wait");
int wakeAll(Condition *Met) noexcept __asm__("pthread_cond_broadcast");
int createThread(Thread *Result, const void *Attributes, void *(*Body)(void *),
                 void *Argument) noexcept __asm__("pthread_create");
int awaitThread(Thread Joined, void **Result) __asm__("pthread_join");
int addAllSignals(BitSet *Result) noexcept __asm__("sigfillset");
int setSignalMask(int How, const BitSet *Blocked, BitSet *Earlier) noexcept
    __asm__("pthread_sigmask");
int readClock(int Clock, Timestamp *Result) noexcept __asm__("clock_gettime");
int readAffinity(int Process, size_t Bytes, BitSet *Result) noexcept
    __asm__("sched_getaffinity");

inline bool tryMutex(Mutex *Taken) { return lockIfFree(Taken) == 0; }

inline bool lockWithinSecond(Mutex *Taken) {
  Timestamp Deadline;
  readClock(RealTimeClock, &Deadline);
  ++Deadline.Seconds;
  return lockBefore(Taken, &Deadline) == 0;
}

/// The thread takes no signals, since those are for the program's own.
inline bool startThread(Thread &Result, void *(*Body)(void *), void *Argument) {
  BitSet All;
  BitSet Before;
  addAllSignals(&All);
  setSignalMask(ReplaceMask, &All, &Before);
  const bool IsStarted = createThread(&Result, nullptr, Body, Argument) == 0;
  setSignalMask(ReplaceMask, &Before, nullptr);
  return IsStarted;
}

inline void joinThread(Thread Joined) { awaitThread(Joined, nullptr); }

/// Differs between threads that are alive, and is the same in all modules.
inline uintptr_t threadIdentity() {
  return reinterpret_cast<uintptr_t>(errorNumber());
}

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
// Faults.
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

int setSignalAction(int Signal, const SignalAction *Action,
                    SignalAction *Earlier) noexcept __asm__("sigaction");

/// From now on, Report gets the address of each access that faults. If it
/// returns, the fault takes its course. Call this once.
template <void (*Report)(uintptr_t)> void catchFaults() {
  static SignalAction Earlier;
  SignalAction Action = {};
  Action.Handler = [](int Signal, FaultInfo *Facts, void *Context) {
    Report(reinterpret_cast<uintptr_t>(Facts->Address));
    if (Earlier.Flags & TakesInfo)
      Earlier.Handler(Signal, Facts, Context);
    else
      setSignalAction(Signal, &Earlier, nullptr); // The access is tried again.
  };
  Action.Flags = TakesInfo | MayNest | OnSignalStack;
  setSignalAction(SegmentationFault, &Action, &Earlier);
}

//===----------------------------------------------------------------------===//
// Modules. Each has an ELF note, by which the others find its slot.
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

extern "C" {
// NOLINTBEGIN(misc-definitions-in-headers)
__attribute__((__weak__, __used__)) MEMSHIFT_HIDDEN ModuleSlot
    MemshiftStateSlot = {nullptr, nullptr};
// NOLINTEND(misc-definitions-in-headers)
}

constexpr const char *NoSlotCause =
    "the linker has dropped the section .note.memshift";

MEMSHIFT_HIDDEN inline ModuleSlot &ownSlot() { return MemshiftStateSlot; }

/// Lets forEachSlot find this module, and tell the format of its records.
template <unsigned Format>
MEMSHIFT_HIDDEN MEMSHIFT_NOINLINE void announceSlot() {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  __asm__(".pushsection .note.memshift, \"a\", @note\n"
          ".balign 4\n"
          ".long 9, 4, %c0\n"
          ".asciz \"memshift\"\n"
          ".balign 4\n"
          ".long MemshiftStateSlot - .\n"
          ".popsection"
          :
          : "i"(Format));
#endif
}

MEMSHIFT_HIDDEN inline void publishServices(const HostServices *Table) {
  storeRelease(&ownSlot().Services, Table);
}

template <class Visitor>
void visitNotes(uintptr_t Begin, uintptr_t End, Visitor &Visit) {
  const auto Padded = [](uintptr_t Bytes) { return (Bytes + 3) / 4 * 4; };
  while (Begin + sizeof(NoteHeader) <= End) {
    const auto *Note = reinterpret_cast<const NoteHeader *>(Begin);
    const uintptr_t Contents = Begin + sizeof(*Note) + Padded(Note->NameBytes);
    Begin = Contents + Padded(Note->ContentBytes);
    if (Begin > End || Note->NameBytes != sizeof("memshift") ||
        __builtin_memcmp(Note + 1, "memshift", sizeof("memshift")) != 0)
      continue;
    const auto Distance =
        static_cast<uintptr_t>(*reinterpret_cast<const int *>(Contents));
    Visit(Note->Kind, *reinterpret_cast<ModuleSlot *>(Contents + Distance));
  }
}

/// Calls Visit with each announced format and its slot, in an order that is the
/// same for every module that asks.
template <class Visitor> void forEachSlot(Visitor &Visit) {
  forEachModule(
      [](ModuleInfo *Module, size_t, void *Context) -> int {
        for (unsigned Index = 0; Index < Module->HeaderCount; ++Index) {
          const ProgramHeader &Header = Module->Headers[Index];
          const uintptr_t Start = Module->LoadBias + Header.Address;
          if (Header.Kind == NoteSegment)
            visitNotes(Start, Start + Header.MemoryBytes,
                       *static_cast<Visitor *>(Context));
        }
        return 0;
      },
      &Visit);
}

} // namespace os
} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_OS_LINUX_H
