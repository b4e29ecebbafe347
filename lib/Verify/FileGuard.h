//===- FileGuard.h - Runs processes behind an Overlay -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A seccomp filter hands each system call that takes a path to this process,
// which lets it pass or makes it on the file's image. Unlike a mount namespace,
// that needs no privilege, even in a container. It guards against a wrong
// program, and not against a hostile one.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_VERIFY_FILEGUARD_H
#define MEMSHIFT_VERIFY_FILEGUARD_H

#include "Verify/Overlay.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace memshift {

/// Calls Start on another thread. That thread, and the processes that it
/// starts, see the file system through Files.
llvm::Error runGuarded(Overlay &Files, llvm::function_ref<void()> Start);

} // namespace memshift

#endif // MEMSHIFT_VERIFY_FILEGUARD_H
