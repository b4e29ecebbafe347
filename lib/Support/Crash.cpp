//===- Crash.cpp - What a crash tells the user ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Crash.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"
#include <atomic>
#include <csignal>
#include <unistd.h>
#include <vector>

using namespace llvm;

namespace memshift {

static thread_local const char *Current = nullptr;
static int CrashStatus;

namespace {

/// Lets the handler run when the thread's own stack has overflowed. LLVM makes
/// one for the first thread alone.
class SignalStack {
public:
  SignalStack() {
    const stack_t Own{.ss_sp = Memory.data(), .ss_size = Memory.size()};
    sigaltstack(&Own, &Earlier);
  }
  ~SignalStack() { sigaltstack(&Earlier, nullptr); }

private:
  static constexpr size_t Bytes = 128 << 10;
  std::vector<char> Memory = std::vector<char>(Bytes);
  stack_t Earlier{};
};

} // namespace

/// LLVM's handler restores the default action first, so a second thread that
/// met the same fault would kill the process before the report was out.
static void reportCrash(int /*Signal*/) {
  // The report may crash too, or wait for a lock on the heap that is held.
  static constexpr unsigned PatienceSeconds = 10;
  std::ignore = std::signal(SIGALRM, [](int) { _exit(CrashStatus); });
  alarm(PatienceSeconds);
  static std::atomic_flag IsReported;
  while (IsReported.test_and_set())
    pause();
  errs() << "\nerror: memshift crashed" << (Current ? " while " : "")
         << (Current ? Current : "") << '\n';
  sys::RunInterruptHandlers();
  sys::RunSignalHandlers();
  _exit(CrashStatus);
}

void exitOnCrash(int Status) {
  CrashStatus = Status;
  struct sigaction Action{};
  Action.sa_handler = reportCrash;
  Action.sa_flags = SA_ONSTACK | SA_NODEFER;
  for (const int Signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    sigaction(Signal, &Action, nullptr);
}

void recoverFromCrashes() {
  CrashRecoveryContext::Enable();
  // LLVM's handler would have no stack to run on after an overflow.
  struct sigaction Action{};
  sigaction(SIGSEGV, nullptr, &Action);
  Action.sa_flags |= SA_ONSTACK;
  sigaction(SIGSEGV, &Action, nullptr);
}

bool runRecoverably(function_ref<void()> Work) {
  // A crash skips the destructors of the CrashContexts within.
  const SaveAndRestore Restored(Current);
  return CrashRecoveryContext().RunSafely(Work);
}

CrashContext::CrashContext(const Twine &Doing)
    : Text(Doing.str()), Outer(Current, Text.c_str()) {
  static thread_local const SignalStack ForThisThread;
}

} // namespace memshift
