//===- Context.cpp - The analyses that rules share ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Analysis/Streams/StreamOrder.h"
#include "Lint/Trace/Trace.h"
#include "Transform/Prefetch/HintWriter.h"

namespace memshift::lint {

Analysis &Context::allMemory() {
  if (!AllMemory)
    AllMemory.emplace(Facts.Prog, IsWhole, FutureCalls::Ignored,
                      TrackedMemory::All);
  return *AllMemory;
}

const Trace &Context::trace() {
  if (!Run)
    Run = std::make_shared<Trace>(Facts);
  return *Run;
}

const Migrations &Context::migrations() {
  if (!AsWritten)
    AsWritten = findMigrations(Facts, Options.MinBytes);
  return *AsWritten;
}

const Migrations &Context::prefetches() {
  if (!Prefetched)
    Prefetched =
        placePrefetches(Facts, Options.MinBytes, [&](const PageNeed &Need) {
          return prefetch::canWrite(Hints, Need, /*HasRuntime=*/true);
        });
  return *Prefetched;
}

/// False if work can meet nothing but the host, on managed memory.
static bool mayOverlapOnAnyMemory(const Analysis &Facts) {
  return Facts.HasPinnedMemory || Facts.hasOp([](const Op &O) {
    const auto *Made = O.as<Allocate>();
    const auto *Copy = O.as<Transfer>();
    return (O.stream() && !O.stream()->IsDefault) || isMessage(O) ||
           (Made && Made->Name.ends_with("Async")) ||
           (Copy && Copy->Name.ends_with("Async"));
  });
}

std::pair<Analysis &, llvm::ArrayRef<MissingWait>> Context::missingWaits() {
  Analysis &View = mayOverlapOnAnyMemory(Facts) ? allMemory() : Facts;
  if (!MissingWaits)
    MissingWaits = findMissingWaits(View);
  return {View, *MissingWaits};
}

} // namespace memshift::lint
