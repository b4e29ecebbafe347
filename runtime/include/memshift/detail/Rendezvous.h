//===- Rendezvous.h - One state for all of a process ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The executable and each shared library have a copy of the runtime, and all
// must share one registry. The dynamic linker does not see to that: a version
// script, -Bsymbolic and dlopen each keep symbols apart. So every module has a
// slot for the address of the state, and an ELF note by which the others find
// that slot.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_RENDEZVOUS_H
#define MEMSHIFT_DETAIL_RENDEZVOUS_H

#include "Platform.h"
#include "Support.h"

// The note's type: the version of the records that modules share, and the
// vendor. Raise the hundreds whenever such a record changes.
#ifdef MEMSHIFT_AMD
#define MEMSHIFT_NOTE_TYPE 402
#else
#define MEMSHIFT_NOTE_TYPE 401
#endif

#define MEMSHIFT_QUOTE(Text) #Text
#define MEMSHIFT_QUOTE_VALUE(Macro) MEMSHIFT_QUOTE(Macro)

extern "C" {
// NOLINTBEGIN(misc-definitions-in-headers)
__attribute__((__weak__, __used__,
               __visibility__("hidden"))) void *MemshiftStateSlot = nullptr;
// NOLINTEND(misc-definitions-in-headers)
}

namespace memshift {
namespace detail {

/// A search of all modules' slots.
struct SlotSearch {
  /// In the order of loading, which is the same for every module that searches.
  void **FirstSlot;
  void *State;

  static int visitModule(os::ModuleInfo *Module, size_t, void *Self) {
    for (unsigned Index = 0; Index < Module->HeaderCount; ++Index) {
      const os::ProgramHeader &Header = Module->Headers[Index];
      const uintptr_t Start = Module->LoadBias + Header.Address;
      if (Header.Kind == os::NoteSegment)
        static_cast<SlotSearch *>(Self)->readNotes(
            Range{Start, Start + Header.MemoryBytes});
    }
    return 0;
  }

  void readNotes(Range Rest) {
    while (Rest.Begin + sizeof(os::NoteHeader) <= Rest.End) {
      const auto *Note = reinterpret_cast<const os::NoteHeader *>(Rest.Begin);
      const uintptr_t Contents =
          addressOf(Note + 1) + roundUp(Note->NameBytes, 4);
      Rest.Begin = Contents + roundUp(Note->ContentBytes, 4);
      if (Rest.Begin > Rest.End || Note->NameBytes != sizeof("memshift") ||
          __builtin_memcmp(Note + 1, "memshift", sizeof("memshift")) != 0)
        continue;
      if (Note->Kind != MEMSHIFT_NOTE_TYPE)
        abortWith("share buffers between libraries",
                  "they have runtimes of different releases or vendors");
      const auto Distance =
          static_cast<uintptr_t>(*reinterpret_cast<const int *>(Contents));
      void **Slot = reinterpret_cast<void **>(Contents + Distance);
      if (!FirstSlot)
        FirstSlot = Slot;
      if (!State)
        State = __atomic_load_n(Slot, __ATOMIC_ACQUIRE);
    }
  }
};

/// Finds the state, or makes it of zeros, and fills this module's slot. It is
/// on the heap, so that it outlives a library that is unloaded.
__attribute__((noinline, __visibility__("hidden"))) inline void *
joinSharedState(size_t Bytes) {
#if !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
  // clang-format off
  __asm__(".pushsection .note.memshift, \"a\", @note\n"
          ".balign 4\n"
          ".long 9, 4, " MEMSHIFT_QUOTE_VALUE(MEMSHIFT_NOTE_TYPE) "\n"
          ".asciz \"memshift\"\n"
          ".balign 4\n"
          ".long MemshiftStateSlot - .\n"
          ".popsection");
  // clang-format on
#endif
  SlotSearch Search = {nullptr, nullptr};
  os::forEachModule(SlotSearch::visitModule, &Search);
  if (!Search.FirstSlot)
    abortWith("share buffers between libraries",
              "the linker has dropped the section .note.memshift");
  if (!Search.State) {
    void *Made = requireMemory<void>(os::allocateZeroed(1, Bytes));
    if (__atomic_compare_exchange_n(Search.FirstSlot, &Search.State, Made,
                                    false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      Search.State = Made;
    else
      os::freeHeap(Made);
  }
  __atomic_store_n(&MemshiftStateSlot, Search.State, __ATOMIC_RELEASE);
  return Search.State;
}

inline void *sharedState(size_t Bytes) {
  void *Known = __atomic_load_n(&MemshiftStateSlot, __ATOMIC_ACQUIRE);
  return Known ? Known : joinSharedState(Bytes);
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_RENDEZVOUS_H
