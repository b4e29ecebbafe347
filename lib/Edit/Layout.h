//===- Layout.h - The lines and indentation of a source file ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_EDIT_LAYOUT_H
#define MEMSHIFT_EDIT_LAYOUT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <vector>

namespace memshift {

/// Answers questions about the text around an offset.
class Layout {
public:
  explicit Layout(llvm::StringRef Text) : Text(Text) {}

  llvm::StringRef newline() const;
  /// Lines, each ended as this file ends its own.
  std::string terminate(llvm::StringRef Lines) const;
  size_t lineStart(size_t Offset) const;
  /// Before the line's terminator.
  size_t lineEnd(size_t Offset) const;
  size_t nextLine(size_t Offset) const;
  llvm::StringRef indentation(size_t Offset) const;
  /// That of the nearest line above that is indented less.
  llvm::StringRef outerIndentation(size_t Offset) const;

  /// Whether only blanks are before Offset on its line.
  bool startsLine(size_t Offset) const;
  /// Whether only blanks and comments are after Offset on its line.
  bool endsLine(size_t Offset) const;
  /// The start of the comment lines that lead up to the line at Start.
  size_t aboveComments(size_t Start) const;
  /// Whether text at the end of the line before Start would be code.
  bool mayExtendLineBefore(size_t Start) const;
  bool followsDirective(size_t Start) const;
  /// The bounds of what commas part between Begin and End, less blanks.
  std::vector<std::pair<size_t, size_t>> listItems(size_t Begin,
                                                   size_t End) const;
  /// Where to add an #include that the code from First to Last needs.
  size_t afterIncludes(size_t First, size_t Last) const;

  /// The line after an #include of the CUDA or HIP runtime that is under the
  /// same #if as all of Uses, or npos.
  size_t afterGuardedRuntime(llvm::ArrayRef<size_t> Uses) const;

private:
  /// The directives that are open at Offset, with the #else of those that have
  /// had one.
  std::vector<std::string> conditionsAt(size_t Offset) const;
  llvm::StringRef line(size_t Offset) const {
    return Text.slice(lineStart(Offset), lineEnd(Offset));
  }

  llvm::StringRef Text;
};

/// `b` for `a::b`.
inline llvm::StringRef unqualified(llvm::StringRef Name) {
  return Name.substr(Name.rfind(':') + 1);
}

/// The offset of Word in Text as a whole identifier, from From on, or npos.
size_t findWord(llvm::StringRef Text, llvm::StringRef Word, size_t From = 0);

} // namespace memshift

#endif // MEMSHIFT_EDIT_LAYOUT_H
