//===- ProgramFinder.h - Which program a file is part of --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SERVER_PROGRAMFINDER_H
#define MEMSHIFT_SERVER_PROGRAMFINDER_H

#include "Frontend/Commands/CompileJob.h"
#include "llvm/ADT/StringSet.h"
#include <optional>

namespace memshift {

/// Keeps what it has seen of the disk, so it serves for a moment only.
class ProgramFinder {
public:
  /// Given is from the server's command line. Roots are the real paths of the
  /// editor's folders.
  ProgramFinder(const Inputs &Given, llvm::ArrayRef<std::string> Roots,
                ParseContext &Context)
      : Given(Given), Roots(Roots), Context(Context) {}

  /// The program that Given names, if any. Otherwise that of the nearest
  /// compilation database that reads the file at Path, or else of its folder.
  /// Unset if there is none, or if it has no use for a GPU.
  std::optional<Inputs> find(llvm::StringRef Path);

private:
  struct Survey {
    Inputs Sources;
    /// The sources and the user's headers. Empty if they cannot be listed.
    llvm::StringSet<> Files;
    bool UsesGpu = false;
  };

  const Survey &survey(const std::string &Database,
                       const std::vector<std::string> &Paths);
  const Survey *findInDatabases(llvm::StringRef Path);
  const Survey *findInFolders(llvm::StringRef Path);
  bool isInWorkspace(llvm::StringRef Path) const;

  const Inputs &Given;
  llvm::ArrayRef<std::string> Roots;
  ParseContext &Context;
  std::map<std::pair<std::string, std::vector<std::string>>, Survey> Known;
};

} // namespace memshift

#endif // MEMSHIFT_SERVER_PROGRAMFINDER_H
