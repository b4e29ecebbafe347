//===- Crash.h - What a crash tells the user --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SUPPORT_CRASH_H
#define MEMSHIFT_SUPPORT_CRASH_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/SaveAndRestore.h"
#include <string>

namespace memshift {

/// From now on, a crash on any thread prints that thread's CrashContext and a
/// backtrace, and exits with Status. Comes after InitLLVM.
void exitOnCrash(int Status);

/// From now on, a crash within runRecoverably only ends that call. Comes after
/// exitOnCrash.
void recoverFromCrashes();

/// Gives false if Work has crashed. What it was changing must not be used then,
/// and what it had allocated is lost.
bool runRecoverably(llvm::function_ref<void()> Work);

/// What this thread is doing, as in "parsing 'main.cu'", until the end of the
/// scope.
class CrashContext {
public:
  explicit CrashContext(const llvm::Twine &Doing);

private:
  const std::string Text;
  const llvm::SaveAndRestore<const char *> Outer;
};

} // namespace memshift

#endif // MEMSHIFT_SUPPORT_CRASH_H
