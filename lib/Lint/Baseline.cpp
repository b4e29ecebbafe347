//===- Baseline.cpp - Findings that a code base already has ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Baseline.h"
#include "Edit/Writer.h"
#include "Report/Json.h"
#include "Support/Failure.h"
#include "Support/Paths.h"
#include "Support/TextFile.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace memshift::lint {

/// Goes up when a key changes its meaning or goes away.
static constexpr int64_t FormatVersion = 1;

static std::string folderOf(StringRef Path) {
  return sys::path::parent_path(realFolderPath(Path)).str();
}

/// Line without its comments, and with at most one blank between tokens.
static std::string codeOf(const std::string &Line) {
  clang::LangOptions Language;
  Language.LineComment = true;
  clang::Lexer Tokens({}, Language, Line.data(), Line.data(),
                      Line.data() + Line.size());
  std::string Code;
  clang::Token Next;
  for (Tokens.LexFromRawLexer(Next); Next.isNot(clang::tok::eof);
       Tokens.LexFromRawLexer(Next)) {
    if (!Code.empty() && Next.hasLeadingSpace())
      Code += ' ';
    Code.append(Tokens.getBufferLocation() - Next.getLength(),
                Next.getLength());
  }
  return Code;
}

/// The outermost, since a lambda has no name to speak of.
static StringRef functionAround(Location Loc, const Program &Prog) {
  std::pair<unsigned, StringRef> First{UINT_MAX, ""};
  for (const Function &F : Prog.Functions)
    if (F.Text.contains(Loc))
      First = std::min(First, {F.Text.Begin, Prog.nameOf(F)});
  return First.second;
}

static std::vector<Baseline::Entry>
describe(ArrayRef<Finding> Findings, const Program &Prog, StringRef Folder) {
  const SourceMap Map(Prog.Files, Folder);
  std::vector<Baseline::Entry> Entries;
  for (const Finding &Found : Findings)
    Entries.push_back(
        {Found.Loc
             ? asUnicode(relativePath(Prog.Files[Found.Loc.File].Path, Folder))
             : "",
         Found.Rule, asUnicode(functionAround(Found.Loc, Prog)),
         asUnicode(codeOf(Map.position(Found.Loc).LineText.str()))});
  return Entries;
}

Error Baseline::write(StringRef Path, ArrayRef<Finding> Findings,
                      const Program &Prog) {
  std::map<Entry, int64_t> Counts;
  for (const Entry &Each : describe(Findings, Prog, folderOf(Path)))
    ++Counts[Each];
  std::string Text;
  raw_string_ostream OS(Text);
  json::OStream Json(OS, /*IndentSize=*/2);
  Json.object([&] {
    Json.attribute("version", FormatVersion);
    Json.attributeArray("baseline", [&] {
      for (const auto &[Each, Count] : Counts)
        Json.object([&] {
          Json.attribute("file", Each.File);
          Json.attribute("rule", Each.Rule);
          Json.attribute("function", Each.Function);
          Json.attribute("code", Each.Code);
          Json.attribute("count", Count);
        });
    });
  });
  OS << '\n';
  return writeReport(Path, Text, "\"baseline\":");
}

Expected<Baseline> Baseline::read(StringRef Path) {
  Expected<std::string> Text = readText(Path, "make it with --write-baseline");
  if (!Text)
    return Text.takeError();
  auto Damaged = [&](const Twine &Why) {
    return failure("'" + Path + "' is not a baseline: " + Why +
                   "; mend it, or make it again with --write-baseline");
  };
  Expected<json::Value> Parsed = json::parse(*Text);
  if (!Parsed)
    return Damaged(toString(Parsed.takeError()));
  const json::Object *Top = Parsed->getAsObject();
  int64_t Version = Top ? Top->getInteger("version").value_or(0) : 0;
  if (Version > FormatVersion)
    return failure("'" + Path + "' has version " + Twine(Version) +
                   ", and this memshift reads version " + Twine(FormatVersion) +
                   "; use a newer memshift");
  if (Version < 1 || !Top->getArray("baseline"))
    return Damaged("it needs the keys 'version' and 'baseline'");

  Baseline Known;
  Known.Folder = folderOf(Path);
  for (const json::Value &Item : *Top->getArray("baseline")) {
    auto &[Each, Count] = Known.Counts.emplace_back();
    json::Path::Root Problem;
    json::ObjectMapper Keys(Item, Problem);
    if (!Keys || !Keys.map("file", Each.File) || !Keys.map("rule", Each.Rule) ||
        !Keys.map("function", Each.Function) || !Keys.map("code", Each.Code) ||
        !Keys.map("count", Count) || Count < 1 || Count > INT32_MAX)
      return Damaged("entry " + Twine(Known.Counts.size()) +
                     " needs a file, a rule, a function, code and a count");
  }
  return Known;
}

unsigned Baseline::dropKnown(std::vector<Finding> &Findings,
                             const Program &Prog) const {
  if (Counts.empty())
    return 0;
  auto KindOf = [](Entry Each, bool WithFunction) {
    erase_if(Each.Code, isSpace);
    if (!WithFunction)
      Each.Function.clear();
    return Each;
  };
  std::map<Entry, int64_t> InFunction;
  std::map<Entry, int64_t> InFile;
  for (const auto &[Each, Count] : Counts) {
    InFunction[KindOf(Each, true)] += Count;
    InFile[KindOf(Each, false)] += Count;
  }

  // Findings that are still in their functions have the first claim. What is
  // left covers code that moved, and functions that were renamed.
  const std::vector<Entry> Entries = describe(Findings, Prog, Folder);
  SmallVector<bool> IsKnown;
  for (const Entry &Each : Entries) {
    IsKnown.push_back(InFunction[KindOf(Each, true)]-- > 0);
    InFile[KindOf(Each, false)] -= IsKnown.back();
  }
  std::vector<Finding> New;
  for (auto [Found, Each, Known] : zip_equal(Findings, Entries, IsKnown))
    if (!Known && InFile[KindOf(Each, false)]-- <= 0)
      New.push_back(std::move(Found));
  Findings = std::move(New);
  return Entries.size() - Findings.size();
}

} // namespace memshift::lint
