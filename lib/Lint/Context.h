//===- Context.h - The analyses that rules share ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_CONTEXT_H
#define MEMSHIFT_LINT_CONTEXT_H

#include "Analysis/Pages/Migration.h"
#include "Analysis/Streams/MissingSync.h"
#include "Settings/Size.h"
#include "Transform/Prefetch/HintPrinter.h"

namespace memshift::lint {

class Trace;

struct RuleOptions {
  /// A smaller buffer is not worth a prefetch.
  int64_t MinBytes = DefaultMinBytes;
  /// Also report what cannot be traced to a managed allocation.
  bool Pedantic = false;
};

class Context {
public:
  Context(const Program &Prog, bool IsWhole, RuleOptions Options)
      : Facts(Prog, IsWhole), Options(Options), IsWhole(IsWhole) {}

  Analysis Facts;
  prefetch::HintContext Hints{Facts};
  const RuleOptions Options;

  /// As Facts, with device, pinned and host memory for buffers too. It costs as
  /// much again, so a rule asks only where it may find something.
  Analysis &allMemory();
  const Trace &trace();
  /// Of the program as it is.
  const Migrations &migrations();
  /// What `memshift prefetch` would do.
  const Migrations &prefetches();
  /// With the analysis whose buffers they are about.
  std::pair<Analysis &, llvm::ArrayRef<MissingWait>> missingWaits();

private:
  const bool IsWhole;
  std::optional<Analysis> AllMemory;
  std::shared_ptr<const Trace> Run;
  std::optional<Migrations> AsWritten;
  std::optional<Migrations> Prefetched;
  std::optional<std::vector<MissingWait>> MissingWaits;
};

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_CONTEXT_H
