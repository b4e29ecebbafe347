//===- Dialect.cpp - Repairs of what only nvcc accepts --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Dialect.h"
#include "clang/Basic/LangOptions.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"
#include <algorithm>
#include <vector>

using namespace clang;

namespace memshift {

/// The tokens of Text, without comments and with each angle bracket alone.
static std::vector<StringRef> tokenize(const std::string &Text) {
  LangOptions Options;
  Options.CPlusPlus = Options.CPlusPlus11 = Options.CPlusPlus14 = true;
  Options.LineComment = Options.RawStringLiterals = true;
  const char *Begin = Text.c_str();
  Lexer Lex(SourceLocation(), Options, Begin, Begin, Begin + Text.size());
  std::vector<StringRef> Tokens;
  Token Tok;
  for (Lex.LexFromRawLexer(Tok); Tok.isNot(tok::eof);
       Lex.LexFromRawLexer(Tok)) {
    StringRef Spelling(Lex.getBufferLocation() - Tok.getLength(),
                       Tok.getLength());
    if (Spelling == "<<" || Spelling == ">>")
      llvm::append_values(Tokens, Spelling.take_front(), Spelling.take_back());
    else
      Tokens.push_back(Spelling);
  }
  return Tokens;
}

/// A cheap test, since every system header passes through here.
static bool mayLaunch(StringRef Text) {
  for (size_t At = Text.find("<<"); At != StringRef::npos;
       At = Text.find("<<", At + 2))
    if (Text.drop_front(At + 2).ltrim().starts_with("<"))
      return true;
  return false;
}

void joinChevrons(std::string &Text) {
  if (!mayLaunch(Text))
    return;
  const std::string Original = Text;
  std::vector<StringRef> Tokens = tokenize(Original);
  auto IsTriple = [&](size_t I, StringRef Bracket) {
    return Tokens[I] == Bracket && Tokens[I + 1] == Bracket &&
           Tokens[I + 2] == Bracket;
  };
  // The white space moves to the inside, so the launch keeps its extent.
  auto Join = [&](size_t I, char Bracket) {
    StringRef Gaps(Tokens[I].begin(), Tokens[I + 2].end() - Tokens[I].begin());
    if (Gaps.find_first_not_of("<> \t\r\n") != StringRef::npos)
      return;
    char *First = Text.data() + (Gaps.data() - Original.data());
    std::stable_partition(First, First + Gaps.size(), [&](char C) {
      return (C == Bracket) == (Bracket == '<');
    });
  };
  bool Open = false;
  int Depth = 0;
  for (size_t I = 1; I + 3 < Tokens.size(); ++I) {
    Depth += (Tokens[I] == "(") - (Tokens[I] == ")");
    if (IsTriple(I, "<") && Tokens[I - 1] != "operator") {
      Join(I, '<');
      Open = true;
      Depth = 0;
    } else if (Open && Depth == 0 && IsTriple(I, ">") && Tokens[I + 3] != ">") {
      Join(I, '>');
      Open = false;
    }
  }
}

void separateOperands(std::string &Text) {
  if (!StringRef(Text).contains(") \"") || !StringRef(Text).contains("asm"))
    return;
  const std::string Original = Text;
  const std::vector<StringRef> Tokens = tokenize(Original);
  bool IsOperand = false;
  for (size_t I = 1, Statement = 0; I + 2 < Tokens.size(); ++I) {
    if (Tokens[I - 1] == ";" || Tokens[I].trim('_') == "asm") {
      Statement = I;
      IsOperand = false;
    }
    IsOperand |=
        Tokens[Statement].trim('_') == "asm" && Tokens[I].starts_with(":");
    if (IsOperand && Tokens[I] == ")" && *Tokens[I].end() == ' ' &&
        Tokens[I + 1].starts_with("\"") && Tokens[I + 2] == "(")
      Text[Tokens[I].end() - Original.data()] = ',';
  }
}

bool makeSharedVariableStatic(std::string &Text, unsigned Offset) {
  StringRef Shared;
  bool IsStatic = false;
  for (StringRef Tok : tokenize(Text)) {
    if (Tok.data() >= Text.data() + Offset)
      break;
    if (Tok == ";" || Tok == "{" || Tok == "}") {
      Shared = {};
      IsStatic = false;
    }
    IsStatic |= Tok == "static";
    if (Tok == "__shared__")
      Shared = Tok;
  }
  if (Shared.empty())
    return false;
  Text.replace(Shared.data() - Text.data(), Shared.size(),
               IsStatic ? "__device__" : "__static__");
  return true;
}

bool dropLiteralInitializer(std::string &Text, unsigned Offset) {
  static const llvm::Regex Initializer(
      R"(^[^];{]*](\[[^];{]*])*([[:space:]=]*\{[-{},.0-9f[:space:]]*}))");
  SmallVector<StringRef, 3> Parts;
  if (!Initializer.match(StringRef(Text).substr(Offset), &Parts) ||
      Parts[2].count('{') != Parts[2].count('}'))
    return false;
  const auto First = Text.begin() + (Parts[2].data() - Text.data());
  std::replace_if(
      First, First + Parts[2].size(), [](char C) { return C != '\n'; }, ' ');
  return true;
}

} // namespace memshift
