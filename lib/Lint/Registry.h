//===- Registry.h - The list of rules ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_REGISTRY_H
#define MEMSHIFT_LINT_REGISTRY_H

#include "Lint/Rule.h"

namespace memshift::lint {

#define MEMSHIFT_RULE(Name) extern const Rule Name;
#include "Lint/Rules.def"

/// Sorted by name.
llvm::ArrayRef<const Rule *> allRules();
std::vector<llvm::StringRef> ruleNames();

inline RuleText textOf(const Rule *R) {
  return {R->Name, R->Summary, R->Help, R->IsOnByDefault};
}

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_REGISTRY_H
