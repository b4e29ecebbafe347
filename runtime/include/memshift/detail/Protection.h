//===- Protection.h - Catching unannounced host accesses --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Under MEMSHIFT_CHECK each page of a host copy allows what the best of its
// bytes does, so an access that faults is certain to be wrong.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_PROTECTION_H
#define MEMSHIFT_DETAIL_PROTECTION_H

#include "Storage.h"
#include "Validity.h"

#include <signal.h>

namespace memshift {
namespace detail {

inline struct sigaction &earlierFaultAction() {
  static struct sigaction Action;
  return Action;
}

inline void reportFault(int Signal, siginfo_t *Facts, void *Context) {
  // The fault is in the program's own code, so this thread holds no lock. If it
  // is not, waiting would hang.
  timespec Deadline;
  clock_gettime(CLOCK_REALTIME, &Deadline);
  ++Deadline.tv_sec;
  if (pthread_mutex_timedlock(&processState().Mutex, &Deadline) == 0) {
    Range Gap = {0, UINTPTR_MAX};
    const Storage *Touched = storageAt(addressOf(Facts->si_addr), Gap);
    pthread_mutex_unlock(&processState().Mutex);
    if (Touched && Touched->Sole.Place) {
      fflush(stdout);
      fprintf(stderr,
              "memshift: the host touched byte %zu of %s without a hostRead "
              "or hostWrite\n",
              static_cast<size_t>(addressOf(Facts->si_addr) - Touched->start()),
              Touched->Sole.Place->Description);
      abort();
    }
  }
  const struct sigaction &Earlier = earlierFaultAction();
  if (Earlier.sa_flags & SA_SIGINFO)
    Earlier.sa_sigaction(Signal, Facts, Context);
  else
    sigaction(Signal, &Earlier, nullptr); // The access is tried again.
}

inline void watchForFaults() {
  static const int Installed = [] {
    struct sigaction Action = {};
    Action.sa_sigaction = reportFault;
    Action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
    return sigaction(SIGSEGV, &Action, &earlierFaultAction());
  }();
  (void)Installed;
}

/// A write is lost unless the host has the only copy.
inline int rightsTo(Contents Held) {
  if (Held.isOnlyOn(HostSide))
    return PROT_READ | PROT_WRITE;
  return Held.isOn(HostSide) ? PROT_READ : PROT_NONE;
}

inline void openPages(const HostBlock &Host) {
  if (mprotect(Host.Memory, Host.Bytes, PROT_READ | PROT_WRITE) != 0)
    abortWith("check a buffer", "the process has too many mappings");
}

inline void protectPages(const HostBlock &Host, const Validity &Map) {
  for (size_t Begin = 0; Begin < Host.Bytes;) {
    const Piece First = Map.firstPiece(Range{Begin, Host.Bytes});
    size_t End = First.Extent.End / SmallPageBytes * SmallPageBytes;
    int Rights = rightsTo(First.Held);
    if (End == Begin) {
      End = lesser(Begin + SmallPageBytes, Host.Bytes);
      Map.holdsFor(Range{Begin, End}, [&](Contents Held) {
        Rights |= rightsTo(Held);
        return true;
      });
    }
    // Out of mappings, the rest goes unchecked.
    if (mprotect(Host.Memory + Begin, End - Begin, Rights) != 0)
      return openPages(Host);
    Begin = End;
  }
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_PROTECTION_H
