//===- BaselineFuzzer.cpp - lint's baselines ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Fuzzing.h"
#include "Lint/Baseline.h"

void memshift::fuzz(llvm::StringRef Input) {
  auto Known = lint::Baseline::read(fileHolding(Input));
  if (!Known)
    return expectMessage(Known.takeError());
  constexpr size_t Count = 3;
  std::vector<lint::Finding> Findings(Count);
  for (lint::Finding &Found : Findings)
    Found.Rule = "mismatched-free";
  const unsigned Dropped = Known->dropKnown(Findings, Program());
  if (Dropped + Findings.size() != Count)
    std::abort();
}
