//===- Registry.cpp - The list of rules -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Registry.h"

using namespace llvm;

namespace memshift::lint {

ArrayRef<const Rule *> allRules() {
  static const std::vector<const Rule *> Sorted = [] {
    std::vector<const Rule *> Rules = {
#define MEMSHIFT_RULE(Name) &(Name),
#include "Lint/Rules.def"
    };
    sort(Rules, [](const Rule *A, const Rule *B) { return A->Name < B->Name; });
    return Rules;
  }();
  return Sorted;
}

std::vector<StringRef> ruleNames() {
  std::vector<StringRef> Names;
  for (const Rule *Each : allRules())
    Names.push_back(Each->Name);
  return Names;
}

} // namespace memshift::lint
