//===- Transfer.h - The program's own copies and fills ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_TRANSFER_H
#define MEMSHIFT_DETAIL_TRANSFER_H

#include "Needs.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// One end of a copy or fill.
struct Operand {
  explicit Operand(const void *Address)
      : Pointer(static_cast<char *>(const_cast<void *>(Address))),
        Allocated(findAllocation(Address)),
        Owner(Allocated ? &arenaOf(*Allocated) : nullptr) {}

  char *Pointer;
  // Both are null for memory that is not tracked.
  const Allocation *Allocated;
  Arena *Owner;

  size_t offset() const { return addressOf(Pointer) - Owner->start(); }
  bool hasRoomFor(size_t Bytes) const {
    if (!Owner)
      return Pointer != nullptr;
    const size_t End = Allocated->Extent.Begin + Allocated->Bytes;
    return offset() <= End && Bytes <= End - offset();
  }
  /// The arena is locked.
  bool holdsPointers() const { return Allocated && Allocated->Views; }
  /// From offsets in the transfer to offsets in the arena.
  Range inArena(Range Part) const {
    return Range{offset() + Part.Begin, offset() + Part.End};
  }

  /// Returns the address for a captured copy or fill, whose graph gets the
  /// need.
  char *capture(Capture Open, Work Kind, const void *OtherEnd) const {
    if (!Owner)
      return Pointer;
    int Device = 0;
    require(currentDevice(Device), "find the current device");
    const Depth Extent =
        Kind == Work::Writing ? Depth::FlatRelinking : Depth::Flat;
    recordCaptured(Open, KeptNeed{{addressOf(Pointer), Kind, Extent, nullptr,
                                   everything()},
                                  Allocated->Serial,
                                  Device,
                                  addressOf(OtherEnd)});
    keepOnDevice(*Owner);
    return static_cast<char *>(deviceAddressOf(Pointer));
  }
};

inline Status noteUseOrWait(DeviceCopy &Used, Stream Queue, Work Kind,
                            Range Part) {
  return Used.noteUse(Queue, Kind, Used.Owner->extentOf(Part))
             ? Succeeded
             : waitForStream(Queue);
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
    const Capture Open = IsBlocking ? Capture() : captureOf(Queue);
    if (Open.Recorded)
      return enqueueCopy(To.capture(Open, Work::Writing, From.Pointer),
                         From.capture(Open, Work::Reading, To.Pointer), Bytes,
                         Queue);
    const RelaxedCapture Relaxed;
    MEMSHIFT_TRY(currentDevice(Device));
    if (IsBlocking)
      MEMSHIFT_TRY(waitForStream(Queue));
    if (!To.Owner || !From.Owner)
      IsUntrackedOnHost = isHostMemory(To.Owner ? From.Pointer : To.Pointer);

    // In the order of their addresses, against a copy the other way.
    const bool IsTargetFirst = addressOf(To.Owner) < addressOf(From.Owner);
    const ArenaLock First((IsTargetFirst ? To : From).Owner);
    const ArenaLock Second(
        To.Owner == From.Owner ? nullptr : (IsTargetFirst ? From : To).Owner);
    if (To.Owner)
      MEMSHIFT_TRY(To.Owner->limitSegments());
    if (To.holdsPointers() || From.holdsPointers())
      return copyPointers(Range{0, Bytes});
    for (Range Rest = {0, Bytes}; !Rest.isEmpty();) {
      const Piece Next = sourcePiece(Rest);
      MEMSHIFT_TRY(copyPiece(Next.Extent, Next.Held));
      Rest.Begin = Next.Extent.End;
    }
    return Succeeded;
  }

private:
  /// Only on the host do pointers mean the same in every arena.
  Status copyPointers(Range Part) const {
    const bool IsOtherOnDevice =
        !(To.Owner && From.Owner) && !IsUntrackedOnHost;
    if (IsOtherOnDevice && From.Owner)
      return copyOnDevice(Part);
    if (!IsBlocking)
      MEMSHIFT_TRY(waitForStream(Queue));
    if (!IsOtherOnDevice)
      return copyOnHost(Part);
    const Range Target = To.inArena(Part);
    // No overwrite: the vendor may yet reject the source.
    MEMSHIFT_TRY(To.Owner->prepareHost(Target, Access::Write));
    To.Owner->expose();
    To.Owner->traceDownload(Part.bytes());
    MEMSHIFT_TRY(enqueueCopy(To.Pointer, From.Pointer, Part.bytes(), Queue));
    MEMSHIFT_TRY(waitForStream(Queue));
    translatePointers(*To.Owner, Target, To.Pointer, translatedToHost);
    return Succeeded;
  }

  Piece sourcePiece(Range Rest) const {
    if (!From.Owner)
      return Piece{
          Rest,
          {IsUntrackedOnHost ? HostSide : deviceSide(Device), NoFillByte}};
    const Piece Found = From.Owner->Map.firstPiece(From.inArena(Rest));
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
      To.Owner->replace(To.inArena(Part), Contents{0, Held.FillByte});
      return Succeeded;
    }
    // Earlier work on the stream may be writing a source that is not tracked.
    const bool IsReadyOnHost =
        Held.isOn(HostSide) && (From.Owner || IsBlocking);
    return IsReadyOnHost && !IsOnDevice ? copyOnHost(Part) : copyOnDevice(Part);
  }

  Status copyOnHost(Range Part) const {
    if (From.Owner) {
      MEMSHIFT_TRY(From.Owner->fetch(From.inArena(Part)));
      From.Owner->expose();
    }
    if (To.Owner) {
      MEMSHIFT_TRY(To.Owner->prepareHost(To.inArena(Part), Access::Overwrite));
      To.Owner->expose();
    }
    os::moveBytes(To.Pointer + Part.Begin, From.Pointer + Part.Begin,
                  Part.bytes());
    return Succeeded;
  }

  Status copyOnDevice(Range Part) const {
    const char *Source = From.Pointer;
    DeviceCopy *SourceCopy = nullptr;
    if (From.Owner) {
      MEMSHIFT_TRY(Evictor(Device).admit(*From.Owner, SourceCopy));
      MEMSHIFT_TRY(From.Owner->prepareDevice(
          *SourceCopy, From.Owner->wholePointers(From.inArena(Part)), Queue));
      Source = SourceCopy->Memory + From.offset();
    }
    char *Target = To.Pointer;
    DeviceCopy *TargetCopy = nullptr;
    if (To.Owner) {
      MEMSHIFT_TRY(Evictor(Device).admit(*To.Owner, TargetCopy));
      MEMSHIFT_TRY(To.Owner->followTransfers(*TargetCopy, To.inArena(Part),
                                             Work::Writing, Queue));
      Target = TargetCopy->Memory + To.offset();
    }

    MEMSHIFT_TRY(enqueueCopy(Target + Part.Begin, Source + Part.Begin,
                             Part.bytes(), Queue));
    if (IsUntrackedOnHost && To.Owner)
      To.Owner->traceUpload(Part.bytes());
    else if (IsUntrackedOnHost)
      From.Owner->traceDownload(Part.bytes());
    if (To.Owner) {
      To.Owner->noteWritingThread();
      To.Owner->replace(To.inArena(Part),
                        Contents{deviceSide(Device), NoFillByte});
      To.Owner->Misses = 0;
    }
    if (IsBlocking)
      return waitForStream(Queue);
    if (SourceCopy)
      MEMSHIFT_TRY(
          noteUseOrWait(*SourceCopy, Queue, Work::Reading, From.inArena(Part)));
    return TargetCopy ? noteUseOrWait(*TargetCopy, Queue, Work::Writing,
                                      To.inArena(Part))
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
inline Status fillOnDevice(Arena &Owner, Range Part, int FillByte,
                           Stream Queue) {
  int Device = 0;
  DeviceCopy *Filled = nullptr;
  MEMSHIFT_TRY(currentDevice(Device));
  MEMSHIFT_TRY(Evictor(Device).admit(Owner, Filled));
  MEMSHIFT_TRY(Owner.followTransfers(*Filled, Part, Work::Writing, Queue));
  MEMSHIFT_TRY(
      enqueueFill(Filled->Memory + Part.Begin, FillByte, Part.bytes(), Queue));
  Owner.replace(Part, Contents{deviceSide(Device), FillByte});
  return noteUseOrWait(*Filled, Queue, Work::Writing, Part);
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
  const Capture Open = IsBlocking ? Capture() : captureOf(Queue);
  if (Open.Recorded)
    return enqueueFill(To.capture(Open, Work::Writing, nullptr), Byte, Bytes,
                       Queue);
  const Range Part = To.inArena(Range{0, Bytes});
  const int FillByte = Byte & 0xFF;

  const RelaxedCapture Relaxed;
  const ArenaLock Guard(To.Owner);
  MEMSHIFT_TRY(To.Owner->limitSegments());
  // A walk reads pointers in the host copy.
  if (To.holdsPointers()) {
    MEMSHIFT_TRY(waitForStream(Queue));
    MEMSHIFT_TRY(To.Owner->prepareHost(Part, Access::Overwrite));
    To.Owner->expose();
    os::fillBytes(To.Pointer, FillByte, Bytes);
    return Succeeded;
  }
  // If it were put off, the fill would wait for the kernels of other streams.
  // It can fail where the program's would not: on another device's stream.
  // A buffer with no copy is not worth an eviction.
  if (!IsBlocking && (To.Owner->firstCopy() || !isMemoryShort()) &&
      attempt([&] { return fillOnDevice(*To.Owner, Part, FillByte, Queue); }))
    return Succeeded;
  // Whichever side needs the bytes first will write them.
  MEMSHIFT_TRY(waitForStream(Queue));
  To.Owner->replace(Part, Contents{0, FillByte});
  return Succeeded;
}

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_TRANSFER_H
