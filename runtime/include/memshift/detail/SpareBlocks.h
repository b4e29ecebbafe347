//===- SpareBlocks.h - Reusing freed host blocks ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A program that allocates in a loop would map, fault in and register the same
// block again and again. Zeroing the last one costs far less.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_SPAREBLOCKS_H
#define MEMSHIFT_DETAIL_SPAREBLOCKS_H

#include "HostMemory.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

constexpr size_t SpareBlockLimit = 16;
constexpr size_t SpareByteLimit = size_t(256) << 20;

/// Disposes of the oldest spare blocks, until they come to Bytes.
inline void dropSpareBlocks(size_t Bytes) {
  for (size_t Dropped = 0; Dropped < Bytes;) {
    HostBlock Oldest;
    {
      const Lock Guard(&processState().Mutex);
      Array<HostBlock> &Spare = processState().SpareBlocks;
      if (Spare.itemCount() == 0)
        return;
      Oldest = Spare[0];
      Spare.eraseBetween(0, 1);
    }
    Dropped += Oldest.Bytes;
    Oldest.dispose();
  }
}

inline bool takeSpareBlock(HostBlock &Result, size_t Bytes) {
  const Lock Guard(&processState().Mutex);
  Array<HostBlock> &Spare = processState().SpareBlocks;
  for (size_t Position = Spare.itemCount(); Position-- != 0;) {
    if (Spare[Position].Bytes != Bytes)
      continue;
    Result = Spare[Position];
    Spare.eraseBetween(Position, Position + 1);
    return true;
  }
  return false;
}

/// Makes Result a zeroed block, unless the host is out of memory.
inline bool takeBlock(HostBlock &Result, size_t Bytes) {
  if (Bytes < MappedFromBytes)
    return Result.create(Bytes);
  if (takeSpareBlock(Result, Bytes)) {
    parallelFor(Result.Memory, Bytes, [](char *ReachableParts, size_t Length) {
      os::fillBytes(ReachableParts, 0, Length);
    });
    return true;
  }
  // So the spare blocks add nothing to the most that the blocks ever take.
  dropSpareBlocks(Bytes);
  return Result.create(Bytes);
}

/// Unregistering would have waited for the copies that use a pinned block. With
/// IsIdle there are none.
inline bool isFitToSpare(const HostBlock &Freed, bool IsIdle) {
  if (Freed.Bytes < MappedFromBytes || Freed.Bytes > SpareByteLimit)
    return false;
  // A large block that was never pinned has few pages to save.
  if (!Freed.IsPinned)
    return Freed.Bytes < PinnedFromBytes;
  int Device = 0;
  return attempt([&] { return currentDevice(Device); }) &&
         knownDeviceCount() == 1 && (IsIdle || attempt(waitByFreeing));
}

inline void retireBlock(HostBlock Freed, bool IsIdle) {
  if (!isFitToSpare(Freed, IsIdle))
    return Freed.dispose();
  size_t Excess = 0;
  {
    const Lock Guard(&processState().Mutex);
    Array<HostBlock> &Spare = processState().SpareBlocks;
    Spare.append(Freed);
    size_t Total = 0;
    for (const HostBlock &Each : Spare)
      Total += Each.Bytes;
    Excess = Total > SpareByteLimit ? Total - SpareByteLimit
                                    : Spare.itemCount() > SpareBlockLimit;
  }
  dropSpareBlocks(Excess);
}

// Plain code has no registry: a block's record lies just before its memory.

inline Status allocatePlain(void **Result, size_t Bytes) {
  if (!Result)
    return raiseInvalidValue();
  *Result = nullptr;
  if (Bytes == 0)
    return Succeeded;
  HostBlock Block;
  if (!takeBlock(Block, Bytes))
    return raiseOutOfMemory();
  if (!mayBeSparse(Bytes))
    Block.tryToPin();
  os::copyBytes(Block.Memory - sizeof(Block), &Block, sizeof(Block));
  *Result = Block.Memory;
  return Succeeded;
}

inline void releasePlain(const volatile void *Pointer) {
  if (!Pointer)
    return;
  const char *Memory = static_cast<char *>(const_cast<void *>(Pointer));
  HostBlock Block;
  os::copyBytes(&Block, Memory - sizeof(Block), sizeof(Block));
  retireBlock(Block, /*IsIdle=*/false);
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_SPAREBLOCKS_H
