//===- Rendezvous.h - One state for all of a process ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The first module to need the state makes it, and the others find it in the
// slots of Slots.h.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_RENDEZVOUS_H
#define MEMSHIFT_DETAIL_RENDEZVOUS_H

#include "Platform.h"
#include "Slots.h"

#ifdef MEMSHIFT_AMD
#define MEMSHIFT_NOTE_TYPE (MEMSHIFT_NOTE_VERSION * 100 + 2)
#else
#define MEMSHIFT_NOTE_TYPE (MEMSHIFT_NOTE_VERSION * 100 + 1)
#endif

#define MEMSHIFT_QUOTE(Text) #Text
#define MEMSHIFT_QUOTE_VALUE(Macro) MEMSHIFT_QUOTE(Macro)

namespace memshift {
namespace detail {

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
  SlotSearch Search = {MEMSHIFT_NOTE_TYPE, nullptr, nullptr, nullptr};
  os::forEachModule(SlotSearch::visitModule, &Search);
  if (!Search.FirstSlot)
    abortWith("share buffers between libraries",
              "the linker has dropped the section .note.memshift");
  if (!Search.State) {
    void *Made = requireMemory<void>(os::allocateZeroed(1, Bytes));
    if (__atomic_compare_exchange_n(&Search.FirstSlot->State, &Search.State,
                                    Made, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
      Search.State = Made;
    else
      os::freeHeap(Made);
  }
  __atomic_store_n(&MemshiftStateSlot.State, Search.State, __ATOMIC_RELEASE);
  return Search.State;
}

inline void *sharedState(size_t Bytes) {
  void *Known = __atomic_load_n(&MemshiftStateSlot.State, __ATOMIC_ACQUIRE);
  return Known ? Known : joinSharedState(Bytes);
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_RENDEZVOUS_H
