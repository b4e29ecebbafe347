//===- Untraced.h - Pointers that come from code not seen -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_UNTRACED_H
#define MEMSHIFT_LINT_UNTRACED_H

#include "Analysis/Analysis.h"
#include "Report/Diagnostic.h"

namespace memshift::lint {

/// A pointer that the device gets, and that leads to no buffer but may be one.
struct UntracedPointer {
  Site At;
  /// The argument, less its offsets and casts.
  const Expr *Base = nullptr;
  /// As the source spells it, in quotes.
  std::string Name;
};

std::vector<UntracedPointer> findUntraced(const Analysis &Facts);

/// Whether the callers of some of the files are not seen, as no `main` is.
bool hasUnseenCallers(const Analysis &Facts);

/// Says what that has hidden, so that a library does not pass in silence.
std::optional<Diagnostic> noteUnseenCallers(const Analysis &Facts);

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_UNTRACED_H
