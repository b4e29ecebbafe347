//===- LineDirectives.cpp - Ties a copy to its original -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Edit/LineDirectives.h"
#include "Edit/Diff.h"
#include "Support/TextFile.h"
#include "clang/Basic/LangOptions.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"
#include <numeric>
#include <set>

using namespace llvm;

namespace memshift {

using Words = std::set<StringRef>;

/// An underscore parts words too, so `d_heat` is like `heat`.
static Words wordsOf(StringRef Line) {
  Words Found;
  while (!(Line = Line.drop_until(isAlnum)).empty()) {
    Found.insert(Line.take_while(isAlnum));
    Line = Line.drop_while(isAlnum);
  }
  return Found;
}

static float likeness(const Words &A, const Words &B) {
  size_t Shared = count_if(A, [&](StringRef Word) { return B.contains(Word); });
  return Shared ? float(Shared) / float(A.size() + B.size() - Shared) : 0;
}

/// For each of New, the one of Old that it was made from or added beside. Lines
/// are paired in order, so that the pairs are as alike as can be.
static std::vector<int> pairLines(ArrayRef<StringRef> OldLines,
                                  ArrayRef<StringRef> NewLines) {
  const auto Old = to_vector(map_range(OldLines, wordsOf));
  const auto New = to_vector(map_range(NewLines, wordsOf));
  // The best sum for the lines from these two on.
  std::vector Best(Old.size() + 1, std::vector<float>(New.size() + 1));
  for (size_t O = Old.size(); O-- > 0;)
    for (size_t N = New.size(); N-- > 0;)
      Best[O][N] = std::max({Best[O + 1][N + 1] + likeness(Old[O], New[N]),
                             Best[O + 1][N], Best[O][N + 1]});

  std::vector<int> Origins;
  size_t O = 0;
  for (size_t N = 0; N < New.size(); ++N) {
    while (O + 1 < Old.size() && Best[O][N] == Best[O + 1][N])
      ++O;
    bool IsPaired = O < Old.size() && Best[O][N] > Best[O][N + 1];
    if (IsPaired)
      Origins.push_back(O++);
    else if (O == Old.size() || (O > 0 && likeness(Old[O - 1], New[N]) >=
                                              likeness(Old[O], New[N])))
      Origins.push_back(O - 1);
    else
      Origins.push_back(O);
  }
  return Origins;
}

/// For each of New, an index into Old.
static std::vector<int> findOrigins(ArrayRef<StringRef> Old,
                                    ArrayRef<StringRef> New) {
  std::vector<int> Origins(New.size());
  std::iota(Origins.begin(), Origins.end(), 0);
  for (const LineChange &Step : findChanges(Old, New)) {
    auto Added = Origins.begin() + Step.NewBegin;
    auto After = Origins.begin() + Step.NewEnd;
    std::fill(Added, After, Step.OldBegin);
    if (Step.OldBegin < Step.OldEnd)
      for (int Index :
           pairLines(Old.slice(Step.OldBegin, Step.OldEnd - Step.OldBegin),
                     New.slice(Step.NewBegin, Step.NewEnd - Step.NewBegin)))
        *Added++ += Index;
    std::iota(After, Origins.end(), Step.OldEnd);
  }
  return Origins;
}

/// Where the first token of each logical line starts. A directive cannot stand
/// in a comment, a raw string or a line that a backslash continues.
static std::set<const char *> findFirstTokens(const std::string &Text) {
  clang::LangOptions Language;
  Language.CPlusPlus = Language.CPlusPlus11 = Language.CPlusPlus14 = true;
  Language.LineComment = Language.RawStringLiterals = true;
  clang::Lexer Lexer({}, Language, Text.data(), Text.data(),
                     Text.data() + Text.size());
  Lexer.SetCommentRetentionState(true);
  std::set<const char *> Starts;
  clang::Token Token;
  for (Lexer.LexFromRawLexer(Token); Token.isNot(clang::tok::eof);
       Lexer.LexFromRawLexer(Token))
    if (Token.isAtStartOfLine())
      Starts.insert(Lexer.getBufferLocation() - Token.getLength());
  return Starts;
}

static void printQuoted(StringRef Path, raw_ostream &OS) {
  OS << '"';
  for (unsigned char C : Path) {
    if (C < ' ')
      OS << format("\\%03o", C);
    else
      OS << (is_contained({'"', '\\', '?'}, C) ? "\\" : "") << C;
  }
  OS << '"';
}

std::string withLineDirectives(const SourceFile &Original, StringRef Text) {
  std::string Result;
  raw_string_ostream OS(Result);
  if (Text.consume_front(ByteOrderMark))
    OS << ByteOrderMark;
  StringRef OldText = Original.Text;
  OldText.consume_front(ByteOrderMark);
  const std::string Terminated = Text.str();
  const std::vector<StringRef> Lines = splitLines(Terminated);
  const std::set<const char *> FirstTokens = findFirstTokens(Terminated);
  const StringRef End = Text.contains("\r\n") ? "\r\n" : "\n";
  printQuoted(Original.Path, OS << "#line 1 ");
  OS << End;

  // The number that the compiler gives the next line, or 0 if it may vary.
  int Counted = 1;
  // The number of the first old line, which the file's own #line changes.
  int Base = 1;
  bool HasShifted = false;
  for (auto [Line, Origin] :
       zip_equal(Lines, findOrigins(splitLines(OldText), Lines))) {
    StringRef Code = Line.ltrim(" \t");
    const bool StartsLine = FirstTokens.contains(Code.data());
    if (Counted != Base + Origin) {
      HasShifted = true;
      if (StartsLine) {
        Counted = std::max(Base + Origin, 1);
        OS << "#line " << Counted << End;
      }
    }
    OS << Line;
    Counted += Counted != 0;
    if (!StartsLine || !Code.consume_front("#"))
      continue;
    Code = Code.ltrim();
    // The compiler skips the directives in an inactive branch.
    if (HasShifted && (Code.starts_with("el") || Code.starts_with("endif")))
      Counted = 0;
    Code.consume_front("line");
    if (!Code.ltrim().take_while(isDigit).getAsInteger(10, Counted))
      Base = Counted - Origin - 1;
  }
  return Result;
}

std::vector<RewrittenFile> withLineDirectives(ArrayRef<SourceFile> Files,
                                              ArrayRef<RewrittenFile> Changed) {
  std::vector<RewrittenFile> All;
  for (auto [Id, File] : enumerate(Files))
    All.push_back({static_cast<FileId>(Id), File.Text});
  for (const RewrittenFile &File : Changed)
    All[File.File] = File;
  for (RewrittenFile &File : All)
    File.Text = withLineDirectives(Files[File.File], File.Text);
  return All;
}

} // namespace memshift
