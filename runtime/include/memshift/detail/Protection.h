//===- Protection.h - Catching unannounced host accesses --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Under MEMSHIFT_CHECK, each page of a host copy allows an access if any of its
// bytes does, so an access that faults is certain to be wrong.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_PROTECTION_H
#define MEMSHIFT_DETAIL_PROTECTION_H

#include "Storage.h"
#include "Validity.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline void reportFault(uintptr_t Address) {
  // The fault is in the program's own code, so this thread holds no lock. If it
  // is not, waiting would hang.
  if (!os::lockWithinSecond(&processState().Mutex))
    return;
  Range Gap = {0, MaxAddress};
  const Storage *Touched = storageAt(Address, Gap);
  os::unlockMutex(&processState().Mutex);
  if (!Touched || !Touched->Sole.Place)
    return;
  os::flushFile(os::standardOutput());
  os::printToFile(os::standardError(),
                  "memshift: the host touched byte %zu of %s without a "
                  "hostRead or hostWrite\n",
                  Address - Touched->start(), Touched->Sole.Place->Description);
  os::abortProcess();
}

inline void watchForFaults() {
  static const bool IsWatching = (os::catchFaults<reportFault>(), true);
  (void)IsWatching;
}

/// A write is lost unless the host has the only copy.
inline int rightsTo(Contents Held) {
  if (Held.isOnlyOn(HostSide))
    return os::ReadWriteAccess;
  return Held.isOn(HostSide) ? os::ReadAccess : os::NoAccess;
}

inline void openPages(const HostBlock &Host) {
  if (os::protectMemory(Host.Memory, Host.Bytes, os::ReadWriteAccess) != 0)
    abortWith("check a buffer", "the process has too many mappings");
}

inline void protectPages(const HostBlock &Host, const Validity &Map) {
  const size_t PageBytes = os::pageBytes();
  for (size_t Begin = 0; Begin < Host.Bytes;) {
    const Piece First = Map.firstPiece(Range{Begin, Host.Bytes});
    size_t End = First.Extent.End / PageBytes * PageBytes;
    int Rights = rightsTo(First.Held);
    if (End == Begin) {
      End = lesser(Begin + PageBytes, Host.Bytes);
      Map.holdsFor(Range{Begin, End}, [&](Contents Held) {
        Rights |= rightsTo(Held);
        return true;
      });
    }
    // Out of mappings, the rest goes unchecked.
    if (os::protectMemory(Host.Memory + Begin, End - Begin, Rights) != 0)
      return openPages(Host);
    Begin = End;
  }
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_PROTECTION_H
