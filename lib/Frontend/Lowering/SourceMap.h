//===- SourceMap.h - From Clang's locations to bytes ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_SOURCEMAP_H
#define MEMSHIFT_FRONTEND_LOWERING_SOURCEMAP_H

#include "Model/Program.h"
#include "clang/Basic/SourceLocation.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include <map>
#include <optional>
#include <set>

namespace clang {
class LangOptions;
class Preprocessor;
class SourceManager;
} // namespace clang

namespace memshift {
class FileCache;
struct Outline;
} // namespace memshift

namespace memshift::lowering {

/// Knows the user's files of one translation unit, and what the preprocessor
/// did to them.
class SourceMap {
public:
  /// Listens to PP from now on. The files go to Unit.
  SourceMap(clang::Preprocessor &PP, Program &Unit, FileCache &Files);

  /// Call once the preprocessor is done. Records the inactive branches.
  void readConditionals();

  bool isUserCode(clang::SourceLocation Loc) const;
  /// Where a diagnostic about Loc should point.
  Location locate(clang::SourceLocation Loc) const;
  /// The text that is exactly these tokens, if there is any.
  Spelling spell(clang::SourceRange Tokens) const;
  /// The text that holds these tokens, whole macro calls included.
  Span cover(clang::SourceRange Tokens) const;
  /// The text of a parameter, with the qualifiers before its type. Unset unless
  /// that is an item of a list in the file.
  Span parameter(clang::SourceRange Tokens) const;
  /// The object-like macro that expands to exactly these tokens, or nothing. Of
  /// several, it is the outermost that another build may define otherwise.
  llvm::StringRef macroFor(clang::SourceRange Tokens) const;
  /// The macro whose own body gives the token, or nothing.
  llvm::StringRef innermostMacro(clang::SourceLocation Loc) const;

  /// Whether the token comes from a macro that another build may define
  /// otherwise, and that cannot stand for one value, as `#define N 1 << 20`.
  bool isPartOfSetting(clang::SourceLocation Loc) const;
  /// The text of these tokens if it names such a macro, or else nothing.
  llvm::StringRef textWithSetting(clang::SourceRange Tokens) const;

  /// Whether Text names a macro that may expand to an operator outside any
  /// parentheses, in this build or another.
  bool mayHideOperator(llvm::StringRef Text) const;

  /// Whether the token comes from the body of an operator's or a function-like
  /// macro that is only a default, under its own #ifndef, or comes from -D.
  bool isInOpenMacro(clang::SourceLocation Loc) const {
    return Open.contains(innermostMacro(Loc));
  }
  /// Whether the tokens are the argument of such a macro and all that it gives,
  /// as with `#define IDX(i) i`.
  bool isPassedByOpenMacro(clang::SourceRange Tokens) const;
  /// Whether the token comes from a macro that another build makes a type
  /// narrower than an `int`.
  bool isInNarrowMacro(clang::SourceLocation Loc) const;
  bool hasConditional(clang::SourceRange Tokens) const;
  /// Whether the text holds an #if, or a name that a build can set.
  bool mayDiffer(clang::SourceRange Tokens) const;
  /// Whether another build makes the typedef narrower than an `int`.
  bool mayBeNarrow(llvm::StringRef Type) const { return Narrow.contains(Type); }

  struct Pragmas {
    unsigned Begin = 0;
    bool IsParallel = false;
    bool IsOffloaded = false;
    /// Another build makes it the body of a statement that Begin is not ahead
    /// of, so it needs braces around what is inserted.
    bool IsBare = false;
  };
  /// The pragmas that apply to a statement that starts at Loc. Begin is also
  /// ahead of an `if` or a loop that only another build puts there.
  Pragmas pragmasBefore(Location Loc) const;
  struct Wrapper {
    Span Name;
    Span Call;
  };
  /// The call of a macro whose first argument is exactly Text. Unset if none.
  Wrapper macroAround(Span Text) const {
    const auto Found = ByFirstArgument.find(Text);
    return Found == ByFirstArgument.end() ? Wrapper() : Found->second;
  }

  /// Extends a statement's text over its semicolon.
  Span withSemicolon(Span Text) const;
  /// The outermost text inside Container that holds Loc and that another build
  /// may lack: an active #if branch, an `assert`, or a call of a macro that has
  /// another definition.
  Span branchAround(Location Loc, Span Container) const;

private:
  class Listener;
  struct Definitions;
  struct MacroCall {
    llvm::StringRef Name;
    Span Text;
    bool IsEmpty = false;
  };

  void enter(clang::FileID File);
  Pragmas scanPragmas(Location Loc) const;
  /// Whether some inclusion of its file does not skip Text.
  bool isCompiled(Span Text) const;
  void readBranches(FileId File, const Outline &Parts, Definitions &Found);
  void readMacroCalls(const Definitions &Found);
  Location fileLocation(clang::SourceLocation Loc) const;
  Span spanOf(clang::CharSourceRange Chars) const;

  const clang::SourceManager &SM;
  const clang::LangOptions &Lang;
  Program &Unit;
  FileCache &Files;
  llvm::DenseMap<clang::FileID, FileId> Ids;
  llvm::StringMap<FileId> IdsByPath;
  /// For each file, each time that it was included.
  std::vector<std::vector<clang::FileID>> Inclusions;
  std::vector<Span> Skipped;
  std::vector<MacroCall> MacroCalls;
  std::map<Span, Wrapper> ByFirstArgument;
  /// The object-like macros of several tokens, with no parentheses around them.
  llvm::StringSet<> Loose;
  /// Those, their function-like kin, and the macros that are just another name.
  llvm::StringSet<> Unenclosed;
  llvm::StringSet<> Open;
  /// The function-like macros whose body is one token.
  llvm::StringSet<> Bare;
  llvm::StringSet<> Narrow;
  /// Where the files call macros that another build may define otherwise.
  std::set<Location> Settings;
  std::set<Span> ActiveBranches;
  /// The start of each hidden prefix, by the place of the token that follows.
  /// Unset if no statement can go before it, as with an `else`.
  std::map<Location, std::optional<unsigned>> HiddenPrefixes;
  std::set<Location> PragmaLocations;
};

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_SOURCEMAP_H
