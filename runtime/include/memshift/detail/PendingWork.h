//===- PendingWork.h - Queued work, by the bytes that it uses ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Work on one part of a device copy is independent of work on another. So each
// record has an extent, and a wait or an ordering passes over the records that
// do not overlap the bytes that it is for.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_PENDINGWORK_H
#define MEMSHIFT_DETAIL_PENDINGWORK_H

#include "Globals.h"
#include "Validity.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// The hull of work that has no event of its own.
class Footprint {
public:
  void add(Range Part, Work Kind) {
    Used = Used.joinedWith(Part);
    if (Kind == Work::Writing)
      Written = Written.joinedWith(Part);
  }

  /// The strongest work on any byte of Part.
  Work within(Range Part) const {
    if (Written.overlaps(Part))
      return Work::Writing;
    return Used.overlaps(Part) ? Work::Reading : Work::Nothing;
  }

  /// The strongest work on Part that add() would make no change for.
  Work throughout(Range Part) const {
    if (Written.covers(Part))
      return Work::Writing;
    return Used.covers(Part) ? Work::Reading : Work::Nothing;
  }

  void forget(Range Part) {
    if (Part.covers(Used))
      *this = Footprint();
  }

private:
  Range Used;
  Range Written;
};

/// Work that an event follows. Its stream may have been destroyed since, so the
/// handle is only compared.
struct Pending {
  Stream Queue;
  /// Tells the per-thread streams apart, which share a handle.
  const ThreadState *Thread;
  Event Done;
  Range Extent;
  /// Nothing for a spare record.
  Work Kind;
  /// For a refresh, the copies that it reads.
  Sides Sources;
  /// The legacy stream of the copy's own device is known to follow it.
  bool PrecedesLegacy;

  bool isOn(Range Part, Work Least = Work::Reading) const {
    return Kind >= Least && Extent.overlaps(Part);
  }
};

class PendingList : public Array<Pending> {
public:
  /// Records an event behind work that was just queued. Null on failure.
  Pending *record(Stream Queue, Range Part, Work Kind) {
    const ThreadState *Thread =
        Queue == MEMSHIFT_API(StreamPerThread) ? &threadState() : nullptr;
    Pending *Slot = slotFor(Queue, Thread, Part, Kind);
    if (!Slot)
      return nullptr;
    if (Slot->Kind == Work::Nothing)
      *Slot =
          Pending{Queue, Thread, Slot->Done, {0, 0}, Work::Nothing, 0, false};
    if (!attempt([&] { return moveEvent(*Slot); }))
      return nullptr;
    Slot->Extent = Slot->Extent.joinedWith(Part);
    Slot->Kind = greater(Slot->Kind, Kind);
    Slot->PrecedesLegacy = Queue == legacyStream();
    return Slot;
  }

  bool isOn(Range Part, Work Least = Work::Reading) const {
    for (const Pending &Each : *this)
      if (Each.isOn(Part, Least))
        return true;
    return false;
  }

  /// Orders what is queued next on Queue after the work on Part.
  Status precede(Stream Queue, Range Part, Work Least = Work::Reading) const {
    for (const Pending &Each : *this)
      if (Each.isOn(Part, Least))
        MEMSHIFT_TRY(enqueueWait(Each.Done, Queue));
    return Succeeded;
  }

  Status waitFor(Range Part, Work Least = Work::Reading) {
    for (Pending &Each : *this)
      if (Each.isOn(Part, Least))
        MEMSHIFT_TRY(finish(Each));
    return Succeeded;
  }

  static Status finish(Pending &Awaited) {
    MEMSHIFT_TRY(MEMSHIFT_API(EventSynchronize)(Awaited.Done));
    Awaited.Kind = Work::Nothing;
    return Succeeded;
  }

  /// Drops the records that lie wholly in Part, and returns their sources.
  Sides forget(Range Part) {
    Sides Sources = 0;
    for (Pending &Each : *this) {
      if (Each.Kind == Work::Nothing || !Part.covers(Each.Extent))
        continue;
      Sources |= Each.Sources;
      Each.Kind = Work::Nothing;
    }
    return Sources;
  }

  void destroy() {
    for (const Pending &Each : *this)
      destroyEvent(Each.Done);
    dispose();
  }

  static void destroyEvent(Event Marker) {
    if (Marker)
      (void)MEMSHIFT_API(EventDestroy)(Marker);
  }

private:
  /// Records the slot's event again, after a wait for its last record: a new
  /// stream can have the handle of a destroyed one whose work still runs.
  static Status moveEvent(Pending &Slot) {
    if (Slot.Kind != Work::Nothing)
      MEMSHIFT_TRY(enqueueWait(Slot.Done, Slot.Queue));
    return enqueueEvent(Slot.Done, Slot.Queue);
  }

  /// A chunk's reads are kept apart from its writes, so that another device can
  /// fetch what the last step wrote while this step reads it.
  Pending *slotFor(Stream Queue, const ThreadState *Thread, Range Part,
                   Work Kind) {
    const size_t SlotLimit = 64;
    Pending *Spare = nullptr;
    Pending *SameStream = nullptr;
    for (Pending &Each : *this) {
      if (Each.Kind == Work::Nothing)
        Spare = &Each;
      else if (Each.Queue == Queue && Each.Thread == Thread)
        SameStream = &Each;
      if (SameStream == &Each && Each.Extent.equals(Part) &&
          (Each.Kind == Kind || Part.equals(everything())))
        return &Each;
    }
    if (Spare)
      return Spare;
    if (itemCount() < SlotLimit) {
      append(Pending());
      return &last();
    }
    // The slots were filled in turn, so this one is likely to be the oldest.
    Pending &Oldest = (*this)[Reused % SlotLimit];
    const RelaxedCapture Relaxed;
    if (!attempt([&] { return MEMSHIFT_API(EventQuery)(Oldest.Done); }))
      return SameStream;
    ++Reused;
    Oldest.Kind = Work::Nothing;
    return &Oldest;
  }

  size_t Reused;
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_PENDINGWORK_H
