//===- Sites.h - Where buffers come from ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// MEMSHIFT_CHECK and MEMSHIFT_TRACE name a buffer by the call that allocated
// it. Without them no site is kept.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_SITES_H
#define MEMSHIFT_DETAIL_SITES_H

#include "Globals.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

inline bool isSwitchedOn(const char *Variable) {
  const char *Value = os::environmentValue(Variable);
  return Value && *Value && os::compareText(Value, "0") != 0;
}

inline bool isChecking() {
  static const bool IsOn = isSwitchedOn("MEMSHIFT_CHECK");
  return IsOn;
}

inline bool isTracing() {
  static const bool IsOn = isSwitchedOn("MEMSHIFT_TRACE");
  return IsOn;
}

struct Traffic {
  size_t Bytes;
  size_t Copies;

  void record(size_t Moved) {
    addAtomically(&Bytes, Moved);
    addAtomically(&Copies, 1);
  }
};

/// All the allocations of one origin.
struct Site {
  /// Owned, because the caller's library may be unloaded.
  char *Description;
  size_t Allocations;
  Traffic Uploaded;
  Traffic Downloaded;
};

inline void printTrace() {
  const Lock Guard(&processState().Mutex);
  os::flushFile(os::standardOutput());
  os::printToFile(os::standardError(), "memshift: %11s %14s %8s %14s %8s  %s\n",
                  "allocations", "bytes up", "copies", "bytes down", "copies",
                  "buffer");
  for (const Site *Each : processState().Sites)
    os::printToFile(
        os::standardError(), "memshift: %11zu %14zu %8zu %14zu %8zu  %s\n",
        Each->Allocations, Each->Uploaded.Bytes, Each->Uploaded.Copies,
        Each->Downloaded.Bytes, Each->Downloaded.Copies, Each->Description);
}

/// Counts an allocation at its site, which is null unless sites are kept.
inline Site *noteAllocation(Origin From) {
  if (!isChecking() && !isTracing())
    return nullptr;
  char Text[1024];
  const char *Name = From.Name ? From.Name : "unnamed";
  if (From.FileName)
    os::printToText(Text, sizeof(Text), "%s (%s:%d)", Name, From.FileName,
                    From.LineNumber);
  else
    os::printToText(Text, sizeof(Text), "%s", Name);

  const Lock Guard(&processState().Mutex);
  Array<Site *> &Known = processState().Sites;
  for (Site *Each : Known) {
    if (os::compareText(Each->Description, Text) == 0) {
      ++Each->Allocations;
      return Each;
    }
  }
  if (Known.itemCount() == 0 && isTracing())
    os::callAtExit(printTrace);
  Site *Made = newZeroed<Site>();
  Made->Description = requireMemory<char>(os::allocateHeap(sizeof(Text)));
  os::printToText(Made->Description, sizeof(Text), "%s", Text);
  Made->Allocations = 1;
  Known.append(Made);
  return Made;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_SITES_H
