//===- SyncEffect.cpp - What a call waits for and queues ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Analysis/Streams/SyncEffect.h"
#include "Api/Effects.h"

namespace memshift {

SyncEffect syncEffectOf(const Op &O) {
  if (O.is(Event::WaitForDevice) || O.is(Event::ResetDevice))
    return {SyncEffect::OfDevice};
  if (O.is(Event::WaitForStream) ||
      (O.as<Transfer>() && O.as<Transfer>()->Blocks) ||
      (O.as<LibraryCall>() && O.as<LibraryCall>()->Blocks))
    return {SyncEffect::OfStream};
  if (O.is(Event::WaitForEvent))
    return {SyncEffect::OfEvent};
  if (O.is(Event::Query) && O.text()->Result.K != ResultUse::Dropped)
    return {.May = O.as<Event>()->Value ? SyncEffect::OfEvent
                                        : SyncEffect::OfStream};
  if ((O.as<Event>() && O.as<Event>()->MayWait) ||
      (O.as<Free>() && O.as<Free>()->Takes != Memory::Host))
    return {.May = SyncEffect::OfDevice};
  return {};
}

bool isOrdering(const Op &O) {
  return mustWait(O) || O.is(Event::Query) || O.is(Event::StreamWaitsForEvent);
}

bool queuesWork(const Op &O) {
  return O.as<Launch>() || O.as<LibraryCall>() || O.as<Transfer>() ||
         O.is(Event::LaunchGraph) || O.is(Event::RecordEvent) ||
         O.is(Event::StreamWaitsForEvent);
}

bool mayQueueUnseenWork(const CallGraph &Calls, const Op &O) {
  return Calls.isOpaque(O) || (O.is(Event::Other) && O.as<Event>()->MayQueue);
}

bool printsOnDevice(const CallGraph &Calls, const Op &O, ForeignCode Assumed) {
  const bool Prints = api::sideEffectOf(O) == api::SideEffect::Prints;
  if (Assumed == ForeignCode::IsSilent)
    return Prints && O.Loc;
  return Prints || (O.call() && Calls.callees(O).empty());
}

uint8_t capturesAfter(const Op &O, uint8_t Before) {
  // A loop may begin any number, so this count is never reduced.
  static constexpr uint8_t Many = 4;
  if (Before == Many)
    return Many;
  if (O.is(Event::BeginCapture))
    return Before + 1;
  return O.is(Event::EndCapture) && Before > 0 ? Before - 1 : Before;
}

} // namespace memshift
