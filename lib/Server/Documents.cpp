//===- Documents.cpp - The editor's files ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Server/Documents.h"
#include "Edit/Diff.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Support/TextFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift {

/// Moves Offset and Place past one character, or one end of a line.
static void advance(StringRef Text, size_t &Offset, lsp::Position &Place) {
  if (Text[Offset] == '\n' || Text[Offset] == '\r') {
    Offset += Text.substr(Offset).starts_with("\r\n") ? 2 : 1;
    Place = {Place.line + 1, 0};
    return;
  }
  // A byte that is not UTF-8 is a character of some other encoding.
  const unsigned Bytes =
      isASCII(Text[Offset])
          ? 1
          : getUTF8SequenceSize(Text.bytes_begin() + Offset, Text.bytes_end());
  Offset += std::max(Bytes, 1U);
  Place.character += Bytes == 4 ? 2 : 1;
}

lsp::Position positionAt(StringRef Text, size_t Offset) {
  lsp::Position Place;
  for (size_t At = 0; At < std::min(Offset, Text.size());)
    advance(Text, At, Place);
  return Place;
}

size_t offsetAt(StringRef Text, lsp::Position Place) {
  size_t Offset = 0;
  for (lsp::Position At; Offset < Text.size() && At < Place;) {
    if (At.line == Place.line && is_contained({'\r', '\n'}, Text[Offset]))
      break;
    advance(Text, Offset, At);
  }
  return Offset;
}

std::pair<size_t, size_t> wordAround(StringRef Text, size_t Offset) {
  auto IsLetter = [](char C) { return isAlnum(C) || C == '_' || !isASCII(C); };
  size_t Begin = std::min(Offset, Text.size());
  while (Begin > 0 && IsLetter(Text[Begin - 1]))
    --Begin;
  return {Begin, Begin + Text.substr(Begin).take_while(IsLetter).size()};
}

std::string realPathOf(const lsp::URIForFile &Uri) {
  StringRef Path = Uri.file();
  // LLVM takes `file://localhost/a.cu` for a path on the network.
  if (Path.starts_with("//localhost/"))
    Path.consume_front("//localhost");
  return realPath(Path);
}

std::string asUtf8(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

const Document *Documents::find(StringRef Path) const {
  const auto Found = Open.find(Path);
  return Found == Open.end() ? nullptr : &Found->second;
}

std::optional<std::string> Documents::textOf(StringRef Path) const {
  if (const Document *File = find(Path))
    return File->Text;
  const auto Read = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false,
                                          /*IsVolatile=*/true);
  return Read ? std::optional((*Read)->getBuffer().str()) : std::nullopt;
}

bool Documents::agreeWith(ArrayRef<SourceFile> Files) const {
  return all_of(Files, [&](const SourceFile &File) {
    return textOf(File.Path) == File.Text;
  });
}

/// Path by way of the link, if any, through which the editor reaches the folder
/// of Other. The editor would take another name for another file.
static std::optional<std::string> besideLink(StringRef Path, StringRef Other,
                                             StringRef Spelled) {
  if (Other == Spelled)
    return std::nullopt;
  do {
    Other = sys::path::parent_path(Other);
    Spelled = sys::path::parent_path(Spelled);
    if (Other.empty() || realPath(Spelled) != Other)
      return std::nullopt;
  } while (!isUnder(Path, Other));
  return joinPath(Spelled, relativePath(Path, Other));
}

std::string Documents::uriOf(StringRef Path) const {
  if (const Document *File = find(Path))
    return File->Uri.uri().str();
  std::optional<std::string> Linked;
  for (const auto &[Other, File] : Open)
    if (!Linked && !File.Uri.file().starts_with("//"))
      Linked = besideLink(Path, Other, File.Uri.file());
  return cantFail(lsp::URIForFile::fromFile(Linked.value_or(Path.str())))
      .uri()
      .str();
}

/// An editor drops the byte order mark as it reads a file. One that it has sent
/// is a character like any other.
size_t Documents::hiddenBytes(const SourceFile &File) const {
  return !find(File.Path) && StringRef(File.Text).starts_with(ByteOrderMark)
             ? ByteOrderMark.size()
             : 0;
}

lsp::Range Documents::rangeAt(const SourceFile &File, size_t Offset) const {
  const size_t Hidden = hiddenBytes(File);
  const StringRef Text = StringRef(File.Text).drop_front(Hidden);
  Offset -= std::min(Offset, Hidden);
  size_t End = wordAround(Text, Offset).second;
  if (End <= Offset)
    End = Offset + (Text.substr(Offset).find_first_of("\r\n") == 0 ? 0 : 1);
  return {positionAt(Text, Offset), positionAt(Text, End)};
}

/// These replace whole lines, so they hold however the editor counts columns in
/// a file whose encoding it has to guess.
static std::vector<lsp::TextEdit> editsBetween(StringRef Old, StringRef New) {
  const std::vector<StringRef> Before = splitLines(Old);
  const std::vector<StringRef> After = splitLines(New);
  auto StartOf = [&](size_t Line) {
    return positionAt(Old, Line < Before.size()
                               ? Before[Line].begin() - Old.begin()
                               : Old.size());
  };
  std::vector<lsp::TextEdit> Edits;
  for (const LineChange &Change : findChanges(Before, After))
    Edits.push_back({{StartOf(Change.OldBegin), StartOf(Change.OldEnd)},
                     join(After.begin() + Change.NewBegin,
                          After.begin() + Change.NewEnd, "")});
  return Edits;
}

Expected<json::Value> Documents::editOf(ArrayRef<SourceFile> Files,
                                        ArrayRef<RewrittenFile> Changed,
                                        bool IsVersioned) const {
  // The edits rest on the files that they leave alone, too.
  if (!agreeWith(Files))
    return failure("a source changed while it was read; try again");
  json::Object ByUri;
  json::Array Versioned;
  for (const RewrittenFile &New : Changed) {
    const SourceFile &Old = Files[New.File];
    const size_t Hidden = hiddenBytes(Old);
    const std::vector<lsp::TextEdit> Edits =
        editsBetween(StringRef(Old.Text).drop_front(Hidden),
                     StringRef(New.Text).drop_front(Hidden));
    for (const lsp::TextEdit &Edit : Edits)
      if (!json::isUTF8(Edit.newText))
        return failure("'" + Old.Path +
                       "' is not UTF-8; open it in the editor, and try again");
    const Document *File = find(Old.Path);
    ByUri[uriOf(Old.Path)] = Edits;
    Versioned.push_back(json::Object{
        {"textDocument",
         json::Object{
             {"uri", uriOf(Old.Path)},
             {"version", File ? std::optional(File->Version) : std::nullopt}}},
        {"edits", Edits}});
  }
  if (IsVersioned)
    return json::Object{{"documentChanges", std::move(Versioned)}};
  return json::Object{{"changes", std::move(ByUri)}};
}

} // namespace memshift
