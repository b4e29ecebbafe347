//===- Os.h - All that is particular to the system --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The rest of the runtime is standard C++11. It reaches the compiler's
// extensions, the C library and the system through the files in os/. Linux.h
// says what each function does, and Win32.h has those that the rest calls.
//
// A system header would put names such as pause, signal and remove into the
// user's file, which may have its own. So the runtime includes none: it
// declares what it calls under other names.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_OS_H
#define MEMSHIFT_DETAIL_OS_H

#include "os/Atomics.h"
#include "os/Compiler.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

using size_t = decltype(sizeof(char));
using int64_t =
    decltype(static_cast<char *>(nullptr) - static_cast<char *>(nullptr));
using uint64_t = size_t;
using uintptr_t = size_t;

constexpr size_t MaxSize = ~size_t(0);
constexpr uintptr_t MaxAddress = MaxSize;

struct HostServices;

/// What a module, which is the executable or a shared library, tells the
/// others. See Slots.h.
struct ModuleSlot {
  void *State;
  /// Set once the module has made a buffer. See HostCache.h.
  const HostServices *Services;
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#if defined(__linux__) &&                                                      \
    (defined(__x86_64__) || defined(__aarch64__) || defined(__powerpc64__))
#include "os/Linux.h"
#elif defined(_WIN64) && (defined(__x86_64__) || defined(_M_X64))
#include "os/Win32.h"
#else
#error "memshift needs Linux on x86-64, AArch64 or POWER, or Windows on x86-64"
#endif

#endif // MEMSHIFT_DETAIL_OS_H
