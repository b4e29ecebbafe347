//===- Context.cpp - The analyses that rules share ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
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

} // namespace memshift::lint
