//===- ParseLog.h - What one parse has met ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_PARSELOG_H
#define MEMSHIFT_FRONTEND_PARSE_PARSELOG_H

#include "clang/Basic/SourceLocation.h"
#include "clang/Basic/TokenKinds.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"
#include <string>
#include <vector>

namespace clang {
class FunctionDecl;
class IdentifierInfo;
} // namespace clang

namespace memshift {

/// An error of Clang's, or a warning that it reads the code otherwise than
/// nvcc.
struct Complaint {
  unsigned Id = 0;
  clang::SourceLocation Loc;
  std::string Message;
  /// The function whose body Clang was in, if any.
  const clang::FunctionDecl *In = nullptr;
  /// Where the templates around Loc were asked for, innermost first.
  llvm::SmallVector<clang::SourceLocation, 2> Requests;
  /// The names of the functions that have the wrong __host__ or __device__:
  /// those that this declaration repeats, or that this call means.
  llvm::SmallVector<clang::SourceLocation, 1> Redeclared;
  llvm::SmallVector<clang::SourceLocation, 1> Callees;
};

/// Holds as long as the parse's AST.
struct ParseLog {
  struct Token {
    clang::SourceLocation Loc;
    clang::tok::TokenKind Kind;
    /// Set for an identifier or a keyword.
    const clang::IdentifierInfo *Word;
  };

  /// After macros are expanded.
  std::vector<Token> Tokens;
  /// What stands between this parse and an AST that can be lowered.
  std::vector<Complaint> Obstacles;
  /// The errors that did no harm, or that a remedy has prevented. A rejected
  /// function has one, and a skipped body.
  std::vector<Complaint> Tolerated;
  /// The definitions that templates were instantiated from.
  llvm::DenseSet<const clang::FunctionDecl *> Instantiated;
};

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_PARSELOG_H
