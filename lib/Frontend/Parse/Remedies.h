//===- Remedies.h - What one parse learns for the next ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_REMEDIES_H
#define MEMSHIFT_FRONTEND_PARSE_REMEDIES_H

#include "Frontend/Parse/ParseLog.h"
#include "Frontend/Parse/SourceFileSystem.h"
#include <map>
#include <optional>
#include <set>

namespace clang {
class ASTContext;
} // namespace clang

namespace memshift {

/// Names a token in every parse of one file.
struct TokenKey {
  TokenKey(clang::SourceLocation Loc, const clang::SourceManager &SM);

  /// Of the token, or of the macro call that gives it. Invalid until the parse
  /// has entered that file.
  clang::SourceLocation find(const clang::SourceManager &SM) const;
  auto operator<=>(const TokenKey &) const = default;

  unsigned Offset = 0;
  /// Tells the tokens of a macro apart.
  unsigned SpellingOffset = 0;
  std::string File;
};

/// A set of execution spaces.
enum Spaces : uint8_t { HostSpace = 1, DeviceSpace = 2 };

/// How to get past the errors of earlier parses.
struct Remedies {
  struct Cause {
    TokenKey Where;
    std::string Message;
  };
  struct Specifiers {
    /// Where is the first token of the function's qualified name.
    Cause Error;
    unsigned Added = 0;
  };
  struct Rejection {
    Cause Error;
    TokenKey End;
  };

  Repairs Texts;
  /// The execution spaces that a declaration lacks, by the token that they are
  /// to follow.
  std::map<TokenKey, Specifiers> SpacesAfter;
  /// The `auto` of each parameter that has one before C++20.
  std::set<TokenKey> AutoParameters;
  /// The functions whose bodies are skipped, by their names.
  std::map<TokenKey, Rejection> Rejected;
};

/// Whether the error is one that a missing header or macro would give, or a
/// mistake that no compiler accepts.
bool suggestsMissingFlags(const Complaint &Error);

/// Given, and what makes Clang read more of the unit as nvcc does. Unset if
/// there is no more of that.
std::optional<Remedies> findRepairs(const Remedies &Given, const ParseLog &Log,
                                    clang::ASTContext &Ctx, FileCache &Files);

/// Given, and the user's functions that hold the errors. Unset if there are no
/// more, or if the file is of no use without them.
std::optional<Remedies> findRejections(const Remedies &Given,
                                       const ParseLog &Log,
                                       clang::ASTContext &Ctx);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_REMEDIES_H
