//===- Workspace.h - The open files and their programs ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SERVER_WORKSPACE_H
#define MEMSHIFT_SERVER_WORKSPACE_H

#include "Server/Project.h"

namespace memshift {

class Workspace {
public:
  /// Sources must have a Resident.
  Workspace(SessionOptions Sources, const LintOptions &Options)
      : Sources(std::move(Sources)), Options(Options) {}

  /// Opens a file, or gives it a new text.
  void put(Document File);
  void close(const llvm::lsp::URIForFile &Uri);
  /// Tells that anything on disk may have changed, the flags and settings too.
  void invalidate();
  /// Gives up all results after a crash.
  void abandon();

  /// Brings the program of each open file up to date. Gives false if that was
  /// cancelled.
  bool refresh();

  // These are for after a refresh.

  /// Each open file has an entry.
  DiagnosticsByPath diagnostics() const;
  /// Null unless the file is open, and is in a program that has read it.
  Project *projectOf(llvm::StringRef Path) const;

  const Documents &documents() const { return Editor; }

  /// The real paths of the editor's folders.
  std::vector<std::string> Roots;

private:
  Project *findProject(const std::optional<Inputs> &Given);

  const SessionOptions Sources;
  const LintOptions &Options;
  Documents Editor;
  unsigned Revision = 0;
  std::vector<std::unique_ptr<Project>> Projects;
  /// The program of each open file for which one has been sought, or null.
  std::map<std::string, Project *, std::less<>> Homes;
};

} // namespace memshift

#endif // MEMSHIFT_SERVER_WORKSPACE_H
