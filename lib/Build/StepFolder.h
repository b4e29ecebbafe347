//===- StepFolder.h - The files of a build step -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// cmake/MemshiftSteps.cmake leaves a target's sources as they are. One step
// picks the target's compile commands, a second writes rewritten copies, and a
// compiler launcher turns each command to them. So the rewrite sees the build's
// exact flags, and an editor still sees the originals.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_BUILD_STEPFOLDER_H
#define MEMSHIFT_BUILD_STEPFOLDER_H

#include "Support/Paths.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>

namespace memshift {

/// cmake/MemshiftSteps.cmake knows these names too.
class StepFolder {
public:
  explicit StepFolder(llvm::StringRef Path) : Root(realPath(Path)) {}

  std::string database() const { return Root + "/compile_commands.json"; }
  /// Names the build's install script, and then the file of each library that
  /// the step rewrites, one on each line.
  std::string libraries() const { return Root + "/libraries.txt"; }
  /// Holds the copies, each at its original's whole path, so that relative
  /// includes lead from copy to copy.
  std::string copies() const { return Root + "/copies"; }
  /// Path is absolute, and has no link but in its last component.
  std::string copyOf(llvm::StringRef Path) const {
    return copies() + Path.str();
  }
  /// Lists the originals whose copies differ, one on each line.
  std::string rewritten() const { return Root + "/rewritten.txt"; }
  /// An empty header that every object depends on. Ninja notices a change
  /// during a build only in files that were named to it before.
  std::string trigger() const { return Root + "/changed.h"; }
  /// Dates from the start of the step's last good run.
  std::string stamp() const { return Root + "/done"; }

  /// Tells the build system what the step has read. Skips empty names.
  llvm::Error writeDepfile(llvm::ArrayRef<std::string> Inputs) const;

private:
  std::string Root;
};

/// Replaces Path, and makes its folder if need be.
llvm::Error writeBuildFile(llvm::StringRef Path, llvm::StringRef Text);

} // namespace memshift

#endif // MEMSHIFT_BUILD_STEPFOLDER_H
