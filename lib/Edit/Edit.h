//===- Edit.h - Changes to source text --------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_EDIT_EDIT_H
#define MEMSHIFT_EDIT_EDIT_H

#include "Model/Program.h"
#include "Support/IdSet.h"
#include <map>
#include <set>
#include <string>

namespace memshift {

/// The new contents of one file.
struct RewrittenFile {
  FileId File = NoId;
  std::string Text;
};

/// What an edit is made for, such as buffers. If one of an owner's edits cannot
/// be made, the caller starts again without any of them.
using Owners = IdSet;

/// Collects edits in any order. The same edit twice is one edit, as a header or
/// a template asks for it once for each use.
class EditSet {
public:
  /// With IncludeFirst, new #includes come before all that a file has.
  explicit EditSet(const Program &Prog, bool IncludeFirst = false)
      : Prog(Prog), IncludeFirst(IncludeFirst) {}

  void replace(Span Old, std::string New, const Owners &For);
  void wrap(Span Inner, std::string Open, std::string Close, const Owners &For);
  /// These match the layout of S, and give it braces if it needs them.
  void insertBefore(const Stmt &S, std::string Statement, const Owners &For);
  /// As insertBefore, but below all that is inserted in that way.
  void insertJustBefore(const Stmt &S, std::string Statement,
                        const Owners &For);
  void insertAfter(const Stmt &S, std::string Statement, const Owners &For);
  /// Takes the statement's line with it, if nothing else is on that.
  void remove(Span Statement, bool IsBare, const Owners &For);
  /// At is the start of a line.
  void insertLines(Location At, llvm::StringRef Lines, const Owners &For);
  /// Declarators of one Type that follow one declaration share a statement.
  /// With no Type, Declarator is a statement of its own.
  void declareAfter(Span Declaration, const std::string &Type,
                    std::string Declarator, const Owners &For);
  /// These go after the file's first #includes. Header has its brackets.
  void include(FileId File, llvm::StringRef Header, const Owners &For);
  void define(FileId File, std::string Definition, const Owners &For);

  /// Records that an edit leaves out Text. `remove` does so by itself.
  void noteDropped(Span Text, const Owners &For) {
    Dropped[Text] |= For;
    LongestDropped = std::max(LongestDropped, Text.End - Text.Begin);
  }
  /// Records that an edit says Text again, so that it stays even if dropped.
  void noteRepeated(Span Text) { Repeated.insert(Text); }
  /// Whether an edit already takes the place of all of Text.
  bool isReplaced(Span Text) const;
  /// Null unless the text at Loc is dropped.
  const Owners *droppedFor(Location Loc) const;

  struct Placed {
    Location Old;
    /// In the new text.
    unsigned Begin = 0;
    unsigned End = 0;
    Owners For;
    /// The end of the old text that it replaces.
    unsigned OldEnd = 0;
  };
  struct Applied {
    std::vector<RewrittenFile> Files;
    /// Edits that overlap. If there are any, Files is of no use.
    std::vector<std::pair<Location, Owners>> Conflicts;
    /// In the order of the text.
    std::vector<Placed> Edits;

    /// Where the text at Old is now, or what replaced it.
    Location moved(Location Old) const;
  };
  Applied apply() const;

private:
  /// Of the edits at one offset, closers come first, innermost first; then
  /// openers, outermost first.
  enum Order : uint8_t { Closer, Line, Opener, Replacement };
  struct Edit {
    Span Where;
    Order Rank;
    int64_t Nesting = 0;
    std::string Text;

    auto operator<=>(const Edit &) const = default;
  };
  struct Neighbours {
    unsigned Lead = 0;
    bool IsBare = false;
    std::vector<std::string> Before;
    std::vector<std::string> JustBefore;
    std::map<std::string, std::vector<std::string>> Declarators;
    std::vector<std::string> After;
    Owners For;
  };
  struct Preamble {
    std::set<std::string> Headers;
    std::vector<std::string> Definitions;
    Owners For;
  };
  using EditMap = std::map<Edit, Owners>;

  Neighbours &neighboursOf(const Stmt &S, const Owners &For);
  void layOut(Span Statement, const Neighbours &Added, EditMap &Into) const;
  void layOut(FileId File, const Preamble &Added, EditMap &Into) const;

  const Program &Prog;
  bool IncludeFirst;
  EditMap Direct;
  std::map<Span, std::vector<std::string>> Wraps;
  std::map<Span, Neighbours> Beside;
  std::map<FileId, Preamble> Preambles;
  std::map<Span, Owners> Dropped;
  /// Bounds how far back a search of Dropped has to look.
  unsigned LongestDropped = 0;
  std::set<Span> Repeated;
};

} // namespace memshift

#endif // MEMSHIFT_EDIT_EDIT_H
