//===- Project.h - One program, as last checked -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SERVER_PROJECT_H
#define MEMSHIFT_SERVER_PROJECT_H

#include "Driver/Linter.h"
#include "Server/Documents.h"

namespace memshift {

/// The protocol's diagnostics, by real path.
using DiagnosticsByPath = std::map<std::string, llvm::json::Array>;

class Project {
public:
  Project(SessionOptions Sources, const LintOptions &Options,
          const Documents &Editor)
      : Sources(std::move(Sources)), Options(Options), Editor(Editor) {}

  /// Runs lint, unless the last result still holds. Revision counts the changes
  /// of the editor's texts. If that is cancelled, the next call starts again.
  void check(unsigned Revision);
  /// Makes the next check run, as after a change of the flags or the settings.
  void invalidate() { CheckedAt.reset(); }
  /// Gives up the result after a crash, without freeing it.
  void abandon();

  /// Adds those that Out lacks.
  void addDiagnostics(DiagnosticsByPath &Out) const;
  /// Adds why the program does not load, if that belongs to no one file.
  void addFailure(llvm::json::Array &Out) const;
  llvm::json::Value diagnosticOf(const Diagnostic &Found) const;

  /// NoId unless the last check has read the file.
  FileId fileOf(llvm::StringRef Path) const;
  /// These two need a check that has read some file.
  Linter &result() const { return *Result; }
  /// Of the same files, with all but managed memory for buffers. Null if they
  /// do not load.
  Analysis *explicitFacts();

  const SessionOptions Sources;
  const LintOptions &Options;
  const Documents &Editor;

private:
  struct ExplicitView {
    Program Prog;
    std::optional<Analysis> Facts;
  };

  void addParseError(const std::string &Source, const ParseError &Error,
                     DiagnosticsByPath &Out) const;

  std::optional<unsigned> CheckedAt;
  /// Null if the program does not load.
  std::unique_ptr<Linter> Result;
  std::unique_ptr<ExplicitView> Explicit;
  /// Why it does not, unless Unread tells.
  std::string Problem;
  /// The sources that do not parse.
  llvm::StringMap<ParseError> Unread;
};

/// NoId unless Path is among the files of Prog.
FileId findFile(const Program &Prog, llvm::StringRef Path);

} // namespace memshift

#endif // MEMSHIFT_SERVER_PROJECT_H
