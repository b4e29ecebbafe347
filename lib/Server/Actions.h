//===- Actions.h - Fixes and rewrites to offer ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SERVER_ACTIONS_H
#define MEMSHIFT_SERVER_ACTIONS_H

#include "Server/Project.h"

namespace memshift {

/// A checked result of a fix or a rewrite.
struct Change {
  std::vector<SourceFile> Files;
  std::vector<RewrittenFile> Changed;
  /// What the user should know, with one line for each thing.
  std::string Notes;
};

struct Action {
  std::string Title;
  /// One of the protocol's kinds.
  llvm::StringRef Kind;
  /// With Title, it tells the action from the others of a range.
  unsigned Offset = 0;
  /// The diagnostic that it mends, if any.
  std::optional<llvm::json::Value> Mends;
  /// Parses and checks, so it is slow. Fails with the reason if nothing would
  /// change. Call it before the project's next check.
  std::function<llvm::Expected<Change>()> Make;
};

/// For the findings and the managed buffers in Selection, or on its lines.
std::vector<Action> actionsAt(const Project &Owner, Span Selection);

} // namespace memshift

#endif // MEMSHIFT_SERVER_ACTIONS_H
