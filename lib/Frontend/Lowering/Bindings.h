//===- Bindings.h - Names and scopes of one unit ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_BINDINGS_H
#define MEMSHIFT_FRONTEND_LOWERING_BINDINGS_H

#include "Frontend/Lowering/SourceMap.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace memshift::lowering {

/// Records what each name of a unit means, and what names each scope has.
class BindingRecorder {
public:
  /// Listens to PP from now on.
  BindingRecorder(clang::Preprocessor &PP, const SourceMap &Sources);

  /// Call once the unit is parsed.
  Bindings record(clang::ASTContext &Ctx) const;

  struct Expansion {
    llvm::StringRef Name;
    clang::SourceLocation Loc;
    clang::SourceLocation Definition;
  };

private:
  class Listener;

  clang::Preprocessor &PP;
  const SourceMap &Sources;
  std::vector<Expansion> Expansions;
  /// Each inclusion of a file.
  std::vector<clang::FileID> Files;
};

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_BINDINGS_H
