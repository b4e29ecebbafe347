//===- CallEffects.cpp - What the calls in unparsed code may do -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/CallEffects.h"
#include "Analysis/Streams/StreamIdentity.h"
#include "Transform/Configurations/Syntax.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

CallEffects::CallEffects(Analysis &Facts, const NameIndex &Names,
                         const Templates &Generic)
    : Facts(Facts), Names(Names), Generic(Generic) {
  if (Facts.hasOp([](const Op &O) {
        return O.is(Event::WaitForEvent) || O.is(Event::StreamWaitsForEvent);
      }))
    RestingOnEvents = restingOnWaits(Facts);
}

/// An event that is not known to be harmless affects every buffer.
BufferSet CallEffects::affectedBy(const Op &O) const {
  const BufferSet &All = Facts.Pointers.buffers();
  if (Facts.Pointers.isOpaque(O) || (O.call() && O.call()->IsSpawned) ||
      destroysStream(O))
    return All;
  if (O.is(Event::RecordEvent))
    return RestingOnEvents;
  const auto *Happened = O.as<Event>();
  // No wait was planned for such work, as for a kernel that prints.
  if (O.as<Launch>() || O.as<LibraryCall>() ||
      (Happened && Happened->MayQueue) ||
      (O.as<Transfer>() && Facts.Prog.Tracks == TrackedMemory::Explicit))
    return restingOnWaits(Facts);
  if (O.is(Event::Exit))
    return Names.touchedAtExit();
  const bool IsHarmless =
      !Happened || isExplicitWait(O) ||
      is_contained({Event::Query, Event::QueryConcurrentAccess,
                    Event::StreamWaitsForEvent, Event::JoinThread,
                    Event::SystemFence, Event::GetLastError, Event::RuntimeCall,
                    Event::Throw, Event::Other},
                   Happened->K);
  return IsHarmless ? BufferSet() : All;
}

const BufferSet &CallEffects::affectedByCalling(FunctionId Callee) {
  const auto [Entry, IsNew] = ByCallee.try_emplace(Callee);
  BufferSet &Found = Entry->second;
  if (!IsNew)
    return Found;
  Found = Names.restingOnCall(Callee);
  for (const FunctionId Id : Facts.Pointers.closure(Callee))
    forEachOp(Facts.Prog.Functions[Id].Body,
              [&](const Op &O) { Found |= affectedBy(O); });
  return Found;
}

BufferSet CallEffects::affectedBy(TokenRange Code, Location Loc) {
  const bool IsCaught = any_of(Names.functionsAt(Loc), [&](FunctionId Id) {
    return Facts.Pointers.mayBeCaught(Id);
  });
  BufferSet Found;
  for (const auto [At, Word] : enumerate(Code)) {
    const bool IsCalled = isCalled(Code, At);
    const bool IsMember = At > 0 && is_contained({".", "->"}, Code[At - 1]);
    const bool IsDeclared = At > 0 && isOperand(Code[At - 1]);
    const bool IsVariable = !IsMember && Names.isVariable(Word, Loc);
    // A function that is only named may be called through its address, and the
    // name of a class may bring any of its methods.
    std::vector<FunctionId> Callees = Names.methods(Word);
    if (!IsDeclared && !IsVariable && (IsCalled || !IsMember))
      append_range(Callees, Names.functions(Word));
    for (const FunctionId Callee : Callees) {
      Found |= affectedByCalling(Callee);
      if (IsCaught &&
          Facts.mayRun(Callee, [](const Op &O) { return O.is(Event::Throw); }))
        return Facts.Pointers.buffers();
    }
    if (!Names.functions(Word).empty() && !IsVariable)
      continue;
    const bool IsUnseen =
        Names.isUnseenFunction(Word) && Generic.definitionsOf(Word).empty();
    // A lambda, a functor or a pointer to a function may do anything.
    if (reordersWork(Word, IsCalled) ||
        (IsCalled && !IsDeclared && (IsVariable || IsUnseen)))
      return Facts.Pointers.buffers();
    if (Word.contains("EventRecord") && At + 2 < Code.size() &&
        Names.isVariable(Code[At + 2], Loc))
      Found |= RestingOnEvents;
    if (mayQueueWork(Word,
                     IsCalled && Facts.Prog.Tracks == TrackedMemory::Explicit))
      Found |= restingOnWaits(Facts);
  }
  return Found;
}

bool CallEffects::mayWait(TokenRange Code) const {
  return waits(Code) || any_of(Code, [&](StringRef Word) {
           return any_of(Names.functions(Word),
                         [&](FunctionId Id) { return Names.mayWait(Id); });
         });
}

} // namespace memshift
