//===- Recipe.h - The commands that build a program -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_VERIFY_RECIPE_H
#define MEMSHIFT_VERIFY_RECIPE_H

#include "Frontend/Commands/CompileJob.h"
#include "Model/Program.h"

namespace memshift {

using Words = std::vector<std::string>;

/// The build, as the command line describes it.
struct BuildOptions {
  /// With its own arguments. Empty for the database's, or nvcc, or hipcc.
  Words Compiler;
  /// What follows `--`.
  Words Flags;
  /// Holds compile_commands.json. Empty if there is none.
  std::string BuildDirectory;
};

struct BuildStep {
  /// The user's folder. The step runs in its image in a SourceTree, and names
  /// the user's files by relative paths.
  std::string Folder;
  /// The first is absolute.
  Words Command;
};

class Recipe {
public:
  static llvm::Expected<Recipe> plan(llvm::ArrayRef<CompileJob> Jobs,
                                     const Program &Prog,
                                     const BuildOptions &Options);

  /// Object files go beside Output.
  std::vector<BuildStep> forProgram(llvm::StringRef Output,
                                    bool LinksRuntime) const;
  /// Builds Source alone, in the way of the program's device code.
  std::vector<BuildStep> forProbe(llvm::StringRef Source,
                                  llvm::StringRef Output) const;
  /// The extension that such a source needs.
  llvm::StringRef probeExtension() const;

  /// The paths by which the steps reach the program's files.
  const Words &folders() const { return Folders; }

private:
  struct Unit {
    std::string Folder;
    std::string Source;
    /// The command that compiles it, less the source and the output. Empty if
    /// the last step does that.
    Words Command;
  };

  std::vector<BuildStep> stepsFor(llvm::ArrayRef<Unit> Sources,
                                  llvm::ArrayRef<std::string> LastFlags,
                                  llvm::StringRef Output) const;

  std::vector<Unit> Units;
  /// The one with device code, or else the first.
  size_t Typical = 0;
  /// The last step is Head, its inputs, and Tail.
  Words Head;
  Words Tail;
  Words Folders;

  friend class RecipePlanner;
};

} // namespace memshift

#endif // MEMSHIFT_VERIFY_RECIPE_H
