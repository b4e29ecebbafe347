//===- Outline.cpp - A file before preprocessing --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Parse/Outline.h"
#include "clang/Basic/CharInfo.h"
#include "clang/Basic/LangOptions.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/STLExtras.h"
#include <algorithm>

using namespace llvm;

namespace memshift {

bool isIdentifier(StringRef Token) {
  return clang::isValidAsciiIdentifier(Token);
}

size_t closerOf(TokenRange Code, size_t Open) {
  for (int Depth = 0; Open < Code.size(); ++Open) {
    Depth += is_contained({"(", "[", "{"}, Code[Open]);
    Depth -= is_contained({")", "]", "}"}, Code[Open]);
    if (Depth <= 0)
      break;
  }
  return Open;
}

std::vector<std::pair<StringRef, TokenRange>> constantsIn(TokenRange Code) {
  std::vector<std::pair<StringRef, TokenRange>> Found;
  while (!Code.empty()) {
    Code = Code.drop_until([](StringRef Word) {
      return is_contained({"const", "constexpr", "enum", "typedef", "using"},
                          Word);
    });
    if (Code.empty())
      break;
    // A constant parameter is not the start of a declaration.
    const TokenRange Head = Code.take_until([](StringRef Word) {
      return Word == ";" || Word == "=" || Word == "{" || Word == ")";
    });
    const bool IsParameter =
        Head.size() < Code.size() && Code[Head.size()] == ")";
    const TokenRange Whole =
        IsParameter
            ? Head
            : Code.take_until([](StringRef Word) { return Word == ";"; });
    Code = Code.drop_front(Whole.size());
    if (Whole[0] == "typedef")
      Found.emplace_back(Whole.back(), Whole);
    else
      for (const auto [Name, Next] : zip(Whole, Whole.drop_front()))
        if (isIdentifier(Name) && (Next == "=" || Next == "{"))
          Found.emplace_back(Name, Whole);
  }
  return Found;
}

/// Each is not empty, and has its continuation lines.
static std::vector<Tokens> linesOf(const std::string &Text) {
  clang::LangOptions Options;
  Options.CPlusPlus = Options.CPlusPlus11 = Options.CPlusPlus14 = true;
  Options.LineComment = Options.RawStringLiterals = Options.CUDA = true;
  const char *Begin = Text.c_str();
  clang::Lexer Raw({}, Options, Begin, Begin, Begin + Text.size());
  std::vector<Tokens> Lines;
  clang::Token Tok;
  for (Raw.LexFromRawLexer(Tok); Tok.isNot(clang::tok::eof);
       Raw.LexFromRawLexer(Tok)) {
    if (Tok.isAtStartOfLine() || Lines.empty())
      Lines.emplace_back();
    // A token in the first column takes in the backslash before it.
    const StringRef Spelling(Raw.getBufferLocation() - Tok.getLength(),
                             Tok.getLength());
    Lines.back().push_back(Spelling.starts_with("\\") && Spelling.size() > 1
                               ? Spelling.ltrim("\\ \t\r\n")
                               : Spelling);
  }
  return Lines;
}

/// Words starts at the macro's name.
static Outline::Macro readMacro(TokenRange Words) {
  Outline::Macro Read{Words.consume_front()};
  Read.IsFunctionLike = *Read.Name.end() == '(';
  while (Read.IsFunctionLike && !Words.empty()) {
    const StringRef Word = Words.consume_front();
    if (Word == ")")
      break;
    Read.IsVariadic |= Word == "...";
    if (isIdentifier(Word))
      Read.Parameters.push_back(Word);
    else if (Word == "..." && (Read.Parameters.empty() ||
                               Read.Parameters.back().end() != Word.begin()))
      Read.Parameters.emplace_back("__VA_ARGS__");
  }
  Read.Body = Words;
  return Read;
}

static bool isConstant(const Outline::Branch &B, bool Value) {
  return B.Condition.size() == 2 &&
         (B.Condition[1] == (Value ? "1" : "0") ||
          B.Condition[1] == (Value ? "true" : "false"));
}

static void addDirective(Outline::Branch &To, TokenRange Words) {
  append_range(To.Directives, Words);
  const StringRef Name = Words.consume_front();
  To.IsDead |= Name == "error";
  if (Name == "define" && !Words.empty())
    To.Macros.push_back(readMacro(Words));
  else if (Name == "undef" && !Words.empty())
    To.Undefined.push_back(Words[0]);
  else if (Name == "include" && !Words.empty() && Words[0].starts_with("\""))
    To.Includes.push_back(Words[0].trim('"'));
  else if (Name == "include" && Words.size() > 2 && Words[0] == "<")
    To.AngledIncludes.emplace_back(Words[0].end(),
                                   Words.back().begin() - Words[0].end());
}

Outline::Outline(const std::string &Source) : Text(Source), Branches(1) {
  auto LineAfter = [&](const Tokens &Line) -> unsigned {
    size_t End = Line.back().end() - Text.data();
    if (Text.substr(End).ltrim(" \t").starts_with("/*"))
      End = Text.find("*/", End);
    return std::min(Text.find('\n', End), Text.size() - 1) + 1;
  };
  const std::vector<Tokens> Lines = linesOf(Source);
  unsigned Now = Whole;
  for (const auto [Index, Line] : enumerate(Lines)) {
    if (Line[0] != "#") {
      append_range(Branches[Now].Code, Line);
      continue;
    }
    if (Line.size() == 1)
      continue;
    const TokenRange Words = TokenRange(Line).drop_front();
    const unsigned Here = offsetOf(Line[0]);
    const bool Continues = Words[0] == "else" || Words[0].starts_with("elif");
    if (Words[0].starts_with("if")) {
      Branches.push_back(
          {Now, unsigned(Branches.size()), Here, LineAfter(Line)});
      Now = Branches.size() - 1;
      Branches[Now].Condition = Words;
      Branches[Now].IsDead = isConstant(Branches[Now], false);
    } else if (Now != Whole && (Continues || Words[0] == "endif")) {
      Branches[Now].End = Here;
      const unsigned Parent = Branches[Now].Parent;
      const unsigned First = Branches[Now].First;
      if (Continues || Branches[Now].Condition[0] != "else") {
        Branch Next{Parent, First, Here, Continues ? LineAfter(Line) : Here,
                    Here};
        Next.Condition = Words;
        Next.IsImplicit = !Continues;
        Next.IsDead =
            isConstant(Next, false) || isConstant(Branches[First], true);
        Branches.push_back(std::move(Next));
      }
      Now = Continues ? unsigned(Branches.size() - 1) : Parent;
      for (Branch &Sibling : drop_begin(Branches, First))
        if (!Continues && Sibling.First == First) {
          Sibling.Endif = Here;
          Sibling.Next = Index + 1 < Lines.size()
                             ? offsetOf(Lines[Index + 1][0])
                             : unsigned(Text.size());
        }
    } else {
      addDirective(Branches[Now], Words);
    }
  }
  for (Branch &Nested : drop_begin(Branches))
    Nested.IsDead |= Branches[Nested.Parent].IsDead;
}

const Outline::Macro *Outline::Branch::fallback() const {
  const auto Found = find_if(Macros, [&](const Macro &Defined) {
    return is_contained(Condition, Defined.Name) &&
           (Condition[0] == "ifndef" || is_contained(Condition, "!"));
  });
  return Found == Macros.end() ? nullptr : &*Found;
}

bool Outline::isIncludeGuard(const Branch &B,
                             const StringSet<> &Mentioned) const {
  const Macro *Guard = B.fallback();
  if (!Guard || Guard->IsFunctionLike || Mentioned.contains(Guard->Name) ||
      !(Guard->Body.empty() || Guard->Body == Tokens{"1"}))
    return false;
  // Amid other code, a build may well bring its own set of the macros.
  return B.Macros.size() == 1 || Branches[Whole].Code.empty();
}

void Outline::addBodies(StringMap<Tokens> &Bodies) const {
  for (const Branch &B : Branches)
    for (const Macro &Defined : B.Macros)
      for (const StringRef Word : Defined.Body)
        if (!B.IsDead && !is_contained(Defined.Parameters, Word))
          Bodies[Defined.Name].push_back(Word);
}

void Outline::addMentioned(StringSet<> &Mentioned) const {
  for (const Branch &B : Branches) {
    Mentioned.insert_range(B.Code);
    for (const Macro &Defined : B.Macros)
      Mentioned.insert_range(Defined.Body);
  }
}

} // namespace memshift
