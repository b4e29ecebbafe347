//===- Transfer.h - The program's own copies and fills ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_TRANSFER_H
#define MEMSHIFT_DETAIL_TRANSFER_H

#include "Registry.h"

namespace memshift {
namespace detail {

/// One end of a copy or fill.
struct Operand {
  explicit Operand(const void *Address)
      : Pointer(static_cast<char *>(const_cast<void *>(Address))),
        Owner(findBuffer(Address)) {}

  char *Pointer;
  /// Null for memory that is not tracked.
  Buffer *Owner;

  size_t offset() const { return addressOf(Pointer) - Owner->start(); }
  bool hasRoomFor(size_t Bytes) const {
    return Owner ? Bytes <= Owner->Host.Bytes - offset() : Pointer != nullptr;
  }
  /// From offsets in the transfer to offsets in the buffer.
  Range inBuffer(Range Part) const {
    return Range{offset() + Part.Begin, offset() + Part.End};
  }
  pthread_mutex_t *mutex() const { return Owner ? &Owner->Mutex : nullptr; }
};

inline Status noteUseOrWait(DeviceCopy &Used, Stream Queue, Work Kind) {
  return Used.noteUse(Queue, Kind) ? Succeeded : waitForStream(Queue);
}

/// Copies each piece of the source on the side where it already is.
class Transfer {
public:
  Transfer(void *Target, const void *Source, Stream Chosen, bool Blocks)
      : To(Target), From(Source), Queue(canonicalStream(Chosen)),
        IsBlocking(Blocks) {}

  Status perform(size_t Bytes) {
    if (Bytes == 0)
      return Succeeded;
    if (!To.hasRoomFor(Bytes) || !From.hasRoomFor(Bytes))
      return raiseInvalidValue();
    refuseCapture(Queue);
    MEMSHIFT_TRY(currentDevice(Device));
    if (IsBlocking)
      MEMSHIFT_TRY(waitForStream(Queue));
    if (!To.Owner || !From.Owner)
      IsUntrackedOnHost = isHostMemory(To.Owner ? From.Pointer : To.Pointer);

    // In the order of their addresses, against a copy the other way.
    const bool IsTargetFirst = addressOf(To.Owner) < addressOf(From.Owner);
    const Lock First((IsTargetFirst ? To : From).mutex());
    const Lock Second(
        To.Owner == From.Owner ? nullptr : (IsTargetFirst ? From : To).mutex());
    if (To.Owner)
      MEMSHIFT_TRY(To.Owner->limitSegments());
    for (Range Rest = {0, Bytes}; !Rest.isEmpty();) {
      const Piece Next = sourcePiece(Rest);
      MEMSHIFT_TRY(copyPiece(Next.Extent, Next.Held));
      Rest.Begin = Next.Extent.End;
    }
    return Succeeded;
  }

private:
  Piece sourcePiece(Range Rest) const {
    if (!From.Owner)
      return Piece{
          Rest, {IsUntrackedOnHost ? HostSide : deviceSide(Device), NoFiller}};
    const Piece Found = From.Owner->Map.firstPiece(From.inBuffer(Rest));
    return Piece{{Rest.Begin, Rest.Begin + Found.Extent.bytes()}, Found.Held};
  }

  Status copyPiece(Range Part, Contents Held) {
    const bool IsOnDevice = Held.isOn(deviceSide(Device));
    if (!To.Owner) {
      if (!IsUntrackedOnHost || (IsOnDevice && !Held.needsNoDownload()))
        return copyOnDevice(Part);
      // Earlier work on the stream may be using the target.
      if (!IsBlocking)
        MEMSHIFT_TRY(waitForStream(Queue));
      return copyOnHost(Part);
    }
    if (Held.isFilled()) {
      To.Owner->replace(To.inBuffer(Part), Contents{0, Held.Filler});
      return Succeeded;
    }
    // Earlier work on the stream may be writing a source that is not tracked.
    const bool IsReadyOnHost =
        Held.isOn(HostSide) && (From.Owner || IsBlocking);
    return IsReadyOnHost && !IsOnDevice ? copyOnHost(Part) : copyOnDevice(Part);
  }

  Status copyOnHost(Range Part) const {
    if (From.Owner)
      MEMSHIFT_TRY(From.Owner->fetch(From.inBuffer(Part)));
    if (To.Owner)
      MEMSHIFT_TRY(To.Owner->prepareHost(To.inBuffer(Part), Access::Overwrite));
    __builtin_memmove(To.Pointer + Part.Begin, From.Pointer + Part.Begin,
                      Part.bytes());
    return Succeeded;
  }

  Status copyOnDevice(Range Part) const {
    const char *Source = From.Pointer;
    DeviceCopy *SourceCopy = nullptr;
    if (From.Owner) {
      MEMSHIFT_TRY(From.Owner->copyOn(Device, SourceCopy));
      MEMSHIFT_TRY(
          From.Owner->prepareDevice(*SourceCopy, From.inBuffer(Part), Queue));
      Source = SourceCopy->Memory + From.offset();
    }
    char *Target = To.Pointer;
    DeviceCopy *TargetCopy = nullptr;
    if (To.Owner) {
      MEMSHIFT_TRY(To.Owner->copyOn(Device, TargetCopy));
      MEMSHIFT_TRY(TargetCopy->followRefresh(Queue));
      Target = TargetCopy->Memory + To.offset();
    }

    MEMSHIFT_TRY(enqueueCopy(Target + Part.Begin, Source + Part.Begin,
                             Part.bytes(), Queue));
    if (To.Owner) {
      To.Owner->replace(To.inBuffer(Part),
                        Contents{deviceSide(Device), NoFiller});
      To.Owner->Misses = 0;
    }
    if (IsBlocking)
      return waitForStream(Queue);
    if (SourceCopy)
      MEMSHIFT_TRY(noteUseOrWait(*SourceCopy, Queue, Work::Reading));
    return TargetCopy ? noteUseOrWait(*TargetCopy, Queue, Work::Writing)
                      : Succeeded;
  }

  const Operand To;
  const Operand From;
  Stream Queue;
  bool IsBlocking;
  bool IsUntrackedOnHost = false;
  int Device = 0;
};

/// Owner's mutex is held.
inline Status fillOnDevice(Buffer &Owner, Range Part, int Filler,
                           Stream Queue) {
  int Device = 0;
  DeviceCopy *Filled = nullptr;
  MEMSHIFT_TRY(currentDevice(Device));
  MEMSHIFT_TRY(Owner.copyOn(Device, Filled));
  MEMSHIFT_TRY(Filled->followRefresh(Queue));
  MEMSHIFT_TRY(
      enqueueFill(Filled->Memory + Part.Begin, Filler, Part.bytes(), Queue));
  Owner.replace(Part, Contents{deviceSide(Device), Filler});
  return noteUseOrWait(*Filled, Queue, Work::Writing);
}

/// Target is tracked.
inline Status fillTracked(void *Target, int Byte, size_t Bytes, Stream Chosen,
                          bool IsBlocking) {
  if (Bytes == 0)
    return Succeeded;
  const Operand To(Target);
  if (!To.Owner || !To.hasRoomFor(Bytes))
    return raiseInvalidValue();
  Stream Queue = canonicalStream(Chosen);
  refuseCapture(Queue);
  const Range Part = To.inBuffer(Range{0, Bytes});
  const int Filler = Byte & 0xFF;

  const Lock Guard(To.mutex());
  MEMSHIFT_TRY(To.Owner->limitSegments());
  // If it were put off, the fill would wait for the kernels of other streams.
  // It can fail where the program's would not: on another device's stream.
  if (!IsBlocking &&
      attempt([&] { return fillOnDevice(*To.Owner, Part, Filler, Queue); }))
    return Succeeded;
  // Whichever side needs the bytes first will write them.
  MEMSHIFT_TRY(waitForStream(Queue));
  To.Owner->replace(Part, Contents{0, Filler});
  return Succeeded;
}

} // namespace detail
} // namespace memshift

#endif // MEMSHIFT_DETAIL_TRANSFER_H
