//===- Documents.h - The editor's files -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// memshift names a place by a real path and a byte offset. The protocol has a
// URI, a line and a column in UTF-16 code units.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SERVER_DOCUMENTS_H
#define MEMSHIFT_SERVER_DOCUMENTS_H

#include "Edit/Edit.h"
#include "llvm/Support/LSP/Protocol.h"
#include <map>

namespace memshift {

llvm::lsp::Position positionAt(llvm::StringRef Text, size_t Offset);
/// A place past the end of its line, or of Text, stands for that end.
size_t offsetAt(llvm::StringRef Text, llvm::lsp::Position Place);

std::string realPathOf(const llvm::lsp::URIForFile &Uri);
/// A source may be in Latin-1, and JSON may not.
std::string asUtf8(llvm::StringRef Text);

struct Document {
  llvm::lsp::URIForFile Uri;
  std::string Text;
  int64_t Version = 0;
};

struct Documents {
  /// Null unless the file is open.
  const Document *find(llvm::StringRef Path) const;
  /// The editor's text, or else the disk's.
  std::optional<std::string> textOf(llvm::StringRef Path) const;
  /// Whether each of Files still has that text.
  bool agreeWith(llvm::ArrayRef<SourceFile> Files) const;

  std::string uriOf(llvm::StringRef Path) const;
  /// Of the word at Offset, or else of the character.
  llvm::lsp::Range rangeAt(const SourceFile &File, size_t Offset) const;
  /// A WorkspaceEdit. With IsVersioned, it names the version of each open file.
  llvm::Expected<llvm::json::Value>
  editOf(llvm::ArrayRef<SourceFile> Files,
         llvm::ArrayRef<RewrittenFile> Changed, bool IsVersioned) const;

  /// By real path.
  std::map<std::string, Document, std::less<>> Open;

private:
  /// The bytes at the start of File that the editor does not count.
  size_t hiddenBytes(const SourceFile &File) const;
};

/// The bytes [first, second) of the identifier at or just before Offset. They
/// are none if there is no identifier.
std::pair<size_t, size_t> wordAround(llvm::StringRef Text, size_t Offset);

} // namespace memshift

#endif // MEMSHIFT_SERVER_DOCUMENTS_H
