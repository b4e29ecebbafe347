// What the runtime declares for itself agrees with the C library's headers.
//
// RUN: clang++ -std=c++17 -Wall -Wextra -Werror -I %runtime_include -fsyntax-only %s

#include <memshift/detail/Os.h>

#include <csignal>
#include <cstddef>
#include <ctime>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace memshift::detail::os;

#define SAME_VALUE(Own, Real) static_assert(long{Own} == long{Real})
#define HOLDS(Own, Real)                                                       \
  static_assert(sizeof(Own) >= sizeof(Real) && alignof(Own) >= alignof(Real))
#define SAME_PLACE(Own, Field, Real, RealField)                                \
  static_assert(offsetof(Own, Field) == offsetof(Real, RealField))

SAME_VALUE(PageSizeKey, _SC_PAGESIZE);
SAME_VALUE(PhysicalPagesKey, _SC_PHYS_PAGES);
SAME_VALUE(NoAccess, PROT_NONE);
SAME_VALUE(ReadAccess, PROT_READ);
SAME_VALUE(ReadWriteAccess, PROT_READ | PROT_WRITE);
SAME_VALUE(PrivateAnonymous, MAP_PRIVATE | MAP_ANONYMOUS);
SAME_VALUE(NoReserve, MAP_NORESERVE);
SAME_VALUE(UseHugePages, MADV_HUGEPAGE);
SAME_VALUE(PopulateForWriting, MADV_POPULATE_WRITE);
SAME_VALUE(RealTimeClock, CLOCK_REALTIME);
SAME_VALUE(SegmentationFault, SIGSEGV);
SAME_VALUE(TakesInfo, SA_SIGINFO);
SAME_VALUE(OnSignalStack, SA_ONSTACK);
SAME_VALUE(MayNest, SA_NODEFER);
SAME_VALUE(ReplaceMask, SIG_SETMASK);
SAME_VALUE(NoteSegment, PT_NOTE);

HOLDS(Mutex, pthread_mutex_t);
HOLDS(Condition, pthread_cond_t);
HOLDS(Thread, pthread_t);
HOLDS(BitSet, sigset_t);
HOLDS(BitSet, cpu_set_t);
HOLDS(Timestamp, timespec);
HOLDS(SignalAction, struct sigaction);
static_assert(sizeof(ProgramHeader) == sizeof(Elf64_Phdr));
static_assert(sizeof(NoteHeader) == sizeof(Elf64_Nhdr));

SAME_PLACE(FaultInfo, Address, siginfo_t, si_addr);
SAME_PLACE(SignalAction, Handler, struct sigaction, sa_sigaction);
SAME_PLACE(SignalAction, Flags, struct sigaction, sa_flags);
SAME_PLACE(ProgramHeader, Address, Elf64_Phdr, p_vaddr);
SAME_PLACE(ProgramHeader, MemoryBytes, Elf64_Phdr, p_memsz);
SAME_PLACE(ModuleInfo, Headers, dl_phdr_info, dlpi_phdr);
SAME_PLACE(ModuleInfo, HeaderCount, dl_phdr_info, dlpi_phnum);
