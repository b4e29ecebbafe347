//===- Slots.h - How modules find each other --------------------*- C++ -*-===//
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

#ifndef MEMSHIFT_DETAIL_SLOTS_H
#define MEMSHIFT_DETAIL_SLOTS_H

#include "Support.h"

// The hundreds of a note's type, whose units are the vendor. Raise it whenever
// a record that modules share changes.
#define MEMSHIFT_NOTE_VERSION 4

namespace memshift {
namespace detail {

struct HostServices;

struct ModuleSlot {
  void *State;
  /// Set once the module has made a buffer. See HostCache.h.
  const HostServices *Services;
};

extern "C" {
// NOLINTBEGIN(misc-definitions-in-headers)
__attribute__((__weak__, __used__, __visibility__("hidden"))) ModuleSlot
    MemshiftStateSlot = {nullptr, nullptr};
// NOLINTEND(misc-definitions-in-headers)
}

/// A search of all modules' slots.
struct SlotSearch {
  /// The type that all notes must have, or 0 if any vendor will do.
  unsigned NoteType;
  /// In the order of loading, which is the same for every module that searches.
  ModuleSlot *FirstSlot;
  void *State;
  const HostServices *Services;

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
      if (NoteType ? Note->Kind != NoteType
                   : Note->Kind / 100 != MEMSHIFT_NOTE_VERSION)
        abortWith("share buffers between libraries",
                  "they have runtimes of different releases or vendors");
      const auto Distance =
          static_cast<uintptr_t>(*reinterpret_cast<const int *>(Contents));
      auto *Slot = reinterpret_cast<ModuleSlot *>(Contents + Distance);
      if (!FirstSlot)
        FirstSlot = Slot;
      if (!State)
        State = __atomic_load_n(&Slot->State, __ATOMIC_ACQUIRE);
      if (!Services)
        Services = __atomic_load_n(&Slot->Services, __ATOMIC_ACQUIRE);
    }
  }
};

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_SLOTS_H
