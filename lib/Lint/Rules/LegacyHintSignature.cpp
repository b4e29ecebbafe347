//===- LegacyHintSignature.cpp - A hint that CUDA 13 lacks ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Wording.h"
#include "Transform/Prefetch/Upgrade.h"

using namespace llvm;

namespace memshift::lint {

static std::vector<Finding> check(Context &Shared) {
  const Analysis &Facts = Shared.Facts;
  const Program &Prog = Facts.Prog;
  std::vector<Finding> Findings;
  Facts.forEach<Hint>([&](const Site &At, const Hint &Given) {
    const bool IsNumbered = Given.Says == Hint::Numbered;
    if (!(IsNumbered || StringRef(Given.Name).contains("_v2")) ||
        !needsUpgrade(Prog, At))
      return;
    const std::string Name = StringRef(Given.Name).split('_').first.str();
    Finding &Found = Findings.emplace_back();
    Found.Loc = At.Operation->Loc;
    Found.Message = Name + (IsNumbered ? " with a device number" : "_v2") +
                    " does not compile on CUDA 13";
    noteAllocations(Facts, Facts.Pointers.buffers(Given.Pointer), Found);
    if (canUpgrade(Prog, Given))
      Found.Fix = [&Prog, At](EditSet &Edits) { upgradeHint(Prog, At, Edits); };
  });
  return Findings;
}

extern const Rule LegacyHintSignature{
    "legacy-hint-signature",
    "A prefetch or advice has a form that CUDA 13 removed",
    "CUDA 13 takes a cudaMemLocation in place of a device number, and has no "
    "_v2 names. Choose the form by CUDART_VERSION, as memshift prefetch "
    "--upgrade does.",
    check};

} // namespace memshift::lint
