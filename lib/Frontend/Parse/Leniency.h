//===- Leniency.h - Makes Clang as lenient as nvcc --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_PARSE_LENIENCY_H
#define MEMSHIFT_FRONTEND_PARSE_LENIENCY_H

#include "Frontend/Parse/Remedies.h"
#include "clang/Basic/Diagnostic.h"

namespace clang {
class CompilerInstance;
class EnumDecl;
class Sema;
class Token;
} // namespace clang

namespace memshift {

/// Follows one parse. It applies the remedies, passes over the errors that
/// leave the AST whole, and keeps the log.
class Leniency {
public:
  Leniency(clang::CompilerInstance &Instance, const Remedies &Given)
      : Given(Given), Instance(Instance) {}

  /// Call before the first token.
  void start(clang::Sema &Actions);
  /// Call after the last, to undo what only the parse was to see.
  void finish();
  void seeToken(const clang::Token &Tok);
  /// Returns whether the diagnostic is an error that stands, or a note to one.
  bool seeDiagnostic(clang::DiagnosticsEngine::Level Level,
                     const clang::Diagnostic &Info);
  /// Call before the body of Function. Returns whether to skip that.
  bool seeDefinition(clang::FunctionDecl &Function);

  const Remedies &Given;
  ParseLog Log;

private:
  void insert(const Remedies::Specifiers &Missing, clang::SourceLocation After);
  Complaint describe(const clang::Diagnostic &Info) const;

  clang::CompilerInstance &Instance;
  /// Of the last diagnostic that was no note.
  enum : uint8_t { Ignored, Logged, Standing } Last = Ignored;
  bool HasError = false;
  bool IsAfterAuto = false;
  bool HasSeenUsersBody = false;
  std::vector<clang::FunctionDecl *> MadeInline;
};

/// Lets any `int` be a constant of Enumeration, as GCC does. Boost's MPL makes
/// an `E(value - 1)` of each enumerator.
void widenRange(clang::EnumDecl &Enumeration);

} // namespace memshift

#endif // MEMSHIFT_FRONTEND_PARSE_LENIENCY_H
