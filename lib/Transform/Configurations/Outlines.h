//===- Outlines.h - A program in all its configurations ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_OUTLINES_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_OUTLINES_H

#include "Frontend/Parse/Outline.h"
#include "Model/Program.h"
#include <map>
#include <optional>

namespace memshift {

/// The path of the header that the file From includes as Name, or "". It is
/// looked for beside From, in the user's include folders, and beside the files
/// of the program.
std::string findHeader(const Program &Prog, llvm::StringRef Name,
                       llvm::StringRef From);

/// The outline of Text, whose Includes also list the angled ones that lie in
/// the user's include folders.
Outline outlineOf(const Program &Prog, const std::string &Text);

/// A value for each of some conditions, such as "defined DEBUG".
using Assignment = std::map<std::string, bool>;

/// Gives `#ifndef X` and `#if !defined(X)` as "defined X" and false. An #else
/// has no condition.
std::optional<std::pair<std::string, bool>>
conditionOf(const Outline::Branch &B);

/// The outline of each file of a program, and the branches that it compiles.
class Outlines {
public:
  explicit Outlines(const Program &Prog);

  bool isActive(FileId File, unsigned Branch) const {
    return Active[File][Branch];
  }
  /// What holds in each build that has the branch. Unset if no build does.
  std::optional<Assignment> conditionsOf(FileId File, unsigned Branch) const {
    return collect(File, Branch, /*WithActive=*/true);
  }
  /// The same, less the conditions of the active branches around it.
  std::optional<Assignment> leadingTo(FileId File, unsigned Branch) const {
    return collect(File, Branch, /*WithActive=*/false);
  }
  /// The names in those conditions.
  std::vector<std::string> macrosFor(FileId File, unsigned Branch) const;
  /// The innermost branch that holds Loc.
  unsigned branchAt(Location Loc) const;
  /// The flags that turn this build into one with the branch, as in
  /// "-DMPI -UQUIET". Empty unless each condition is one macro that is
  /// left to the flags.
  std::string flagsFor(FileId File, unsigned Branch) const;
  /// The first place in File where a line can go.
  Location topOf(FileId File) const {
    return {File, Files[File].Text.starts_with("\xEF\xBB\xBF") ? 3U : 0U};
  }
  /// The branch and those before it in its #if.
  llvm::SmallVector<unsigned> armsUpTo(FileId File, unsigned Branch) const;

  std::vector<Outline> Files;
  /// The tokens of all code, and of all macros' bodies.
  llvm::StringSet<> Mentioned;

private:
  std::optional<Assignment> collect(FileId File, unsigned Branch,
                                    bool WithActive) const;

  std::string flagFor(const Outline::Branch &B, bool Wanted) const;

  const Program &Prog;
  std::vector<std::vector<bool>> Active;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_OUTLINES_H
