//===- Rule.h - What a lint rule is given, and gives ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_RULE_H
#define MEMSHIFT_LINT_RULE_H

#include "Edit/Edit.h"
#include "Report/Diagnostic.h"
#include <functional>

namespace memshift::lint {

class Context;

struct Finding : Diagnostic {
  /// Makes the edits that mend it. Unset if there is no safe fix. It is called
  /// while the Context lives, and its edits may repeat those of another.
  std::function<void(EditSet &)> Fix;
};

struct Rule {
  llvm::StringLiteral Name;
  /// One line, with no full stop.
  llvm::StringLiteral Summary;
  /// Why it matters, and what to do about it.
  llvm::StringLiteral Help;
  /// The findings, in any order. The caller names their rule.
  std::vector<Finding> (*Check)(Context &);
  bool IsOnByDefault = true;
};

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_RULE_H
